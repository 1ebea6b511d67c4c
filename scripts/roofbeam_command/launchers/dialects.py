"""How each MPI launcher is told to place ranks."""

import re
import shutil
import subprocess
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from roofbeam_command.errors import InputError


@dataclass(frozen=True)
class Dialect:
    """Its options are formats of `ranks`, `threads`, `nodes` and `per_node`."""

    count: str
    bound: str = ""  # Gives each thread a core. Without it, ranks stay unbound.
    crowded: str = ""  # For more threads than cores.
    bound_variables: dict[str, str] = field(default_factory=dict)
    crowded_variables: dict[str, str] = field(default_factory=dict)
    export: str = ""  # Goes before the name of each variable that the ranks need.


# All that the MPI standard promises.
STANDARD = Dialect("-n {ranks}")
# Left alone, it binds one or two ranks to a core each, and all their threads share it.
OPEN_MPI = Dialect(
    "-np {ranks}",
    bound="--map-by ppr:{per_node}:node:PE={threads} --bind-to core",
    crowded="--oversubscribe --bind-to none --mca mpi_yield_when_idle 1",
    export="-x",
)
HYDRA = Dialect("-np {ranks}", bound="-ppn {per_node} -bind-to core:{threads}")
# It pins by variables alone, and within a batch job ignores -ppn unless it is told otherwise.
INTEL = Dialect(
    "-np {ranks}",
    bound="-ppn {per_node}",
    bound_variables={
        "I_MPI_PIN": "1",
        "I_MPI_PIN_DOMAIN": "omp",
        "I_MPI_PIN_CELL": "core",
        "I_MPI_JOB_RESPECT_PROCESS_PLACEMENT": "0",
    },
    crowded_variables={"I_MPI_PIN": "0"},
)
PALS = Dialect(
    "-n {ranks}", bound="--ppn {per_node} --depth {threads} --cpu-bind depth", crowded="--cpu-bind none"
)
APRUN = Dialect("-n {ranks}", bound="-N {per_node} -d {threads} -j 1 -cc depth", crowded="-cc none")
# In a job that was made to measure, it has the rest from the job.
SRUN_IN_OWN_JOB = Dialect("--ntasks={ranks} --cpus-per-task={threads}", bound="--cpu-bind=cores")
SRUN = replace(
    SRUN_IN_OWN_JOB, bound="--cpu-bind=cores --nodes={nodes} --threads-per-core=1", crowded="--overcommit"
)

BY_NAME = {"srun": SRUN, "aprun": APRUN}
BY_VERSION = {
    r"open-mpi|Open MPI|OpenRTE": OPEN_MPI,
    r"Intel\(R\) MPI": INTEL,
    r"HYDRA": HYDRA,
    r"^mpi(exec|run) version \d|\bPALS\b": PALS,
    r"^slurm": SRUN,
}


@cache
def dialect_of(command: str) -> Dialect:
    if not shutil.which(command):
        raise InputError(f"the launcher '{command}' was not found")
    if dialect := BY_NAME.get(Path(command).name):
        return dialect
    # Some answer on standard error, or with a failure.
    asked = subprocess.run([command, "--version"], input=b"", capture_output=True, check=False)
    version = (asked.stdout + b"\n" + asked.stderr).decode(errors="replace")
    return next(
        (each for sign, each in BY_VERSION.items() if re.search(sign, version, re.MULTILINE)), STANDARD
    )
