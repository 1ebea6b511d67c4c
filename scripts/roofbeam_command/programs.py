"""The compiled programs, which lie beside the `roofbeam` command."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from roofbeam_command.errors import CommandError, InputError
from roofbeam_command.files import Json, read_json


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
    command: list[str],
    folder: Path | None = None,
    environment: dict[str, str] | None = None,
    given: str = "",
    timeout: float | None = None,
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
        timeout=timeout,
        check=False,
    )
    if done.returncode == 0:
        return done.stdout
    kind = InputError if done.returncode == InputError.status else CommandError
    raise kind(
        message_in(done.stderr) or f"{command[0]} ended with status {done.returncode}:\n{done.stderr.strip()}"
    )


def name_in_request(path: Path) -> str | Json:
    """JSON has no string for a name that is not UTF-8."""
    name = os.fsencode(path)
    return name.decode() if name.isascii() else {"bytes": list(name)}


def ask_model(command: str, request: Json) -> Json:
    """Has roofbeam-model do the arithmetic. The request names its files as paths."""
    with tempfile.TemporaryDirectory() as scratch:
        answer = Path(scratch) / "answer.json"
        checked_output([program("model"), command, json.dumps(request, default=name_in_request), str(answer)])
        return read_json(answer)


def dry_run(
    app: str, arguments: list[str], record: Path, folder: Path | None = None, timeout: float | None = None
) -> None:
    # In a shell that srun started, these would make the dry run take itself for a rank of that job.
    alone = {name: value for name, value in os.environ.items() if name not in ("PMI_RANK", "PMIX_RANK")}
    checked_output(
        [program(app), *arguments, "--dry-run", f"--json={record}"], folder, alone, timeout=timeout
    )


def dry_run_record(app: str, arguments: list[str], folder: Path | None = None) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        record = Path(scratch) / "record.json"
        dry_run(app, arguments, record, folder)
        return read_json(record)
