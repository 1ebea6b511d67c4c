"""Ranks that really die, under ULFM. scripts/test --all provides that MPI."""

import math
import os
import random
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from roofbeam_command.programs import program
from support.running import load

MPIRUN = os.environ.get("ROOFBEAM_ULFM_MPIRUN")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not MPIRUN, reason="needs an MPI with ULFM")]


def start(*options, groups="4,2"):
    launcher = "--with-ft ulfm --mca btl self,sm --mca async_mpi_finalize 1 -np 6"
    problem = f"--task advection --lmin 3,3 --lmax 9,9 --steps 2048 --at 0.3,0.7 --groups {groups}"
    command = [
        MPIRUN,
        "--allow-run-as-root",
        "--oversubscribe",
        *launcher.split(),
        program("combi"),
        *problem.split(),
        "--json=record.json",
        *options,
    ]
    return subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"})


def result_of(process):
    try:
        process.wait(timeout=120)
    finally:
        process.terminate()
    record = load("record.json")
    assert record["verification"]["passed"]
    return record["result"]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("undisturbed"))
        return result_of(start())["value"]


@pytest.mark.parametrize(("kills", "groups"), [("0@700", 3), ("5@1,2@2048", 3)])
def test_a_rank_that_kills_itself(undisturbed, kills, groups):
    result = result_of(start("--kill", kills))
    assert result["value"] == pytest.approx(undisturbed, abs=1e-10)
    assert [loss["ranks"] for loss in result["losses"]] == [[int(kill[0])] for kill in kills.split(",")]
    assert len(result["groups"]) == groups


def processor_seconds(rank):
    fields = Path(f"/proc/{rank}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def killed_after(seconds, groups, chance):
    """The run, or None if it ended first, and the seconds that its ranks took to get past MPI_Init.

    No loss in there is survived, so `seconds` count from then on. Both are the processor's time, which other
    work stretches less than the clock's.
    """
    # Once all ranks have agreed on a plan, the first tries out whether it can write its record here.
    untouched, starting = Path().stat().st_mtime_ns, None
    process = start(groups=groups)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while process.poll() is None:
        with suppress(FileNotFoundError, ProcessLookupError):
            spent = sum(map(processor_seconds, ranks := children.read_text().split()))
            if starting is None and Path().stat().st_mtime_ns != untouched:
                starting = spent
            if starting is not None and spent - starting >= seconds:
                os.kill(int(chance.choice(ranks)), signal.SIGKILL)
                return process, starting
        time.sleep(0.01)
    assert process.returncode == 0
    return None, starting


@pytest.mark.parametrize("groups", ["4,2", "2,2,1,1"])
@pytest.mark.parametrize("seed", range(4))
def test_a_rank_that_is_killed_at_any_moment(undisturbed, seed, groups):
    chance = random.Random(seed)
    # The run just before, on the same groups and under the same load, says how long one takes.
    process, seconds = None, math.inf
    while process is None:
        before = sum(os.times()[2:4])
        process, starting = killed_after(seconds, groups, chance)
        seconds = (sum(os.times()[2:4]) - before - starting) * chance.uniform(0.3, 0.5)
    result = result_of(process)
    assert result["value"] == pytest.approx(undisturbed, abs=1e-10)
    assert len(result["losses"]) == 1
