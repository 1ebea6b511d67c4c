"""Runs a study as batch jobs: one for the probe, and one for each run."""

import hashlib
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from roofbeam.errors import CommandError, InputError
from roofbeam.files import write_whole
from roofbeam.folder import PROBE, StudyFolder
from roofbeam.launchers.batch import BatchLauncher, Job, list_queue
from roofbeam.status import FAILED, QUEUED, RUNNING, states_of, totals
from roofbeam.study import Run
from roofbeam.units import plural, printable

LONGEST_PAUSE = 30  # Seconds between looks at the queue, out of regard for the scheduler.
MOST_SILENT_LOOKS = 20


def job_name(folder: StudyFolder, name: str) -> str:
    """Jobs are found by name, so a sweep that is killed while it submits cannot lose sight of one."""
    return f"{name}-{hashlib.sha256(os.fsencode(folder.path.resolve())).hexdigest()[:8]}"


def jobs_of(
    launcher: BatchLauncher, runs: dict[str, Run], start: Path, folder: StudyFolder
) -> dict[str, tuple[Job, str]]:
    """Those whose results are missing, with their scripts."""
    if not f"{start}{folder.path}".isprintable():
        raise InputError("a batch system cannot take a folder whose name holds control characters")

    def job(name: str, label: str, ranks: int, threads: int, words: list[str], option: str) -> Job:
        draft = folder.log(name).with_suffix(".json")
        paths = (start, draft, folder.result(name), folder.log(name), folder.end(name))
        return Job(job_name(folder, name), label, ranks, threads, [*words, f"--{option}={draft}"], *paths)

    jobs = {
        name: (
            launcher,
            job(
                name,
                run.label,
                run.ranks,
                run.threads,
                [launcher.program(run.app), *run.launched_arguments()],
                "json",
            ),
        )
        for name, run in runs.items()
    }
    prober, ranks = launcher.for_probe()
    jobs = {
        PROBE: (
            replace(prober, exclusive=True),
            job(PROBE, "", ranks, 1, [launcher.program(PROBE)], "output"),
        )
    } | jobs
    return {
        name: (each, writer.script(each)) for name, (writer, each) in jobs.items() if not each.result.exists()
    }


def submit_all(
    launcher: BatchLauncher,
    jobs: dict[str, tuple[Job, str]],
    folder: StudyFolder,
    on_failure: Callable[[str, str], None],
) -> None:
    folder.jobs.mkdir(exist_ok=True)
    queue = list_queue(launcher.scheduler)
    submitted = 0
    for name, (job, script) in jobs.items():
        if job.name in queue or job.result.exists():
            continue
        write_whole(folder.jobs / f"{name}.sh", script)
        for stale in (job.draft, job.end, job.log):
            stale.unlink(missing_ok=True)
        if refusal := launcher.submit(job, script):
            on_failure(name, refusal)
        else:
            job.log.touch()
            submitted += 1
    print(printable(f"Submitted {plural(submitted, 'job')}; the scripts are in {folder.jobs}"), flush=True)


def wait_for_all(
    launcher: BatchLauncher, folder: StudyFolder, on_failure: Callable[[str, str], None]
) -> None:
    said, pause, silences = "", 0.5, 0
    while True:
        try:
            states, silences = states_of(folder, list_queue(launcher.scheduler)), 0
        except CommandError:
            # A busy scheduler often fails to answer.
            if (silences := silences + 1) == MOST_SILENT_LOOKS:
                raise
        else:
            if totals(states) != said:
                print(said := totals(states), flush=True)
            if not any(state.word in (QUEUED, RUNNING) for state in states):
                break
        time.sleep(pause := min(LONGEST_PAUSE, 1.05 * pause))
    for state in states:
        if state.word == FAILED:
            print(printable(f"{state.command} failed: {state.reason}"), flush=True)
            on_failure(state.name, state.reason)
