"""Starts a program on ranks and threads that each have a core of their own."""

import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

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
    timeout: float = 3600

    def has_cores_for(self, ranks: int, threads: int) -> bool:
        return ranks <= self.nodes * (self.cores_per_node // threads)

    def command_line(self, ranks: int, threads: int, words: list[str]) -> list[str]:
        # Left alone, Open MPI binds one or two ranks to a core each, and all their threads share it.
        per_node = self.cores_per_node // threads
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

    def probe(self, output: Path, folder: Path | None = None) -> str:
        """Measures the machine into `output`, and returns a summary."""
        ranks = self.cores_per_node * min(self.nodes, 2)
        words = [program("probe"), f"--output={output.absolute()}"]
        return checked_output(self.command_line(ranks, 1, words), folder, self.environment(ranks, 1))
