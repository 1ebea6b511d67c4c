"""Runs a study into a folder, skipping the runs that already have a record there."""

import shlex
import shutil
from functools import partial

from roofbeam_command import batch_runs, local_runs
from roofbeam_command.acceptance import is_number, set_aside_outdated, set_aside_refused, swept_options
from roofbeam_command.datasheet import adopt_datasheet
from roofbeam_command.errors import CommandError, InputError
from roofbeam_command.files import Json, require_spared, write_json
from roofbeam_command.folder import PROBE, StudyFolder
from roofbeam_command.launchers.batch import SUBMIT, BatchLauncher
from roofbeam_command.launchers.simgrid import Simulator
from roofbeam_command.provenance import programs_of, require_same_origin
from roofbeam_command.retries import keep_best_of_jobs, withdraw_disturbed_jobs
from roofbeam_command.run_files import data_of, files_among, read_by, written_by
from roofbeam_command.status import DONE, entries_of, require_no_failure, states_of
from roofbeam_command.study import Run, Study
from roofbeam_command.units import printable, with_prefix


def require_inputs_spared(study: Study, names: list[str], folder: StudyFolder) -> None:
    """Each program guards its own inputs, but knows nothing of the other runs or of the folder."""
    launcher = study.launcher
    of_launcher = (getattr(launcher, key, None) for key in ("template", "platform", "hostfile"))
    inputs = [*filter(None, [study.file, *of_launcher]), *study.files_of(read_by)]
    inputs += [program.path for program in study.programs.values()]
    inputs += files_among(launcher.arguments, study.folder)
    require_spared([*inputs, *folder.own_files()], study.files_of(written_by))
    outputs = [folder.sweep, folder.lock, folder.running]
    if isinstance(launcher, Simulator) and not launcher.platform:
        outputs += [folder.path / "platform.xml", folder.path / "hosts"]
    for name in (name for name in dict.fromkeys([PROBE, *names]) if not folder.result(name).exists()):
        outputs += [folder.log(name), folder.draft(name), folder.end(name), folder.jobs / f"{name}.sh"]
    require_spared([*inputs, folder.machine, *folder.files_among_runs()], outputs)


def describe_study(study: Study, folder: StudyFolder) -> str:
    """What a sweep would do. Nothing is written."""
    launcher = study.launcher
    runs = {study.name_of(run): run for run in study.runs}
    require_inputs_spared(study, list(runs), folder)
    require_same_origin(study, list(runs), folder, may_launch=False)
    jobs = batch_runs.jobs_of(launcher, study, runs, folder) if isinstance(launcher, BatchLauncher) else {}
    parts = [f"The probe\n{jobs[PROBE][1]}"] if PROBE in jobs else []
    for name, run in runs.items():
        plan = study.planned(run)
        memory = (
            plan and f": modelled memory {with_prefix(plan['peak_memory_bytes'], 'B')} on the largest rank"
        )
        command = run.placed_by(launcher).command_line(
            run.ranks, run.threads, [*study.executable(run), *run.arguments()]
        )
        how = (
            "It has a record."
            if folder.result(name).exists()
            else jobs[name][1]
            if jobs
            else shlex.join(command)
        )
        parts.append(f"{run}{memory or ''}\n{how}")
    return printable("\n\n".join(part.rstrip() for part in parts))


