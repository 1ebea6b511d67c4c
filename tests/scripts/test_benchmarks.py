"""The benchmarks run, and their peers verify. How fast they are is no matter here."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent


@pytest.mark.resources
@pytest.mark.parametrize(
    ("peer", "size"),
    [
        ("fftw", "--size=24"),
        ("hypre", "--size=24"),
        ("streaming", "--schemes=2,2:5,5"),
        ("bundles", "--problem=--space=p"),
        pytest.param("fmm3d", "--particles=3000", marks=pytest.mark.slow),
    ],
)
def test_a_benchmark_runs(peer, size):
    if peer == "fmm3d":
        pytest.importorskip("fmm3dpy")
    elif (
        peer != "bundles"
        and not (Path(os.environ["ROOFBEAM_BIN"]).parent / "benchmarks" / f"{peer}-peer").exists()
    ):
        pytest.skip(f"{peer} is not installed for this MPI")
    command = [sys.executable, ROOT / f"benchmarks/against_{peer}.py", size, "--rounds=1"]
    done = subprocess.run(
        command,
        env=os.environ | {"PYTHONPATH": str(ROOT / "scripts")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("passes" if peer == "streaming" else "times as fast as") >= 2
