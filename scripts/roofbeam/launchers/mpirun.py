"""Starts a program on ranks and threads that each have a core of their own."""

import os
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Self

from roofbeam.errors import InputError
from roofbeam.programs import checked_output, program


def local_cores() -> int:
    """Physical cores that this process may use. Hardware threads of one core count once."""
    cores = set()
    for cpu in os.sched_getaffinity(0):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.add(siblings.read_text() if siblings.exists() else str(cpu))
    return len(cores)


@cache
def is_open_mpi(command: str) -> bool:
    """Otherwise it is taken for Hydra, the launcher of MPICH and its descendants."""
    try:
        return "open-mpi" in checked_output([command, "--version"])
    except FileNotFoundError as error:
        raise InputError(f"the launcher '{command}' was not found") from error


@dataclass(frozen=True)
class Launcher:
    command: str = field(default_factory=lambda: os.environ["ROOFBEAM_MPIRUN"])
    arguments: tuple[str, ...] = ()
    prefix: tuple[str, ...] = ()
    nodes: int = 1
    cores_per_node: int = field(default_factory=local_cores)
    ranks_per_node: int | None = None
    timeout: float = 3600

    def identity(self) -> list[object]:
        """What a run's times depend on."""
        return [self.prefix, self.arguments, *([self.ranks_per_node] if self.ranks_per_node else [])]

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

    def per_node(self, threads: int) -> int:
        return self.ranks_per_node or self.cores_per_node // threads

    def has_cores_for(self, ranks: int, threads: int) -> bool:
        return ranks <= self.nodes * self.per_node(threads)

    def command_line(self, ranks: int, threads: int, words: list[str]) -> list[str]:
        # Left alone, Open MPI binds one or two ranks to a core each, and all their threads share it.
        per_node = self.per_node(threads)
        if not self.has_cores_for(ranks, threads):
            open_mpi = ["--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]
            hydra = []
        else:
            open_mpi = ["--map-by", f"ppr:{per_node}:node:PE={threads}", "--bind-to", "core"]
            hydra = ["-ppn", str(per_node), "-bind-to", f"core:{threads}"]
        exported = [word for name in self.variables(ranks, threads) for word in ("-x", name)]
        placement = open_mpi + exported if is_open_mpi(self.command) else hydra
        return [self.command, "-np", str(ranks), *placement, *self.arguments, *self.prefix, *words]

    def variables(self, ranks: int, threads: int) -> dict[str, str]:
        if self.has_cores_for(ranks, threads):
            return {"OMP_NUM_THREADS": str(threads), "OMP_PLACES": "cores", "OMP_PROC_BIND": "close"}
        return {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "false", "OMP_WAIT_POLICY": "passive"}

    def environment(self, ranks: int, threads: int) -> dict[str, str]:
        # In a container, everyone is root.
        as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        return as_root | dict(os.environ) | self.variables(ranks, threads)

    def probe_arguments(self) -> list[str]:
        return []

    def for_probe(self) -> tuple[Self, int]:
        """With its ranks: one on each core of two nodes, where there are two."""
        return replace(self, ranks_per_node=None), self.cores_per_node * min(self.nodes, 2)
