"""What needs no GPU: the message without one, predictions from a datasheet, and job scripts."""

from pathlib import Path

import pytest

from support.running import assert_refused, load, record_of, roofbeam, run
from support.studies import released_study

DATASHEET = """
name = "Four GPUs on a node"
[node]
cores = 64
peak_gflops = 2500
memory_gb = 512
memory_bandwidth_gb_per_second = 200
[gpu]
count = 4
peak_gflops = 30000
memory_gb = 40
memory_bandwidth_gb_per_second = 2000
link_bandwidth_gb_per_second = 25
launch_microseconds = 3
[network]
node_bandwidth_gb_per_second = 100
latency_microseconds = 2
"""
ON_GPUS = ("--device", "cuda", "--machine", "gpus.toml")
LARGE_FFT = ("--machine", "gpus.toml", "--", "fft", "--size", 2048, "--device", "cuda")


@pytest.fixture(autouse=True)
def datasheet(private_folder):
    Path("gpus.toml").write_text(DATASHEET)


@pytest.mark.parametrize("app", ["fft", "mg", "fmm", "ci"])
def test_a_build_without_cuda_says_so(app):
    assert_refused(run(app, "--device", "cuda", ranks=2), "preset cuda")


def test_a_dry_run_prices_three_passes_through_the_gpus_memory():
    record = record_of("fft", "--size", 1024, "--dry-run", *ON_GPUS)
    passes = 3 * 16 * 1024**3 / 2000e9
    assert record["job"]["modelled_seconds"] == pytest.approx(passes, rel=0.02)
    assert record["fits"] is True
    too_large = record_of("fft", "--size", 1400, "--dry-run", *ON_GPUS)
    assert too_large["fits"] is False
    assert any("a GPU has 40" in note for note in too_large["notes"])


def test_a_machine_without_gpus_is_refused():
    Path("gpus.toml").write_text(DATASHEET.partition("[gpu]")[0])
    assert_refused(run("mg", "--dry-run", *ON_GPUS), "[gpu] table")


def test_a_study_on_cpus_predicts_and_plans_a_run_on_gpus():
    study = released_study("study")
    done = roofbeam("predict", study, "--ranks", 16, "--json", "answer.json", *LARGE_FFT)
    assert done.returncode == 0, done.stderr
    prediction = load("answer.json")
    assert (prediction["nodes"], prediction["ranks_per_node"], prediction["fits"]) == (4, 4, True)
    assert "No run was on a GPU" in done.stdout
    # Each of two transposes takes nearly all values through both ends' links.
    assert prediction["seconds"] > 2 * 2 * 0.7 * 8 * 2048**3 / 16 / 25e9

    done = roofbeam("plan", study, "--deadline", "10min", "--json", "plan.json", *LARGE_FFT)
    assert done.returncode == 0, done.stderr
    plan = load("plan.json")
    assert plan["ranks_per_node"] <= 4
    assert plan["ranks"] * 40e9 > 2 * 8 * 2048**3


def scripts_of(launcher):
    series = '[[series]]\napp = "fft"\nranks = 6\noptions = { device = ["cpu", "cuda"] }'
    Path("study.toml").write_text(
        f'[launcher]\nkind = "slurm"\nnodes = 2\ncores_per_node = 8\n{launcher}\n{series}'
    )
    return roofbeam("sweep", "study.toml", "-o", "out", "--dry-run")


def test_only_jobs_on_gpus_ask_for_them():
    probe, on_cpus, on_gpus = scripts_of("gpus_per_node = 4").stdout.split("#!/bin/bash")[1:]
    assert all(words in probe for words in ("--ntasks-per-node=8", "--gpus-per-node=4", "--device=cuda"))
    assert "--nodes=1" in on_cpus
    assert "--gpus" not in on_cpus
    assert all(words in on_gpus for words in ("--nodes=2", "--ntasks-per-node=3", "--gpus-per-node=3"))


def test_a_study_may_ask_for_gpus_in_its_own_words():
    scripts = scripts_of('gpus_per_node = 4\ndirectives = ["--gres=gpu:a100:4"]').stdout
    assert "--gres=gpu:a100:4" in scripts
    assert "--gpus-per-node" not in scripts


@pytest.mark.parametrize(
    ("launcher", "words"), [("", "needs launcher.gpus_per_node"), ("gpus_per_node = 2", "8 cores and 2 GPUs")]
)
def test_jobs_that_would_lack_gpus_are_refused(launcher, words):
    assert_refused(scripts_of(launcher), words)
