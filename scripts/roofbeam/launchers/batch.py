"""Writes job scripts, and talks to the batch system."""

import getpass
import math
import os
import re
import shlex
import shutil
import socket
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from roofbeam.errors import CommandError, InputError
from roofbeam.launchers.mpirun import Launcher, is_open_mpi, local_cores
from roofbeam.programs import checked_output
from roofbeam.settings import MOST_RANKS

SUBMIT = {"slurm": "sbatch", "pbs": "qsub", "lsf": "bsub"}
MINUTES_TO_START = 2


def list_queue(scheduler: str) -> str:
    """Text that holds the name of each job that has not ended; for Slurm, with its state and reason."""
    commands = {
        "slurm": ["squeue", "--noheader", "--all", f"--user={getpass.getuser()}", "--format=%j %T %r"],
        "pbs": ["qstat", "-f"],
        "lsf": ["bjobs", "-w"],
    }
    return checked_output(commands[scheduler])


@cache
def srun_has_pmix() -> bool:
    return bool(shutil.which("srun")) and "pmix" in checked_output(["sh", "-c", "srun --mpi=list 2>&1"])


@cache
def srun_binds_ranks() -> bool:
    settings = checked_output(["scontrol", "show", "config"]) if shutil.which("scontrol") else ""
    return not re.search(r"^TaskPlugin\s*= *(task/none|\(null\))", settings, re.MULTILINE)


def slurm_nodes(partition: str | None) -> dict[str, int]:
    """The nodes of a partition, and the cores of its smallest."""
    listing = checked_output(["sinfo", "--noheader", "--all", "--Node", "--format=%P %N %o %X %Y"])
    rows = [
        row
        for row in map(str.split, listing.splitlines())
        if (row[0].rstrip("*") in partition.split(",") if partition else row[0].endswith("*"))
    ]
    if not rows:
        wanted = f"partition {partition}" if partition else "default partition"
        raise InputError(f"launcher.partition: Slurm has no {wanted}")
    # Where the node is this machine, it may have been declared larger than it is.
    here = ("127.0.0.1", "localhost", socket.gethostname())
    cores = (min(int(row[3]) * int(row[4]), local_cores() if row[2] in here else MOST_RANKS) for row in rows)
    return {"nodes": len({row[1] for row in rows}), "cores_per_node": min(cores)}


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
        if self.nodes > 1 and not self.has_cores_for(ranks, threads):
            room = f"{self.nodes} nodes of {self.cores_per_node} cores"
            return f"{ranks} ranks of {threads} threads do not fit on {room}"
        return super().objection_to(ranks, threads)

    def command_line(self, ranks: int, threads: int, words: list[str]) -> list[str]:
        if self.launcher == "mpirun":
            return super().command_line(ranks, threads, words)
        bound = ["--cpu-bind=cores"] if self.has_cores_for(ranks, threads) else []
        is_chosen = any(word.startswith("--mpi") for word in self.arguments)
        needs_pmix = not is_chosen and srun_has_pmix() and is_open_mpi(self.command)
        placement = [f"--ntasks={ranks}", f"--cpus-per-task={threads}", *bound, *["--mpi=pmix"] * needs_pmix]
        return ["srun", *placement, *self.arguments, *self.prefix, *words]

    def variables(self, ranks: int, threads: int) -> dict[str, str]:
        if self.launcher == "srun" and not srun_binds_ranks():
            # OpenMP would bind the first thread of every rank to the same core.
            return {"OMP_NUM_THREADS": str(threads)}
        return super().variables(ranks, threads)

    def body(self, job: Job) -> str:
        quote = shlex.quote
        variables = self.variables(job.ranks, job.threads)
        if os.geteuid() == 0:
            variables |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        command = self.command_line(job.ranks, job.threads, job.words)
        launch = shlex.join(command[: -len(job.words)])
        lines = [
            "set -e",
            *([f"label={quote(job.label)}"] if job.label else []),
            f"end={quote(str(job.end))}",
            """trap 'echo $? >"$end"' EXIT""",
            f"exec >>{quote(str(job.log))} 2>&1",
            *([f"module load {shlex.join(self.modules)}"] if self.modules else []),
            f"cd {quote(str(job.folder))}",
            "export " + " ".join(f"{name}={value}" for name, value in variables.items()),
            "",
            f"timeout --foreground --kill-after=10 {self.timeout:g} \\",
            " \\\n    ".join([f"  {launch}", *map(quote, job.words)]),
            "# Only a verified result reaches its place.",
            f"mv {quote(str(job.draft))} {quote(str(job.result))}",
        ]
        return "\n".join(lines)

    def script(self, job: Job) -> str:
        import jinja2.sandbox

        per_node = (
            min(job.ranks, self.per_node(job.threads))
            if self.has_cores_for(job.ranks, job.threads)
            else job.ranks
        )
        environment = jinja2.sandbox.SandboxedEnvironment(
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
            comment_start_string="{##",
        )
        body = self.body(job)
        try:
            script = environment.from_string(self.template.read_text(encoding="utf-8-sig")).render(
                name=job.name,
                nodes=math.ceil(job.ranks / per_node),
                ranks=job.ranks,
                ranks_per_node=per_node,
                threads=job.threads,
                minutes=self.time_limit,
                time_limit=f"{self.time_limit // 60:02}:{self.time_limit % 60:02}:00",
                partition=self.partition,
                account=self.account,
                exclusive=self.exclusive,
                directives=self.directives,
                modules=self.modules,
                body=body,
            )
        except (jinja2.TemplateError, UnicodeDecodeError) as error:
            raise InputError(f"launcher.template: {error}") from error
        if body not in script or job.name not in script.replace(body, ""):
            raise InputError("launcher.template must give the job its {{ name }}, and hold {{ body }}")
        return script

    def submit(self, job: Job, script: str) -> str | None:
        """Returns why it was refused, if it was."""
        command = [SUBMIT[self.scheduler]]
        if self.scheduler == "slurm":
            # Slurm's own messages go to the log too. It expands % in a name, unless that holds a backslash.
            log = str(job.log)
            command.append(
                "--output=" + (log.replace("\\", "\\\\") if "\\" in log else log.replace("%", "%%"))
            )
        # Within another job, these would be taken for requests.
        environment = {
            name: value for name, value in os.environ.items() if not re.match("SLURM_(?!CONF)|PMIX?_", name)
        }
        try:
            checked_output(command, job.log.parent, environment, script)
        except CommandError as error:
            return " ".join(str(error).split())
        return None


def batch_launcher(**settings: Any) -> BatchLauncher:
    scheduler = settings.get("scheduler", "slurm")
    if scheduler != "slurm" and not {"template", "cores_per_node"} <= settings.keys():
        raise InputError(
            f"launcher.scheduler = {scheduler} needs launcher.template and launcher.cores_per_node"
        )
    if scheduler == "slurm" and not {"nodes", "cores_per_node"} <= settings.keys() and shutil.which("sinfo"):
        settings = slurm_nodes(settings.get("partition")) | settings
    settings.setdefault("timeout", 60 * settings.get("time_limit", 60))
    settings.setdefault("time_limit", math.ceil(settings["timeout"] / 60) + MINUTES_TO_START)
    return BatchLauncher(**settings)
