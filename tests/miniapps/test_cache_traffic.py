"""Modelled memory traffic against Valgrind's cache simulator."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from roofbeam_command.programs import program
from support.running import load

pytestmark = [
    pytest.mark.slow,
    pytest.mark.resources,
    pytest.mark.skipif(not shutil.which("valgrind"), reason="needs Valgrind"),
]
LINE_BYTES = 64
# It holds what the kernels block for, and little of the fields. A coefficient makes their two fields six.
CACHE_BYTES = 2 << 20
CACHE_BYTES_WITH_COEFFICIENT = 4 << 20
# A pattern ends with the arguments, or it would also match the function's lambdas.
FFT_SOLVE = "roofbeam::fft::Solver::solve_unchecked(*>)"
FFT_X_PASS = "roofbeam::fft::cpu::*::ThreadedPasses::x_pass(*>)"


def simulate(app, arguments, function):
    """Bytes read from memory and written back. Like the model, it leaves out write-allocate reads."""
    cache_bytes = CACHE_BYTES_WITH_COEFFICIENT if "coefficient" in arguments else CACHE_BYTES
    tool = [
        "valgrind",
        "--tool=callgrind",
        "--cache-sim=yes",
        "--simulate-wb=yes",
        "--callgrind-out-file=out",
    ]
    tool += [
        f"--D1=32768,8,{LINE_BYTES}",
        f"--LL={cache_bytes},16,{LINE_BYTES}",
        f"--toggle-collect={function}",
    ]
    options = [*arguments.split(), "--repeat=1", "--warmup=0", "--counters=none", "--json=record.json"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OMPI_MCA_ess_singleton_isolated": "1"}
    subprocess.run([*tool, program(app), *options], env=environment, capture_output=True, check=True)
    rows = dict(line.split(":", 1) for line in Path("out").read_text().splitlines() if ": " in line[:9])
    events = dict(zip(rows["events"].split(), map(int, rows["totals"].split()), strict=False))
    return LINE_BYTES * sum(events.get(name, 0) for name in ("DLmr", "ILdmr", "DLdmr", "DLdmw"))


@pytest.mark.parametrize(
    ("app", "arguments", "function", "region"),
    [
        ("fft", "--size=128", FFT_SOLVE, "job"),
        ("fft", "--size=120,100,90 --bc=dirichlet", FFT_SOLVE, "job"),
        ("fft", "--size=128", FFT_X_PASS, "job/solve_x"),
        ("fft", "--size=4,768,768", FFT_SOLVE, "job"),
        ("mg", "--size=128 --tolerance=1e-2", "roofbeam::mg::Solver::solve(*", "job"),
        ("mg", "--size=128 --tolerance=1e-2 --passes=separate", "roofbeam::mg::Solver::solve(*", "job"),
        ("mg", "--size=128 --tolerance=0.1 --smoother=jacobi", "roofbeam::mg::Solver::solve(*", "job"),
        (
            "mg",
            "--coefficient=k.npy --tolerance=0.1 --coarsening=boxes",
            "roofbeam::mg::Solver::solve(*",
            "job",
        ),
    ],
)
def test_traffic_is_as_modelled(app, arguments, function, region):
    np.save("k.npy", np.linspace(1, 2, 128**3).reshape(128, 128, 128))
    simulated = simulate(app, arguments, function)
    [modelled] = (
        each["modelled"]["bytes"] for each in load("record.json")["regions"] if each["path"] == region
    )
    print(f"{app} {arguments} {region}: modelled over simulated {modelled / simulated:.3f}")
    assert modelled == pytest.approx(simulated, rel=0.2)
