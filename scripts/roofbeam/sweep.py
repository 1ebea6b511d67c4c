"""Runs a study into a folder, skipping the runs that already have a record there."""

import shlex
import shutil
import tempfile
from pathlib import Path

from roofbeam import batch_runs, local_runs
from roofbeam.errors import InputError
from roofbeam.files import Json, read_json, write_json
from roofbeam.folder import PROBE, StudyFolder
from roofbeam.launchers.batch import SUBMIT, BatchLauncher
from roofbeam.launchers.simgrid import Simulator
from roofbeam.programs import dry_run
from roofbeam.status import DONE, require_no_failure, states_of
from roofbeam.study import Run, Study
from roofbeam.units import printable, with_prefix


def planned(study: Study, run: Run) -> Json:
    """It finds a wrong option or file before anything is launched."""
    study.launcher.command_line(run.ranks, run.threads, [study.launcher.program(run.app)])
    with tempfile.TemporaryDirectory() as scratch:
        record = Path(scratch) / "record.json"
        try:
            dry_run(run.app, run.launched_arguments(), record, study.folder)
        except InputError as error:
            raise InputError(f"series {run.series}: {error}") from error
        return read_json(record)


def describe_study(study: Study, folder: StudyFolder) -> str:
    """What a sweep would do. Nothing is written."""
    launcher = study.launcher
    runs = {study.name_of(run): run for run in study.runs}
    jobs = (
        batch_runs.jobs_of(launcher, runs, study.folder, folder)
        if isinstance(launcher, BatchLauncher)
        else {}
    )
    parts = [f"The probe\n{jobs[PROBE][1]}"] if PROBE in jobs else []
    for name, run in runs.items():
        memory = with_prefix(planned(study, run)["peak_memory_bytes"], "B")
        command = launcher.command_line(run.ranks, run.threads, [launcher.program(run.app), *run.arguments()])
        how = (
            "It has a record."
            if folder.result(name).exists()
            else jobs[name][1]
            if jobs
            else shlex.join(command)
        )
        parts.append(f"{run}: modelled memory {memory} on the largest rank\n{how}")
    return printable("\n\n".join(part.rstrip() for part in parts))


def manifest_of(study: Study, names: list[str], folder: StudyFolder) -> Json:
    entries: list[Json] = [
        {
            "name": name,
            "command": str(run),
            "label": run.label,
            "series": run.series,
            "scaling": run.scaling,
            "failure": None,
        }
        for run, name in zip(study.runs, names, strict=True)
    ]
    if not isinstance(study.launcher, BatchLauncher):
        return {
            "runs": entries,
            **({"simulated": study.launcher.machine_name()} if isinstance(study.launcher, Simulator) else {}),
        }
    probe = {"name": PROBE, "command": "the probe", "failure": None}
    for entry in (probe, *entries):
        entry["job"] = batch_runs.job_name(folder, str(entry["name"]))
    return {
        "scheduler": study.launcher.scheduler,
        "timeout": study.launcher.timeout,
        "probe": probe,
        "runs": entries,
    }


def require_same_machine(study: Study, folder: StudyFolder) -> None:
    if not folder.machine.exists():
        return
    machine = read_json(folder.machine)
    probed = machine["cpu"] if machine.get("kind") == "simulated" else None
    wanted = study.launcher.machine_name() if isinstance(study.launcher, Simulator) else None
    if (probed is None) != (wanted is None) or (
        wanted and folder.manifest().get("simulated", wanted) != wanted
    ):
        raise InputError(
            f"'{folder.path}' holds a study of another machine ({machine['cpu']}); use another folder"
        )


def sweep(study: Study, folder: StudyFolder, wait: bool = True) -> None:
    launcher = study.launcher
    names = [study.name_of(run) for run in study.runs]
    runs = dict(zip(names, study.runs, strict=True))
    require_same_machine(study, folder)
    for name, run in runs.items():
        if not folder.result(name).exists():
            planned(study, run)
    if isinstance(launcher, BatchLauncher):
        jobs = batch_runs.jobs_of(launcher, runs, study.folder, folder)
        if not shutil.which(SUBMIT[launcher.scheduler]):
            raise InputError(f"launcher.kind: '{SUBMIT[launcher.scheduler]}' was not found")
    elif not wait:
        raise InputError('--no-wait needs a batch system: launcher.kind = "slurm"')
    for part in (folder.runs, folder.logs):
        part.mkdir(parents=True, exist_ok=True)

    with folder.locked() as running:
        manifest = manifest_of(study, names, folder)
        write_json(folder.sweep, manifest)

        def note_failure(name: str, failure: str) -> None:
            for entry in (manifest.get("probe", {}), *manifest["runs"]):
                if entry.get("name") == name:
                    entry["failure"] = failure
            write_json(folder.sweep, manifest)

        if isinstance(launcher, BatchLauncher):
            batch_runs.submit_all(launcher, jobs, folder, note_failure)
            if wait:
                batch_runs.wait_for_all(launcher, folder, note_failure)
        else:
            local_runs.run_all(
                launcher.for_folder(folder.path), runs, study.folder, folder, running, note_failure
            )
    states = states_of(folder)
    done = sum(state.word == DONE for state in states)
    print(printable(f"{done} of {len(runs)} runs have a record in {folder.runs}"), flush=True)
    if not wait:
        print(printable(f"Follow the others with: roofbeam status {shlex.quote(str(folder.path))}"))
    require_no_failure(states, folder)
