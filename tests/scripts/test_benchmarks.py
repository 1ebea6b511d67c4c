"""The benchmarks run, and their peers verify. How fast they are is no matter here."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from support.studies import benchmark


def require_peer(name):
    if not (Path(os.environ["ROOFBEAM_BIN"]).parent / "benchmarks" / f"{name}-peer").exists():
        pytest.skip(f"{name} is not installed for this MPI")


@pytest.mark.resources
@pytest.mark.parametrize(
    ("peer", "problem"),
    [
        ("fftw", "--size=24"),
        ("fftw", "--size=15 --bc=dirichlet"),
        ("fftw", "--size=15 --bc=neumann"),
        ("hypre", "--size=24"),
        ("streaming", "--schemes=2,2:5,5"),
        ("bundles", "--problem=--space=p"),
        pytest.param("fmm3d", "--particles=3000", marks=pytest.mark.slow),
    ],
)
def test_a_benchmark_runs(peer, problem):
    if peer == "fmm3d":
        pytest.importorskip("fmm3dpy")
    elif peer != "bundles":
        require_peer(peer)
    printed = benchmark(peer, *problem.split(), "--rounds=1")
    assert printed.count("passes" if peer == "streaming" else "times as fast as") >= 2


@pytest.mark.resources
def test_every_setting_of_hypre_agrees_on_a_coefficient_between_mixed_walls(tmp_path):
    require_peer("hypre")
    np.save(tmp_path / "k.npy", np.exp(np.random.default_rng(0).standard_normal((9, 14, 11))))
    problem = [f"--coefficient={tmp_path}/k.npy", "--bc=neumann,dirichlet,neumann", "--length=1,2,0.7"]
    printed = benchmark("hypre", "--rounds=1", "--", *problem)
    differences = [float(found) for found in re.findall(r"a difference of (\S+)", printed)]
    assert len(differences) == 5
    assert max(differences) < 1e-8


@pytest.mark.resources
def test_ranks_are_set_beside_threads():
    assert benchmark("threads", "--rounds=1", "--", "fft", "--size=24").count("times as long") == 2


def test_whole_processes_are_set_beside_their_jobs():
    assert benchmark("waiting", "--size=12", "--particles=500", "--rounds=1").count("the bound of") == 6


@pytest.mark.resources
def test_python_is_set_beside_scipy():
    assert benchmark("scipy", "--size=18", "--rounds=1").count("times as fast") == 3


@pytest.mark.slow
@pytest.mark.resources
def test_calls_from_each_language_are_set_beside_the_programs():
    printed = benchmark("programs", "--sizes=small", "--rounds=1")
    assert [printed.count(f" {language} ") for language in ("C++", "C", "Fortran", "Python")] == [10] * 4


@pytest.mark.resources
def test_jobs_and_their_regions_are_set_beside_the_roofline():
    printed = benchmark("roofline", "combi", "--rounds=1")
    assert printed.count("of the roofline") > printed.count("combi --lmin") == 2


@pytest.mark.slow
@pytest.mark.resources
def test_predictions_are_set_beside_extra_ps():
    pytest.importorskip("extrap")
    assert " of 3 " in benchmark("extrap", "--app=ci", "--rounds=1")
