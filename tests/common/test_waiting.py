"""A run for an answer solves once, one without a launcher starts no MPI, and a long one shows progress."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.programs import program
from support.running import load, needs_open_mpi, record_of, roofbeam, run
from support.studies import unprobed_folder


def repetition(record):
    return record["parameters"]["repeat"], record["parameters"]["warmup"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("fft --size 8", (9, 1)),
        ("fft --size 8 --wisdom plans", (9, 1)),
        ("fft --size 8 --repeat 1", (1, 1)),
        ("fft --size 8 --output u.npy", (1, 0)),
        ("fft --size 8 --output u.npy --repeat 1", (1, 0)),
        ("fft --size 8 --output u.npy --repeat 4", (4, 1)),
        ("fft --size 8 --output u.npy --warmup 2", (1, 2)),
        ("mg --size 8 --output u.npy", (1, 0)),
        ("fmm --particles 300 --output u.npy", (1, 0)),
        ("ci --protons 1 --neutrons 2", (1, 0)),
        ("ci --protons 1 --neutrons 2 --states 0", (9, 1)),
        ("combi --lmin 2,2 --lmax 4,4", (9, 1)),
        ("combi --lmin 2,2 --lmax 4,4 --at 0.5,0.5", (1, 0)),
    ],
)
def test_a_run_for_an_answer_solves_once_as_its_dry_run_says(command, expected):
    record = record_of(*command.split())
    assert repetition(record) == expected
    assert len(record["job"]["seconds"]["samples"]) == expected[0]
    # As `roofbeam predict` asks.
    assert repetition(record_of(*command.split(), "--dry-run", "--ranks=1", "--threads=1")) == expected


def test_one_repeat_is_printed_without_an_interval():
    printed = run("fft", "--size", 8, "--output", "u.npy").stdout
    assert "for one solve, timed once, with no warm-up;" in printed
    assert "interval" not in printed


@pytest.mark.resources
def test_a_study_keeps_its_repeats_also_through_a_script():
    Path("wrapper").write_text(f'#!/bin/sh\nexec "{program("mg")}" --output v.npy "$@"\n')
    Path("wrapper").chmod(0o755)
    Path("study.toml").write_text(
        '[launcher]\nretries = 0\n[[series]]\napp = "fft"\noptions = { size = 8, output = "u.npy" }\n'
        '[[series]]\nprogram = "./wrapper"\noptions = { size = 8 }\n'
    )
    done = roofbeam("sweep", "study.toml", "-o", unprobed_folder("out"))
    assert done.returncode == 0, done.stdout + done.stderr
    assert [repetition(load(path)) for path in Path("out/runs").glob("*.json")] == [(9, 1)] * 2


@needs_open_mpi
@pytest.mark.parametrize(("app", "option"), [("fft", "--rhs"), ("mg", "--rhs"), ("fmm", "--input")])
def test_without_a_launcher_mpi_is_not_started(monkeypatch, app, option):
    np.save("in.npy", np.random.default_rng(1).random((50, 4)))
    monkeypatch.setenv("OMPI_MCA_pml", "nonesuch")  # With which it cannot start.
    monkeypatch.setenv("SLURM_PROCID", "0")  # As in a batch script.
    assert run(app, option, "in.npy", "--output", "out.npy").returncode == 0
    monkeypatch.setenv("ROOFBEAM_MPI", "1")
    assert run(app, option, "in.npy", "--output", "out.npy").returncode != 0


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_long_run_says_how_far_it_is(ranks):
    launcher = Launcher()
    command = launcher.command_line(ranks, 1, [program("fft"), "--size=64", "--repeat=1e6"])
    with subprocess.Popen(
        command, env=launcher.environment(ranks, 1), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        first = next(line for line in process.stderr if line.startswith("progress"))
        process.terminate()
        assert "progress" not in process.stdout.read()
    assert re.fullmatch(r"progress +0:\d\d:\d\d  (repeat \d+ of 1000000.*|setting up|warm-up)\n", first)


def test_a_closed_standard_error_does_no_harm():
    done = run("fft", "--size", 8, "--output", "u.npy", preexec_fn=lambda: os.close(2))
    assert done.returncode == 0
    assert np.load("u.npy").shape == (8, 8, 8)
