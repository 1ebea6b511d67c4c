"""Writes and submits job scripts."""

import math
import os
import re
import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from roofbeam_command.errors import InputError
from roofbeam_command.launchers import slurm
from roofbeam_command.launchers.dialects import SRUN, SRUN_IN_OWN_JOB, Dialect
from roofbeam_command.launchers.mpirun import Launcher, local_cores
from roofbeam_command.programs import checked_output
from roofbeam_command.records import NO_RECORD
from roofbeam_command.settings import MOST_RANKS

SUBMIT = {"slurm": "sbatch", "pbs": "qsub", "lsf": "bsub"}
MINUTES_TO_START = 2


@dataclass(frozen=True)
class Job:
    name: str  # In the queue.
    label: str
    ranks: int
    threads: int
    words: list[str]  # The program and its arguments, which make it write `draft`.
    folder: Path
    draft: Path
    result: Path
    log: Path
    end: Path  # Gets its exit status.


@dataclass(frozen=True)
class BatchLauncher(Launcher):
    nodes: int = MOST_RANKS
    partition: str | None = None
    account: str | None = None
    time_limit: int = 0  # Minutes.
    modules: tuple[str, ...] = ()
    launcher: str = "mpirun"
    exclusive: bool = True
    directives: tuple[str, ...] = ()
    scheduler: str = "slurm"
    template: Path = field(default=Path(__file__).with_name("slurm.sh"))

    def identity(self) -> list[object]:
        return [
            *super().identity(),
            self.partition,
            self.modules,
            self.launcher,
            self.exclusive,
            self.directives,
        ]

    def objection_to(self, ranks: int, threads: int) -> str | None:
        if self.uses_gpus and not self.gpus_per_node:
            return "device = cuda needs launcher.gpus_per_node, so that its jobs can ask for GPUs"
        if self.nodes > 1 and not self.has_cores_for(ranks, threads):
            room = f"{self.nodes} nodes of {self.cores_per_node} cores"
            room += f" and {self.gpus_per_node} GPUs" * self.uses_gpus
            return f"{ranks} ranks of {threads} threads do not fit on {room}"
        return super().objection_to(ranks, threads)

    def starter(self) -> str:
        return "srun" if self.launcher == "srun" else self.command

    def dialect(self) -> Dialect:
        dialect = SRUN if self.launcher == "srun" else super().dialect()
        return SRUN_IN_OWN_JOB if dialect is SRUN else dialect

    def options(self) -> dict[str, str]:
        """What the template and the study ask of sbatch, for every job."""
        fixed = [line for line in self.template_text().splitlines() if "{{" not in line]
        return slurm.options_in("\n".join([*fixed, *(f"#SBATCH {each}" for each in self.directives)]))

    def clusters(self) -> str:
        return self.options().get("clusters") or super().clusters()

    def template_text(self) -> str:
        try:
            return self.template.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"launcher.template: {error}") from error

    def body(self, job: Job) -> str:
        quote = shlex.quote
        variables = self.exports(job.ranks, job.threads)
        if os.geteuid() == 0:
            variables |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        if self.scheduler == "slurm":
            # After sbatch --export=NONE, srun would otherwise keep these from the ranks.
            variables["SLURM_EXPORT_ENV"] = "ALL"
        command = self.command_line(job.ranks, job.threads, job.words)
        launch = shlex.join(command[: -len(job.words)])
        complaint = f"roofbeam-job: {NO_RECORD}"
        lines = [
            "set -e",
            *([f"label={quote(job.label)}"] if job.label else []),
            f"end={quote(str(job.end))}",
            """trap 'echo $? >"$end"' EXIT""",
            f"exec >>{quote(str(job.log))} 2>&1",
            *([f"module load {shlex.join(self.modules)}"] if self.modules else []),
            f"cd {quote(str(job.folder))}",
            "export " + " ".join(f"{name}={quote(value)}" for name, value in variables.items()),
            "",
            f"timeout --foreground --kill-after=10 {self.timeout:g} \\",
            " \\\n    ".join([f"  {launch}", *map(quote, job.words)]),
            *[f"[ -e {quote(str(job.draft))} ] || {{ echo {quote(complaint)}; exit 1; }}"]
            * bool(self.record),
            "# Only a verified result reaches its place.",
            f"mv {quote(str(job.draft))} {quote(str(job.result))}",
        ]
        return "\n".join(lines)

    def gpus_in_script(self, ranks_per_node: int) -> int:
        """Zero where the study's own directives ask for them, since Slurm refuses two such requests."""
        if any(re.search(r"--gpus|--gres[= ]+\S*gpu|^-G", each) for each in self.directives):
            return 0
        return min(ranks_per_node, self.gpus_asked_for())

    def script(self, job: Job) -> str:
        import jinja2.sandbox

        nodes, per_node = self.spread(job.ranks, job.threads)
        environment = jinja2.sandbox.SandboxedEnvironment(
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
            comment_start_string="{##",
        )
        body = self.body(job)
        try:
            script = environment.from_string(self.template_text()).render(
                name=job.name,
                nodes=nodes,
                ranks=job.ranks,
                # Slurm deals out a remainder in its own way, so each node gets room for the most.
                tasks=job.ranks if self.uses_srun() else nodes * per_node,
                ranks_per_node=per_node,
                threads=job.threads,
                gpus_per_node=self.gpus_in_script(per_node),
                minutes=self.time_limit,
                time_limit=f"{self.time_limit // 60:02}:{self.time_limit % 60:02}:00",
                partition=self.partition,
                account=self.account,
                exclusive=self.exclusive,
                directives=self.directives,
                modules=self.modules,
                body=body,
            )
        except jinja2.TemplateError as error:
            raise InputError(f"launcher.template: {error}") from error
        if body not in script or job.name not in script.replace(body, ""):
            raise InputError("launcher.template must give the job its {{ name }}, and hold {{ body }}")
        if self.scheduler == "slurm" and not slurm.clusters_in(script) and (clusters := self.clusters()):
            # The script is all that tells a later command, in any shell, where the job is.
            return script.replace("\n", f"\n#SBATCH --clusters={shlex.quote(clusters)}\n", 1)
        return script

    def submit(self, script: str, log: Path) -> None:
        command = [SUBMIT[self.scheduler]]
        if self.scheduler == "slurm":
            # Slurm's own messages go to the log too. It expands % in a name, unless that holds a backslash.
            name = str(log)
            command.append(
                "--output=" + (name.replace("\\", "\\\\") if "\\" in name else name.replace("%", "%%"))
            )
        checked_output(command, log.parent, slurm.environment(script), script)


def batch_launcher(**settings: Any) -> BatchLauncher:
    scheduler = settings.get("scheduler", "slurm")
    if scheduler != "slurm" and not {"template", "cores_per_node"} <= settings.keys():
        raise InputError(
            f"launcher.scheduler = {scheduler} needs launcher.template and launcher.cores_per_node"
        )
    settings.setdefault("timeout", 60 * settings.get("time_limit", 60))
    settings.setdefault("time_limit", math.ceil(settings["timeout"] / 60) + MINUTES_TO_START)
    launcher = BatchLauncher(**settings)
    if scheduler != "slurm" or {"nodes", "cores_per_node"} <= settings.keys() or not shutil.which("sinfo"):
        return launcher
    partition = (
        launcher.options().get("partition") or launcher.partition or os.environ.get("SBATCH_PARTITION")
    )
    settings = slurm.partition_size(launcher.clusters(), partition, local_cores()) | settings
    return BatchLauncher(**settings)
