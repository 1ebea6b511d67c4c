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
CACHE_BYTES = 2 << 20  # It holds what the kernels block for, and little of the fields.
# A pattern ends with the arguments, or it would also match the function's lambdas.
FFT_SOLVE = "roofbeam::fft::Solver::solve_unchecked(*>)"
FFT_X_PASS = "roofbeam::fft::cpu::*::ThreadedPasses::x_pass(*>)"


def simulate(app, arguments, window, caches=(32768, CACHE_BYTES), settings=None):
    """Bytes read from memory and written back. Like the model, it leaves out write-allocate reads."""
    tool = [
        "valgrind",
        "--tool=callgrind",
        "--cache-sim=yes",
        "--simulate-wb=yes",
        "--callgrind-out-file=out",
    ]
    tool += [f"--D1={caches[0]},8,{LINE_BYTES}", f"--LL={caches[1]},16,{LINE_BYTES}", *window]
    options = [*arguments.split(), "--repeat=1", "--warmup=0", "--counters=none", "--json=record.json"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OMPI_MCA_ess_singleton_isolated": "1"}
    environment |= settings or {}
    subprocess.run([*tool, program(app), *options], env=environment, capture_output=True, check=True)
    dump = Path("out.1" if Path("out.1").exists() else "out")
    rows = dict(line.split(":", 1) for line in dump.read_text().splitlines() if ": " in line[:9])
    events = dict(zip(rows["events"].split(), map(int, rows["totals"].split()), strict=False))
    return LINE_BYTES * sum(events.get(name, 0) for name in ("DLmr", "ILdmr", "DLdmr", "DLdmw"))


def modelled_bytes(region):
    [found] = (each["modelled"]["bytes"] for each in load("record.json")["regions"] if each["path"] == region)
    return found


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
    simulated = simulate(app, arguments, [f"--toggle-collect={function}"])
    modelled = modelled_bytes(region)
    print(f"{app} {arguments} {region}: modelled over simulated {modelled / simulated:.3f}")
    assert modelled == pytest.approx(simulated, rel=0.2)


def test_multigrid_on_64_threads_moves_little_more_than_on_one():
    """The tiles and strips are those of 512³ on cores with 2 MB, since rows and caches both have an eighth.

    The rehearsal plays each thread's parts whole, one after another, in the simulator's one cache. That is
    the sum of the threads' shares, or more, since no thread finds again what it has left in its cache.
    """
    scale = 8
    first, own = 32768 // scale, CACHE_BYTES // scale
    rehearsal = Path(program("mg")).parent.parent / "benchmarks" / "librehearsal.so"
    arguments = f"--size=512,512,{512 // scale} --length={scale},{scale},1 --tolerance=1e-2"
    # The simulator cannot follow returns across the rehearsal's stacks, so two calls bound the solve.
    window = ["--zero-before=roofbeam::mg::Solver::solve(*", "--dump-before=roofbeam::mg::Solver::verdict(*"]
    simulated = {}
    for threads in (1, 64):
        cores = f"l2:{threads}(size={own // 2}) l1d:1(size={first}) core:1 pu:1"
        node = f"package:1 l3:1(size={threads * own // 2}) {cores}"
        settings = {"OMP_NUM_THREADS": str(threads), "HWLOC_SYNTHETIC": node, "LD_PRELOAD": str(rehearsal)}
        simulated[threads] = simulate("mg", arguments, window, (first, own), settings)
        print(f"{threads} threads: {simulated[threads]} bytes simulated, {modelled_bytes('job')} modelled")
        padding = 80 / 64  # Rows of 64 floats take five cache lines.
        assert padding * modelled_bytes("job") == pytest.approx(simulated[threads], rel=0.2)
    assert simulated[64] < 1.5 * simulated[1]
