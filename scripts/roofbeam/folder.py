"""Where things are in a study's folder, and who may write there."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from roofbeam.errors import InputError
from roofbeam.files import Json, read_json

PROBE = "probe"  # Its name among the runs.
SECONDS_FOR_ORPHANS = 60


def try_to_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass  # Some cluster file systems have no locks. Each file is still written whole.
    return True


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.runs = self.path / "runs"
        self.logs = self.path / "logs"
        self.jobs = self.path / "jobs"
        self.machine = self.path / "machine.json"
        self.sweep = self.path / "sweep.json"
        self.running = self.path / ".running"

    def result(self, name: str) -> Path:
        return self.machine if name == PROBE else self.runs / f"{name}.json"

    def log(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    def end(self, name: str) -> Path:
        return self.logs / f"{name}.end"

    def manifest(self) -> Json:
        return read_json(self.sweep) if self.sweep.exists() else {"runs": []}

    @contextmanager
    def locked(self) -> Iterator[IO[str]]:
        """Yields a second lock, for runs to inherit, so that the last run of a killed sweep is waited for."""
        with (self.path / ".lock").open("w") as lock, self.running.open("a") as running:
            if not try_to_lock(lock):
                raise InputError(f"another sweep is running in '{self.path}'")
            deadline = time.monotonic() + SECONDS_FOR_ORPHANS
            while not try_to_lock(running):
                if time.monotonic() > deadline:
                    raise InputError(f"a run of an earlier sweep is still going in '{self.path}'")
                time.sleep(0.05)
            running.truncate(0)
            yield running

    def current_run(self) -> str | None:
        """Nothing if no sweep is going, and empty between its runs."""
        if not self.running.exists():
            return None
        with self.running.open() as running:
            return None if try_to_lock(running) else running.read()
