"""The programs, the library and whole studies with --device cuda. They need a GPU, or its emulation."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.running import assert_refused, load, record_of, roofbeam, run
from support.studies import ROOT, assert_fits_schema, edit, records_in, sweep_into

BUILD = Path(os.environ["ROOFBEAM_BIN"]).parent
CUDA = ("--device", "cuda", "--repeat", 1)
pytestmark = pytest.mark.skipif(not (BUILD / "tests/gpu_test").exists(), reason="needs a build for GPUs")


@pytest.mark.parametrize(("app", "ranks"), [("fft", 1), ("fft", 3), ("mg", 1), ("mg", 3)])
def test_a_file_is_solved_as_on_the_cpu(app, ranks):
    np.save("f.npy", np.random.default_rng(1).normal(size=(13, 22, 18)))
    problem = ("--rhs", "f.npy", "--bc", "dirichlet,periodic,neumann")
    record_of(app, *problem, "--output", "cpu.npy")
    record = record_of(app, *problem, "--output", "gpu.npy", *CUDA, ranks=ranks)
    assert np.load("gpu.npy") == pytest.approx(np.load("cpu.npy"), abs=1e-9)
    assert_fits_schema(record, "record")
    assert record["environment"]["device"].startswith("cuda")
    transfers = {
        each["path"]: each["counted"]["bytes"]
        for each in record["outside_job"]
        if each["activity"] == "transfer"
    }
    assert transfers["set_up/to_gpu"] == 8 * 13 * 22 * 18


def test_the_levels_of_a_nucleus_have_the_same_bits_in_every_run():
    nucleus = ("--space", "sd", "--protons", 2, "--neutrons", 2, "--states", 2)
    energies = [
        [state["energy"] for state in record_of("ci", *nucleus, *device, ranks=2)["result"]["states"]]
        for device in ((), CUDA, CUDA)
    ]
    assert energies[1] == energies[2] == pytest.approx(energies[0], abs=1e-7)


def test_a_table_of_charges_is_summed_as_on_the_cpu():
    rows = np.random.default_rng(2).random((700, 4))
    np.save("charges.npy", rows)
    np.save("targets.npy", rows[:200, :3] + 0.1)
    problem = ("--input", "charges.npy", "--targets", "targets.npy", "--leaf-size", 30)
    record_of("fmm", *problem, "--output", "cpu.npy")
    record_of("fmm", *problem, "--output", "gpu.npy", *CUDA, ranks=2)
    assert np.linalg.norm(np.load("gpu.npy") - np.load("cpu.npy")) < 2e-6 * np.linalg.norm(np.load("cpu.npy"))


class OfAnotherLibrary:
    """It only says that it lies on a GPU, so the solver finds it on the host."""

    def __init__(self, values):
        self.values = values
        self.shape = values.shape
        self.__cuda_array_interface__ = values.__array_interface__


def test_python_takes_arrays_by_the_cuda_array_interface(monkeypatch):
    monkeypatch.syspath_prepend(BUILD / "python")
    library = importlib.import_module("roofbeam")
    like = lambda given, shape=None: OfAnotherLibrary(np.empty_like(given.values, shape=shape))  # noqa: E731
    monkeypatch.setattr(sys.modules[__name__.partition(".")[0]], "empty_like", like, raising=False)
    f, points = np.random.default_rng(3).random((2, 30, 3))

    u = library.poisson(OfAnotherLibrary(f), bc="dirichlet", device="cuda")
    assert u.values == pytest.approx(library.poisson(f, bc="dirichlet"))
    charges = f[:, 0].copy()
    _, gradient = library.fmm(OfAnotherLibrary(points), OfAnotherLibrary(charges))
    assert gradient.values == pytest.approx(library.fmm(points, charges)[1])
    for values, options, words in [
        (f.astype("f4"), {"device": "cuda"}, "must then hold float64"),
        (f[::2], {"device": "cuda"}, "must then be contiguous"),
        (f, {"device": "cpu"}, 'needs a solver with device="cuda"'),
    ]:
        with pytest.raises(ValueError, match=words):
            library.poisson(OfAnotherLibrary(values), **options)


def test_a_coefficient_is_refused_by_name():
    np.save("k.npy", np.ones((4, 4, 4)))
    assert_refused(run("mg", "--coefficient", "k.npy", *CUDA, ranks=2), "a coefficient needs --device cpu")


def test_a_study_probes_the_gpu_and_reports_on_it():
    series = '[[series]]\napp = "fft"\noptions = { device = "cuda", size = [8, 12, 16, 20, 24], repeat = 3 }'
    sweep_into(Path(), f"[launcher]\ncores_per_node = 1\nretries = 0\n{series}")
    machine = load("machine.json")
    assert_fits_schema(machine, "machine")
    assert machine["gpu"]["model"] == records_in(Path())[0]["environment"]["gpu"]["model"]
    if records_in(Path())[0]["environment"]["device"] == "cuda-emulated":
        assert "its GPU was emulated" in roofbeam("fit", ".").stdout
    for path in Path("runs").iterdir():
        edit(path, lambda record: record["environment"].update(device="cuda"))
    done = roofbeam("report", ".")
    assert done.returncode == 0, done.stderr
    page = Path("report.html").read_text()
    assert all(
        words in page for words in ("Roofline of the GPU", "The paper's models of a GPU", "GPUs of a node")
    )
    fit = load("fit.json")
    assert "job/solve_x on a GPU" in fit["apps"]["fft"]["regions"]
    largest = max(each["link_seconds"] for each in fit["gpu"]["runs"].values())
    assert largest == pytest.approx(2 * 8 * 24**3 / machine["gpu"]["link_bytes_per_second"])


def test_the_command_for_a_gpu_machine():
    done = subprocess.run(
        [ROOT / "scripts/gpu-check", BUILD, "--small"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    rows = {line.split("  ")[0]: line.split() for line in done.stdout.splitlines()}
    assert rows["tests on 2 ranks"][-1] == "yes"
    assert float(rows["fft --size=16"][-1]) >= 0
