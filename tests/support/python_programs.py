"""Runs Python programs that import the library, alone or on ranks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from roofbeam_command.launchers.mpirun import Launcher

ROOT = Path(__file__).parent.parent.parent
BUILD = Path(os.environ["ROOFBEAM_BIN"]).parent
EXAMPLES = ROOT / "examples/python"


def run_python(*arguments, ranks=None, python=sys.executable, path=BUILD / "python"):
    """Without ranks, there is no launcher."""
    if (ranks or 1) > int(os.environ.get("ROOFBEAM_MOST_RANKS", "12")):
        pytest.skip("too many ranks for this build")
    launcher, command = Launcher(), [str(python), *map(str, arguments)]
    environment = launcher.environment(ranks, 1) if ranks else os.environ
    return subprocess.run(
        launcher.command_line(ranks, 1, command) if ranks else command,
        env=environment | {"PYTHONPATH": str(path)},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def printed_by(*arguments, **options):
    done = run_python(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
