"""Where things are in a study's folder, and who may write there."""

import fcntl
import itertools
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from roofbeam_command.errors import InputError
from roofbeam_command.files import DRAFTS, Json, read_json
from roofbeam_command.records import about_of, disturbance_of, read_record
from roofbeam_command.run_files import files_in, read_by

PROBE = "probe"  # Its name among the runs.
SECONDS_FOR_ORPHANS = 60
RUN_NAME = re.compile(r"\w+-(?:\w+-)?r(?P<ranks>\d+)-t(?P<threads>\d+)-[0-9a-f]{10}")
OWN_FILES = (
    "machine.json",
    "machine.toml",
    "sweep.json",
    "fit.json",
    "report.html",
    "study.toml",
    "platform.xml",
    "hosts",
)


def try_to_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass  # Some cluster file systems have no locks. Each file is still written whole.
    return True


def is_record_of(name: str, record: Json) -> bool:
    # A sweep has each record written under its run's name, so a copy of another's gives itself away.
    written_as = Path(str(record["parameters"].get("json"))).stem
    parts = found.groupdict() if (found := RUN_NAME.fullmatch(name)) else {}
    return all(str(record[key]) == value for key, value in parts.items()) and (
        written_as == name or not RUN_NAME.fullmatch(written_as)
    )


def numbered(folder: Path, name: str) -> Iterator[Path]:
    yield folder / f"{name}.json"
    yield from (folder / f"{name}.{number}.json" for number in itertools.count(2))


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.runs = self.path / "runs"
        self.logs = self.path / "logs"
        self.jobs = self.path / "jobs"
        self.machine = self.path / "machine.json"
        self.datasheet = self.path / "machine.toml"
        self.aside = self.path / "set-aside"
        self.sweep = self.path / "sweep.json"
        self.fit = self.path / "fit.json"
        self.report = self.path / "report.html"
        self.lock = self.path / ".lock"
        self.running = self.path / ".running"
        self.found: dict[str, Path] = {}  # So that waiting for jobs reads each record once.
        self.disturbances: dict[Path, str] = {}  # Of those that were found.

    def result(self, name: str) -> Path:
        """Where the run's record is or will be. It exists only if the run is done: any other file there
        neither counts nor is written over."""
        if name == PROBE:
            return self.machine
        if name not in self.found:
            for path in numbered(self.runs, name):
                if not os.path.lexists(path):
                    return path
                with suppress(InputError):
                    if is_record_of(name, record := read_record(path)):
                        self.found[name], self.disturbances[path] = path, disturbance_of(record)
                        break
        return self.found[name]

    def set_aside(self, name: str) -> Path | None:
        """Moves what is not the run's record out of that record's place, and returns where to."""
        place = next(numbered(self.runs, name))
        if not os.path.lexists(place) or self.result(name).exists():
            return None
        return self.move_aside(place, name)

    def move_aside(self, file: Path, name: str) -> Path:
        self.aside.mkdir(exist_ok=True)
        self.found.pop(file.name.partition(".")[0], None)
        return file.rename(next(path for path in numbered(self.aside, name) if not os.path.lexists(path)))

    def disturbed_tries(self, name: str) -> list[Path]:
        """The results of a batch job's earlier tries."""
        return list(itertools.takewhile(Path.exists, numbered(self.aside, f"{name}.disturbed")))

    def needs_probe(self) -> bool:
        return not self.machine.exists() and not self.datasheet.exists()

    def files_among_runs(self) -> list[Path]:
        return sorted(self.runs.glob("[!.]*"))

    def records(self) -> dict[str, Json]:
        """The verified ones, by the name of their file."""
        records = {}
        for path in self.files_among_runs():
            with suppress(InputError):
                records[path.name] = read_record(path)
        return records

    def strays(self) -> list[str]:
        """A sentence for each file among the runs that is no verified record."""
        sentences = []
        for path in self.files_among_runs():
            try:
                read_record(path)
            except InputError as error:
                sentences.append(str(error))
        return sentences

    def own_files(self, *but: Path) -> list[Path]:
        """With the folders that hold nothing else."""
        parts = [self.runs, self.logs, self.jobs]
        files = [*(self.path / name for name in OWN_FILES), self.lock, self.running]
        inside = (path for part in parts for path in part.glob("*"))
        return [*(path for path in files if path not in but), *parts, *inside]

    def files_in_use(self) -> list[Path]:
        """With those that its runs read. A record does not say where a relative name starts."""
        starts = (Path(), self.path, self.path.parent)
        read = (
            path
            for record in self.records().values()
            for start in starts
            for path in files_in(record["parameters"], read_by(about_of(record)), start)
        )
        return [*self.own_files(), *dict.fromkeys(read)]

    def log(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    def draft(self, name: str) -> Path:
        """Where a run writes its record, which reaches its place only if all goes well."""
        return self.logs / f"{name}.json"

    def end(self, name: str) -> Path:
        return self.logs / f"{name}.end"

    def manifest(self) -> Json:
        return read_json(self.sweep) if self.sweep.exists() else {"runs": []}

    @contextmanager
    def locked(self) -> Iterator[IO[str]]:
        """Yields a second lock, for runs to inherit, so that the last run of a killed sweep is waited for."""
        with self.lock.open("a") as lock, self.running.open("a") as running:
            if not try_to_lock(lock):
                raise InputError(f"another sweep is running in '{self.path}'")
            deadline = time.monotonic() + SECONDS_FOR_ORPHANS
            while not try_to_lock(running):
                if time.monotonic() > deadline:
                    raise InputError(f"a run of an earlier sweep is still going in '{self.path}'")
                time.sleep(0.05)
            running.truncate(0)
            for draft in self.runs.glob(DRAFTS):  # Of a sweep that was killed.
                draft.unlink(missing_ok=True)
            yield running

    def current_run(self) -> str | None:
        """Nothing if no sweep is going, and empty between its runs."""
        if not self.running.exists():
            return None
        with self.running.open() as running:
            return None if try_to_lock(running) else running.read()
