"""The compiled programs, which lie beside the `roofbeam` command."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from roofbeam.errors import CommandError, InputError


@dataclass(frozen=True)
class App:
    title: str
    size_option: str = ""  # Which a weak series multiplies. Without one, the problem grows by lists.
    grid_dimensions: int = 0  # Of its process grid, along which a weak series grows. Without, a count grows.


APPS = {
    "fft": App("FFT Poisson solver", "size", grid_dimensions=2),
    "mg": App("Geometric multigrid", "size", grid_dimensions=3),
    "fmm": App("Fast multipole method", "particles"),
    "combi": App("Sparse-grid combination technique"),
    "ci": App("Shell model"),
}


def program(name: str) -> str:
    return str(Path(os.environ["ROOFBEAM_BIN"]) / f"roofbeam-{name}")


def message_in(output: str) -> str | None:
    """A program's own error message, among whatever its launcher added."""
    lines = (line.partition(": ") for line in output.splitlines())
    return next((message for name, _, message in lines if name.startswith("roofbeam-") and message), None)


def checked_output(
    command: list[str], folder: Path | None = None, environment: dict[str, str] | None = None, given: str = ""
) -> str:
    """Runs a command. If it fails, raises its message."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        input=given,
        capture_output=True,
        text=True,
        errors="surrogateescape",
        check=False,
    )
    if done.returncode == 0:
        return done.stdout
    kind = InputError if done.returncode == InputError.status else CommandError
    raise kind(
        message_in(done.stderr) or f"{command[0]} ended with status {done.returncode}:\n{done.stderr.strip()}"
    )
