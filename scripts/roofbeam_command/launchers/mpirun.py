"""Starts a program on ranks and threads that each have a core of their own."""

import math
import os
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from roofbeam_command.launchers import slurm
from roofbeam_command.launchers.dialects import OPEN_MPI, SRUN, SRUN_IN_OWN_JOB, Dialect, dialect_of
from roofbeam_command.programs import program


def local_cores() -> int:
    """Physical cores that this process may use. Hardware threads of one core count once."""
    cores = set()
    for cpu in os.sched_getaffinity(0):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.add(siblings.read_text() if siblings.exists() else str(cpu))
    return len(cores)


def is_open_mpi(command: str) -> bool:
    return dialect_of(command) is OPEN_MPI


@dataclass(frozen=True)
class Launcher:
    command: str = field(default_factory=lambda: os.environ["ROOFBEAM_MPIRUN"])
    arguments: tuple[str, ...] = ()
    prefix: tuple[str, ...] = ()
    nodes: int = 1
    cores_per_node: int = field(default_factory=local_cores)
    ranks_per_node: int | None = None
    gpus_per_node: int | None = None
    uses_gpus: bool = False  # The run at hand does, or for the probe any run.
    timeout: float = 3600
    placement: bool = True
    retries: int = 2  # Of a disturbed run.
    record: Path | None = None  # Where a program that takes no --json is to write.

    def identity(self) -> list[object]:
        """What a run's times depend on."""
        per_node = [self.ranks_per_node] if self.ranks_per_node else []
        return [self.prefix, self.arguments, *per_node, *([] if self.placement else ["no placement"])]

    def objection_to(self, ranks: int, threads: int) -> str | None:
        if (self.ranks_per_node or 0) * threads > self.cores_per_node:
            return (
                f"launcher.ranks_per_node = {self.ranks_per_node} with {threads} threads needs more than "
                f"a node's {self.cores_per_node} cores"
            )
        return None

    def for_folder(self, folder: Path) -> Self:
        """Ready to run a study into this folder."""
        return self

    def standard_input(self) -> Path:
        return Path(os.devnull)

    def program(self, name: str) -> str:
        return program(name)

    def room_on_a_node(self, threads: int) -> int:
        room = self.cores_per_node // threads
        return self.ranks_per_node or min(room, self.gpus_asked_for() or room)

    def gpus_asked_for(self) -> int:
        """On each node."""
        return (self.gpus_per_node or 0) if self.uses_gpus else 0

    def has_cores_for(self, ranks: int, threads: int) -> bool:
        return ranks <= self.nodes * self.room_on_a_node(threads)

    def spread(self, ranks: int, threads: int) -> tuple[int, int]:
        """The fewest nodes, and the ranks on each but the last: as evenly as Slurm deals them."""
        if not self.has_cores_for(ranks, threads):
            return 1, ranks
        nodes = math.ceil(ranks / self.room_on_a_node(threads))
        return nodes, min(ranks, self.ranks_per_node or math.ceil(ranks / nodes))

    def starter(self) -> str:
        return self.command

    def dialect(self) -> Dialect:
        return dialect_of(self.command)

    def uses_srun(self) -> bool:
        return self.dialect() in (SRUN, SRUN_IN_OWN_JOB)

    def clusters(self) -> str:
        return slurm.default_clusters()

    def wire_up(self) -> list[str]:
        """How the ranks that srun starts find each other, unless `arguments` says."""
        if not self.uses_srun() or any(word.startswith("--mpi") for word in self.arguments):
            return []
        if chosen := os.environ.get("SLURM_MPI_TYPE"):
            return [f"--mpi={chosen}"]
        return ["--mpi=pmix"] if slurm.offers_pmix(self.starter()) and self.runs_open_mpi() else []

    def runs_open_mpi(self) -> bool:
        if not shutil.which(self.command) or dialect_of(self.command) is SRUN:
            # srun starts any MPI's programs. Those of Open MPI name that library's MPI_COMM_WORLD.
            return b"ompi_mpi_comm_world" in Path(self.program("probe")).read_bytes()
        return is_open_mpi(self.command)

    def command_line(self, ranks: int, threads: int, words: list[str]) -> list[str]:
        dialect = self.dialect()
        nodes, per_node = self.spread(ranks, threads)
        placement = dialect.bound if self.has_cores_for(ranks, threads) else dialect.crowded
        formats = f"{dialect.count} {placement if self.placement else ''}"
        options = formats.format(ranks=ranks, threads=threads, nodes=nodes, per_node=per_node).split()
        if dialect.export:
            options += [word for name in self.exports(ranks, threads) for word in (dialect.export, name)]
        return [self.starter(), *options, *self.wire_up(), *self.arguments, *self.prefix, *words]

    def variables(self, ranks: int, threads: int) -> dict[str, str]:
        dialect, count = self.dialect(), {"OMP_NUM_THREADS": str(threads)}
        if not self.placement:
            return count
        if not self.has_cores_for(ranks, threads):
            unbound = {"OMP_PROC_BIND": "false", "OMP_WAIT_POLICY": "passive"}
            return count | unbound | dialect.crowded_variables
        if not dialect.bound or (self.uses_srun() and not slurm.srun_binds_ranks(self.clusters())):
            # OpenMP would bind the first thread of every rank to the same core.
            return count
        return count | {"OMP_PLACES": "cores", "OMP_PROC_BIND": "close"} | dialect.bound_variables

    def exports(self, ranks: int, threads: int) -> dict[str, str]:
        """All that the ranks must find in their environment, on whatever host."""
        of_study = {"ROOFBEAM_JSON": str(self.record), "ROOFBEAM_STUDY": "1"} if self.record else {}
        return self.variables(ranks, threads) | of_study

    def environment(self, ranks: int, threads: int) -> dict[str, str]:
        # In a container, everyone is root.
        as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        return as_root | dict(os.environ) | self.exports(ranks, threads)

    def probe_arguments(self) -> list[str]:
        return []

    def probe_words(self, ranks: int) -> list[str]:
        """Told its ranks, the probe refuses a launcher that starts each of them alone."""
        return [
            self.program("probe"),
            f"--ranks={ranks}",
            *["--device=cuda"] * self.uses_gpus,
            *self.probe_arguments(),
        ]

    def for_probe(self) -> tuple[Self, int]:
        """With its ranks: one on each core of two nodes, where there are two."""
        return replace(self, ranks_per_node=self.cores_per_node), self.cores_per_node * min(self.nodes, 2)
