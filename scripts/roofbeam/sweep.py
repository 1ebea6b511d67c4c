"""Runs a study into a folder, skipping the runs that already have a record there."""

import fcntl
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tqdm import tqdm

from roofbeam.errors import CommandError, InputError
from roofbeam.files import Json, write_json
from roofbeam.programs import checked_output, message_in, program
from roofbeam.study import Run, Study

SECONDS_TO_STOP = 10


def check(study: Study, run: Run) -> None:
    """A dry run finds a wrong option or file before anything is launched."""
    command = [
        program(run.app),
        *run.arguments(),
        "--dry-run",
        f"--ranks={run.ranks}",
        f"--threads={run.threads}",
    ]
    # In a shell that srun started, these would make the dry run take itself for a rank of that job.
    alone = {name: value for name, value in os.environ.items() if name not in ("PMI_RANK", "PMIX_RANK")}
    try:
        checked_output(command, study.folder, alone)
    except InputError as error:
        raise InputError(f"series {run.series}: {error}") from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    with (folder / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"another sweep is running in '{folder}'") from error
        except OSError:
            pass  # Some cluster file systems have no locks. Each file is still written whole.
        yield


def stop(process: subprocess.Popen[bytes]) -> None:
    """Asked politely, the launcher takes its ranks with it."""
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(SECONDS_TO_STOP)
    process.kill()


def execute(study: Study, run: Run, record: Path, log: Path) -> str | None:
    """Returns why the run failed, if it did. Only a verified record reaches its place."""
    launcher = study.launcher
    draft = log.with_suffix(".json")
    draft.unlink(missing_ok=True)
    command = launcher.command_line(
        run.ranks, run.threads, [program(run.app), *run.arguments(), f"--json={draft}"]
    )
    with log.open("w", errors="replace") as output:
        print(shlex.join(command), file=output, flush=True)
        environment = launcher.environment(run.ranks, run.threads)
        with subprocess.Popen(
            command,
            cwd=study.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        ) as process:
            try:
                status = process.wait(launcher.timeout)
            except subprocess.TimeoutExpired:
                return f"it was stopped after {launcher.timeout:g} s, the launcher's timeout"
            finally:
                stop(process)
    if status == 0 and draft.exists():
        draft.replace(record)
        return None
    return (
        message_in(log.read_text(errors="replace")) or f"it ended with status {status} and no verified record"
    )


def describe(run: Run, name: str) -> Json:
    return {"name": name, "command": str(run), "series": run.series, "scaling": run.scaling, "failure": None}


def sweep(study: Study, folder: Path) -> None:
    folder = folder.absolute()
    names = [study.name_of(run) for run in study.runs]
    runs = dict(zip(names, study.runs, strict=True))
    for run in runs.values():
        check(study, run)
    study.launcher.command_line(1, 1, [])  # Finds a missing launcher.
    for part in ("runs", "logs"):
        (folder / part).mkdir(parents=True, exist_ok=True)

    with locked(folder):
        entries = [describe(run, name) for run, name in zip(study.runs, names, strict=True)]
        write_json(folder / "sweep.json", {"runs": entries})
        if not (folder / "machine.json").exists():
            print("Probing the machine", flush=True)
            print(study.launcher.probe(folder / "machine.json", study.folder), flush=True)

        pending = [name for name in runs if not (folder / "runs" / f"{name}.json").exists()]
        failures = 0
        progress = tqdm(
            pending, total=len(runs), initial=len(runs) - len(pending), unit="run", disable=None, leave=False
        )
        for number, name in enumerate(progress, start=len(runs) - len(pending) + 1):
            progress.write(f"[{number}/{len(runs)}] {runs[name]}")
            sys.stdout.flush()
            log = folder / "logs" / f"{name}.log"
            if failure := execute(study, runs[name], folder / "runs" / f"{name}.json", log):
                failures += 1
                progress.write(f"  failed: {failure}; see {log}")
                entries = [
                    entry | {"failure": failure} if entry["name"] == name else entry for entry in entries
                ]
                write_json(folder / "sweep.json", {"runs": entries})
    print(f"{len(runs) - failures} of {len(runs)} runs have a record in {folder / 'runs'}", flush=True)
    if failures:
        raise CommandError(f"{failures} of {len(runs)} runs failed; their logs are in '{folder / 'logs'}'")