def manifest_of(study: Study, names: list[str], folder: StudyFolder) -> Json:
    swept = swept_options((run.app, run.options) for run in study.runs)
    entries: list[Json] = [
        {
            "name": name,
            "command": str(run),
            "label": run.label,
            "series": run.series,
            "scaling": run.scaling,
            "ranks": run.ranks,
            "threads": run.threads,
            "swept": [option for option in swept[run.app] if is_number(run.options.get(option, ""))],
            "swept_texts": {
                option: value
                for option, value in run.options.items()
                if option in swept[run.app] and not is_number(value)
            },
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
        **({} if folder.datasheet.exists() else {"probe": probe}),
        "runs": entries,
    }


def history_of(study: Study, names: list[str], folder: StudyFolder) -> Json:
    """The fingerprints of what earlier records were made from, and then those of this study."""
    earlier = folder.manifest()
    now = {name: study.fingerprints_of(run, data_of) for name, run in zip(names, study.runs, strict=True)}
    kept = {name: each for name, each in earlier.get("inputs", {}).items() if name not in now}
    made_by = {
        name: {"program": run.app}
        | ({"version": study.versions[run.app]} if run.app in study.versions else {})
        for name, run in zip(names, study.runs, strict=True)
    }
    return {
        "made_by": earlier.get("made_by", {}) | made_by,
        "inputs": kept | {name: each for name, each in now.items() if each},
        "programs": earlier.get("programs", {}) | programs_of(study),
    }


def note_failure(manifest: Json, folder: StudyFolder, name: str, failure: str) -> None:
    for entry in entries_of(manifest):
        if entry["name"] == name:
            entry["failure"] = failure
    write_json(folder.sweep, manifest)


def sweep_by_batch(
    launcher: BatchLauncher,
    study: Study,
    runs: dict[str, Run],
    manifest: Json,
    folder: StudyFolder,
    wait: bool,
) -> None:
    """In rounds, of which the later ones make disturbed jobs again."""
    on_failure = partial(note_failure, manifest, folder)
    names = due = [PROBE, *runs]
    keep_best_of_jobs(folder, names)
    withdraw_disturbed_jobs(folder, names, launcher.retries)
    while due:
        for entry in entries_of(manifest):
            entry["job"] = batch_runs.job_name(folder, entry["name"])
        write_json(folder.sweep, manifest)
        jobs = batch_runs.jobs_of(launcher, study, runs, folder)
        batch_runs.submit_all(
            launcher, {name: jobs[name] for name in due if name in jobs}, folder, on_failure
        )
        if not wait:
            return
        batch_runs.wait_for_all(launcher, folder, on_failure)
        set_aside_refused(folder)
        keep_best_of_jobs(
            folder, names, [entry["name"] for entry in entries_of(manifest) if entry["failure"]]
        )
        due = withdraw_disturbed_jobs(folder, names, launcher.retries)


def sweep(study: Study, folder: StudyFolder, wait: bool = True) -> None:
    launcher = study.launcher
    names = [study.name_of(run) for run in study.runs]
    runs = dict(zip(names, study.runs, strict=True))
    for name, run in runs.items():
        if not folder.result(name).exists():
            study.planned(run)
    require_inputs_spared(study, names, folder)
    if isinstance(launcher, BatchLauncher):
        batch_runs.jobs_of(launcher, study, runs, folder)  # It finds a mistake in the template.
        if not shutil.which(SUBMIT[launcher.scheduler]):
            raise InputError(f"launcher.kind: '{SUBMIT[launcher.scheduler]}' was not found")
    elif not wait:
        raise InputError('--no-wait needs a batch system: launcher.kind = "slurm"')
    if folder.datasheet.exists() and isinstance(launcher, Simulator):
        raise InputError(f"a simulation probes its own machine, and cannot take '{folder.datasheet}'")
    for part in (folder.runs, folder.logs):
        part.mkdir(parents=True, exist_ok=True)

    with folder.locked() as running:
        adopt_datasheet(folder)
        require_same_origin(study, names, folder, may_launch=True)
        manifest = manifest_of(study, names, folder) | history_of(study, names, folder)
        for name in runs:
            if moved := folder.set_aside(name):
                print(printable(f"runs/{name}.json was not its run's record, and is now {moved}"), flush=True)
        write_json(folder.sweep, manifest)
        set_aside_outdated(folder, study.versions)
        set_aside_refused(folder)
        if isinstance(launcher, BatchLauncher):
            sweep_by_batch(launcher, study, runs, manifest, folder, wait)
        else:
            on_failure = partial(note_failure, manifest, folder)
            local_runs.run_all(launcher.for_folder(folder.path), study, runs, folder, running, on_failure)
        adopt_datasheet(folder)
    states = states_of(folder)
    done = sum(state.word == DONE for state in states)
    print(printable(f"{done} of {len(runs)} runs have a record in {folder.runs}"), flush=True)
    if not wait:
        print(printable(f"Follow the others with: roofbeam status {shlex.quote(str(folder.path))}"))
    require_no_failure(states, folder)
    if wait and done < len(runs):
        raise CommandError(f"{len(runs) - done} of {len(runs)} runs left no record; see '{folder.logs}'")
