"""A run ends with the process that started it, whatever its launcher does."""

import os
import signal
import subprocess
import sys

import pytest

from roofbeam_command.local_runs import watched

# Asks for a run as a sweep does. The run inherits the lock, and so holds it while any of its processes lives.
SWEEP = """
import fcntl, subprocess, sys
from roofbeam_command.local_runs import watched
lock = open("lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
subprocess.run(watched(["sh", "-c", sys.argv[1]]), pass_fds=[lock.fileno()])
"""
DETACHED_RANK = """setsid sh -c 'trap "" TERM; sleep 60 & echo started; wait' & wait"""


def is_unlocked(seconds):
    return subprocess.run(["flock", "--wait", str(seconds), "lock", "true"], check=False).returncode == 0


@pytest.mark.parametrize(
    ("launcher", "kill"),
    [
        (DETACHED_RANK, os.kill),
        (DETACHED_RANK, os.killpg),
        ('trap "exit 0" TERM; ' + DETACHED_RANK, os.kill),
        pytest.param('trap "" TERM; ' + DETACHED_RANK, os.kill, marks=pytest.mark.slow),
    ],
)
def test_ranks_that_the_launcher_leaves_behind_are_killed(launcher, kill):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        [sys.executable, "-c", SWEEP, launcher],
        env=environment,
        start_new_session=True,
        stdout=subprocess.PIPE,
    ) as sweep:
        assert sweep.stdout.readline() == b"started\n"
        assert not is_unlocked(0)
        kill(sweep.pid, signal.SIGKILL)
    assert is_unlocked(40)


@pytest.mark.parametrize(("launcher", "status"), [("exit 0", 0), ("exit 2", 2), ("kill -TERM $$", 143)])
def test_the_exit_status_is_the_launchers(launcher, status):
    assert subprocess.run(watched(["sh", "-c", launcher]), check=False).returncode == status
