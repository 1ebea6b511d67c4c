"""Keeps a folder to one machine and one build, since a sweep reuses its records and a fit pools them."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json, read_json
from roofbeam_command.folder import StudyFolder
from roofbeam_command.launchers import slurm
from roofbeam_command.launchers.batch import BatchLauncher
from roofbeam_command.launchers.simgrid import Simulator
from roofbeam_command.local_runs import launch
from roofbeam_command.programs import ask_model, dry_run_record, installed_apps, installed_program
from roofbeam_command.records import BUILD
from roofbeam_command.run_files import fingerprint
from roofbeam_command.status import script_of
from roofbeam_command.study import Study

ONE_REPEAT = ["--repeat=1", "--warmup=0", "--counters=none"]
SECONDS_FOR_TINY_RUN = 60


def tiny_run(study: Study) -> list[str]:
    """Of an installed mini-app that takes any size, if there is one. Those on a grid set up fastest."""
    abouts = filter(None, (installed_program(app).about for app in installed_apps()))
    for about in sorted(abouts, key=lambda about: -about["grid_dimensions"]):
        with suppress(InputError):  # A simulation's build may lack it.
            if about["grows"]:
                return [study.launcher.program(about["app"]), f"--{about['grows']}=4", *ONE_REPEAT]
    return []


def environment_of_runs(study: Study, folder: StudyFolder) -> Json:
    """Only a launched program knows its CPU and its MPI. Empty if there is no such program to be had now."""
    if isinstance(study.launcher, BatchLauncher) or not (words := tiny_run(study)):
        return {}
    with tempfile.TemporaryDirectory(prefix=".roofbeam-", dir=folder.path) as scratch:
        # A prefix may be a profiler, which would write over what it had gathered.
        launcher = replace(study.launcher, prefix=(), timeout=SECONDS_FOR_TINY_RUN).for_folder(Path(scratch))
        record = Path(scratch) / "record.json"
        with Path(os.devnull).open("w") as unread:
            launch(launcher, 1, 1, [*words, f"--json={record}"], study.folder, unread, [])
        if not record.exists():
            return {}  # The runs will fail likewise, and their logs say why.
        environment: Json = read_json(record)["environment"]
    if study.launcher.prefix:
        del environment["mpi"]  # It may bring another.
    return environment


def programs_of(study: Study) -> dict[str, str]:
    """The fingerprints of the installed ones, which tell builds apart where the commit does not."""
    apps = (word for word, program in study.programs.items() if program.is_installed)
    return {app: fingerprint(Path(study.launcher.program(app))) for app in sorted(apps)}


def refusal(folder: StudyFolder, what: str, evidence: str) -> InputError:
    return InputError(f"'{folder.path}' holds a study of another {what} ({evidence}); use another folder")


def require_same_machine(study: Study, folder: StudyFolder, machine: Json, cpu: str | None) -> None:
    wanted = study.launcher.machine_name() if isinstance(study.launcher, Simulator) else None
    if (machine.get("kind") == "simulated") != bool(wanted) or (
        wanted and folder.manifest().get("simulated", wanted) != wanted
    ):
        raise refusal(folder, "machine", machine["cpu"])
    if study.launcher.uses_gpus and "gpu" not in machine:
        raise refusal(folder, "machine", "its machine file has no GPU")
    if not wanted and cpu not in (None, machine["cpu"]):
        raise refusal(folder, "machine", f"{machine['cpu']}, and the runs would be on {cpu}")


def require_same_cluster(now: str, names: list[str], folder: StudyFolder, files: Iterable[str]) -> None:
    """A record's job script says where it ran."""
    if not now and all(folder.result(name).exists() for name in names):
        return  # No cluster is asked for, and no run would go to this machine's.
    scripts = (script_of(folder, file.partition(".")[0]) for file in files)
    for earlier in {slurm.clusters_in(script) for script in scripts if script} - {now}:
        there, here = (name or slurm.own_cluster() for name in (earlier, now))
        if there != here:
            raise refusal(
                folder, "machine", f"its jobs ran on the cluster {there}, and not on the cluster {here}"
            )


def require_same_origin(study: Study, names: list[str], folder: StudyFolder, may_launch: bool) -> None:
    records = folder.records()
    has_machine = folder.machine.exists()
    if not records and not has_machine:
        return
    if isinstance(study.launcher, BatchLauncher) and study.launcher.scheduler == "slurm":
        require_same_cluster(study.launcher.clusters(), names, folder, records)
    # These dry runs, or else the model, also refuse a machine file with a mistake in it.
    arguments = [f"--machine={folder.machine}"] * has_machine
    programs = programs_of(study)
    builds = {app: dry_run_record(app, arguments)["environment"] for app in programs}
    any_build: Json = next(iter(builds.values()), {})
    launched = environment_of_runs(study, folder) if may_launch else {}
    machine = read_json(folder.machine) if has_machine else {}
    if machine and not builds:
        ask_model("machine", {"machine": folder.machine})
    if machine:
        require_same_machine(study, folder, machine, launched.get("cpu"))
    reused = {folder.result(name).name for name in names}
    earlier_programs = folder.manifest().get("programs", {})
    for file, record in records.items():
        app, made = record["app"], record["environment"]
        if file in reused and launched.get("cpu", made["cpu"]) != made["cpu"]:
            raise refusal(folder, "machine", f"{file} ran on {made['cpu']}, and not on {launched['cpu']}")
        if file not in reused and machine.get("cpu", made["cpu"]) != made["cpu"]:
            continue  # The fit leaves it out.
        if record["kind"] == "imported":
            if app in programs:
                raise InputError(f"'{folder.path}' holds imported times of {app}; use another folder")
            continue
        if made.get("program", f"roofbeam-{app}") != f"roofbeam-{app}" or app not in installed_apps():
            continue  # It names the user's build, whose changes rename its runs.
        # A simulation's programs are a build of their own.
        now = launched | ({} if isinstance(study.launcher, Simulator) else builds.get(app, any_build))
        for part in (*BUILD, "mpi"):
            if now.get(part, made[part]) != made[part]:
                raise refusal(folder, "build", f"{file} has the {part} {made[part]}, and not {now[part]}")
        is_vague = made["commit"] == "unknown" or made["commit"].endswith("-dirty")
        if is_vague and app in programs and earlier_programs.get(app, programs[app]) != programs[app]:
            raise refusal(folder, "build", f"roofbeam-{app} has changed since {file} was made")
