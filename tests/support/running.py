"""Runs the programs as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from roofbeam_command.launchers.mpirun import Launcher, is_open_mpi, local_cores
from roofbeam_command.programs import program

needs_open_mpi = pytest.mark.skipif(not is_open_mpi(os.environ["ROOFBEAM_MPIRUN"]), reason="needs Open MPI")
needs_two_cores = pytest.mark.skipif(local_cores() < 2, reason="needs two cores")


def run(app, *arguments, ranks=None, threads=1, launcher_arguments=(), **options):
    """Without ranks, there is no launcher."""
    if (ranks or 1) > int(os.environ.get("ROOFBEAM_MOST_RANKS", "12")):
        pytest.skip("too many ranks for this build")
    launcher = Launcher(arguments=launcher_arguments)
    command = [program(app), *map(str, arguments)]
    return subprocess.run(
        launcher.command_line(ranks, threads, command) if ranks else command,
        env=launcher.environment(ranks or 1, threads),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        check=False,
        **options,
    )


def record_of(app, *arguments, **layout):
    done = run(app, *arguments, "--json", "record.json", **layout)
    assert done.returncode == 0, done.stderr
    return load("record.json")


def load(path):
    return json.loads(Path(path).read_text())


def roofbeam(*arguments, inside=()):
    command = [*inside, Path(os.environ["ROOFBEAM_BIN"]) / "roofbeam", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=1800, check=False)


def assert_refused(done, words, status=2):
    """One message that names the cause. The launcher may add its own."""
    messages = [line for line in done.stderr.splitlines() if line.startswith("roofbeam")]
    assert done.returncode == status, done.stderr
    assert len(messages) == 1, done.stderr
    assert words in messages[0]
    assert "Traceback" not in done.stderr


def monitored_sends(app, *arguments, ranks, kind):
    """Messages and bytes of one repeat, by Open MPI's count: E for the program's, I inside collectives."""
    totals = []
    for repeat in (1, 3):
        monitoring = (
            "--mca pml ob1,monitoring --mca pml_monitoring_enable 2 --mca pml_monitoring_enable_output 3 "
            f"--mca pml_monitoring_filename run{repeat} --mca osc sm"
        )
        record = record_of(
            app, *arguments, "--repeat", repeat, ranks=ranks, launcher_arguments=monitoring.split()
        )
        rows = [
            line.split()
            for path in Path().glob(f"run{repeat}.*.prof")
            for line in path.read_text().splitlines()
        ]
        sends = [row for row in rows if row[:1] == [kind]]
        totals.append((sum(int(row[5]) for row in sends), sum(int(row[3]) for row in sends)))
    return record, *((more - fewer) / 2 for fewer, more in zip(*totals, strict=True))
