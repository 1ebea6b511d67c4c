"""Where a node's ranks cannot share memory, the programs still solve."""

import subprocess

import pytest

from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.programs import program
from support.running import load, needs_open_mpi, record_of

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
needs_own_mounts = pytest.mark.skipif(
    subprocess.run(
        [*OWN_MOUNTS, "mount", "-t", "tmpfs", "none", "/dev/shm"], capture_output=True, check=False
    ).returncode
    != 0,
    reason="needs a mount namespace",
)


def record_in_a_container(megabytes, problem):
    app, *options = problem.split()
    launcher = Launcher()
    command = launcher.command_line(2, 1, [program(app), *options, "--repeat=1", "--json=record.json"])
    script = f'mount -t tmpfs -o size={megabytes}m none /dev/shm && exec "$@"'
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    done = subprocess.run(
        [*OWN_MOUNTS, "sh", "-c", script, "sh", *command],
        env=launcher.environment(2, 1) | as_root,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return load("record.json")


def assert_passed_messages(record):
    assert record["verification"]["passed"]
    assert (record["parameters"]["exchange"], record["job"]["shared_bytes"]) == ("messages", 0)
    assert sum("instead of sharing memory" in note for note in record["notes"]) == 1


@needs_open_mpi
def test_an_mpi_without_shared_windows_passes_messages():
    without = ["--mca", "osc", "pt2pt,ucx"]
    assert_passed_messages(record_of("fft", "--size=16", "--repeat=1", ranks=2, launcher_arguments=without))


@needs_open_mpi
@needs_own_mounts
def test_no_room_for_the_pipes_means_messages():
    assert_passed_messages(record_in_a_container(12, "fft --size=16"))


@needs_open_mpi
@needs_own_mounts
@pytest.mark.parametrize(
    "problem",
    [
        "fft --size=160",
        "combi --lmin=8,8 --lmax=12,12",
        "ci --space=pf --protons=4 --neutrons=4 --states=0",
    ],
)
def test_arrays_that_find_no_room_stay_private(problem):
    record = record_in_a_container(24, problem)
    assert record["verification"]["passed"]
    assert record["parameters"]["exchange"] == "shared"
    assert record["job"]["shared_bytes"] > 0
