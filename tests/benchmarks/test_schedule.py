"""The stand-in for OpenMP's runtime, which finds the bound on the threads' speed-up."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.studies import benchmark

BUILD = Path(os.environ["ROOFBEAM_BIN"]).parent
REHEARSAL = BUILD / "benchmarks/librehearsal.so"

pytestmark = [pytest.mark.resources, pytest.mark.skipif(not REHEARSAL.exists(), reason="needs GCC's OpenMP")]


def runtime_entries(path, which):
    symbols = subprocess.check_output(["nm", "--dynamic", "--just-symbols", which, path], text=True).split()
    return {symbol.partition("@")[0] for symbol in symbols if symbol.startswith("GOMP_")}


@pytest.mark.parametrize("app", ["fft", "mg", "fmm", "combi", "ci"])
def test_it_plays_every_construct_that_a_program_uses(app):
    used = runtime_entries(BUILD / f"bin/roofbeam-{app}", "--undefined-only")
    assert "GOMP_parallel" in used
    assert used <= runtime_entries(REHEARSAL, "--defined-only")


@pytest.mark.parametrize(
    "problem",
    [
        "fft --size=64",
        "library mg 64 bc=dirichlet",
        "fmm --particles=20000 --tolerance=1e-3",
        "combi --lmin=3,3,3 --lmax=7,7,7",
        "ci --space=sd --protons=4 --neutrons=4 --states=0",
    ],
)
def test_programs_verify_on_many_emulated_threads(problem):
    printed = benchmark("schedule", "--threads=192", "--repeats=1", "--", *problem.split())
    assert "on 192 emulated threads: a bound of" in printed


@pytest.mark.slow
def test_it_finds_the_bounds_of_known_schedules():
    played = {"LD_PRELOAD": str(REHEARSAL), "ROOFBEAM_LEDGER": "ledger.json"}
    subprocess.run([BUILD / "tests/known_schedules"], env=os.environ | played, check=True, timeout=60)
    repeats = json.loads(Path("ledger.json").read_text())[1:]
    known = {"serial_part": 17 / 2, "queue": 16, "critical": 1, "barrier": 2, "chain": 4}
    for name, bound in known.items():
        best = min((repeat[f"job/{name}"] for repeat in repeats), key=lambda cost: cost["span"])
        assert best["work"] / best["span"] == pytest.approx(bound, rel=0.05), name
