"""What a job script and the user's variables ask of Slurm, and what a site's Slurm has."""

import os
import re
import socket
from collections.abc import Iterable
from functools import cache

from roofbeam_command.errors import CommandError, InputError
from roofbeam_command.launchers.patience import patiently
from roofbeam_command.programs import checked_output

SPELLINGS = {
    "A": "account",
    "C": "constraint",
    "M": "clusters",
    "cluster": "clusters",
    "p": "partition",
    "q": "qos",
    "t": "time",
}
# The variables of sbatch that are not named after their option.
VARIABLES = {"time": "SBATCH_TIMELIMIT", "mem": "SBATCH_MEM_PER_NODE"}
# These would hide a job or its log, multiply it, wait for it, or change its layout or its cluster.
MEDDLING = re.compile(
    r"SBATCH_(JOB_NAME|ERROR|OPEN_MODE|ARRAY_INX|WAIT|HINT|DISTRIBUTION|OVERCOMMIT|CLUSTERS)$"
    r"|SLURM_CLUSTERS$|SQUEUE_|SINFO_"
)
# Within another job, all but the settings of the user and the site would be taken for requests.
OF_ANOTHER_JOB = re.compile(
    r"SLURM_(?!CONF|JWT|MPI_TYPE|PMIX_DIRECT|ACCOUNT|QOS|RESERVATION|NETWORK|OVERLAP)"
    r"|PMIX_(?!MCA_)|PMI_(?!NO_|MMAP_)"
)


def options_in(script: str) -> dict[str, str]:
    """Those of its #SBATCH lines, by their long names."""
    options = {}
    for line in re.findall(r"^#SBATCH\b([^#\n]*)", script, re.MULTILINE):
        for long, short, value in re.findall(r"\s(?:--([\w-]+)=?|-(\w))(?:\s*([^-\s]\S*))?", line):
            options[SPELLINGS.get(long or short, long or short)] = value.strip("\"'")
    return options


def clusters_in(script: str) -> str:
    """Empty for the cluster of this machine."""
    return options_in(script).get("clusters", "")


def default_clusters() -> str:
    return os.environ.get("SLURM_CLUSTERS") or os.environ.get("SBATCH_CLUSTERS", "")


def environment(script: str = "") -> dict[str, str]:
    """For Slurm's commands. A variable of sbatch would override the script's own word."""
    stated = {VARIABLES.get(name, f"SBATCH_{name.upper().replace('-', '_')}") for name in options_in(script)}
    return {
        name: value
        for name, value in os.environ.items()
        if not (name in stated or MEDDLING.match(name) or OF_ANOTHER_JOB.match(name))
    }


def ask(clusters: str, *command: str) -> str:
    return checked_output([*command, *[f"--clusters={clusters}"] * bool(clusters)], None, environment())


def show(clusters: str, subject: str) -> str:
    """Empty where scontrol is missing, or will not say. It takes only one cluster."""
    try:
        return patiently(lambda: ask(clusters.partition(",")[0], "scontrol", "show", subject))
    except (CommandError, OSError):
        return ""


def own_cluster() -> str:
    """Where jobs go that name none."""
    found = re.search(r"^ClusterName *= *(\S+)", show("", "config"), re.MULTILINE)
    return found[1] if found else "of this machine"


@cache
def offers_pmix(srun: str) -> bool:
    return "pmix" in checked_output(["/bin/sh", "-c", '"$0" --mpi=list 2>&1 || true', srun])


@cache
def srun_binds_ranks(clusters: str) -> bool:
    """task/cgroup alone only fences in all the ranks of a node together."""
    plugins = re.search(r"^TaskPlugin *=(.*)", show(clusters, "config"), re.MULTILINE)
    return not plugins or "affinity" in plugins[1]


def numbers_in(ranges: str) -> Iterable[int]:
    for first, last in re.findall(r"(\d+)(?:-(\d+))?", ranges):
        yield from range(int(first), int(last or first) + 1)


def reserved_cores(clusters: str) -> dict[str, int]:
    """Those that each node keeps for its system."""
    reserved = {}
    for text in re.split(r"(?=\bNodeName=)", show(clusters, "node"))[1:]:
        node = dict(re.findall(r"(\w+)=(\S*)", text))
        listed = {
            cpu // int(node.get("ThreadsPerCore", 1)) for cpu in numbers_in(node.get("CPUSpecList", ""))
        }
        reserved[node["NodeName"]] = int(node.get("CoreSpecCount", 0)) or len(listed)
    return reserved


def partition_size(clusters: str, partition: str | None, cores_here: int) -> dict[str, int]:
    """The nodes of a partition, and the cores that a job can have on its smallest."""
    command = ["sinfo", "--noheader", "--all", "--Node", "--format=%P %N %o %X %Y"]
    rows = [
        row
        for row in map(str.split, patiently(lambda: ask(clusters, *command)).splitlines())
        if len(row) == 5
        and (row[0].rstrip("*") in partition.split(",") if partition else row[0].endswith("*"))
    ]
    if not rows:
        wanted = f"partition {partition}" if partition else "default partition"
        raise InputError(f"launcher.partition: Slurm has no {wanted}")
    reserved = reserved_cores(clusters)
    cores = [int(sockets) * int(each) - reserved.get(node, 0) for _, node, _, sockets, each in rows]
    # Where a node is this machine, it may have been declared larger than it is.
    if any(row[2] in ("127.0.0.1", "localhost", socket.gethostname()) for row in rows):
        cores.append(cores_here)
    return {"nodes": len({row[1] for row in rows}), "cores_per_node": min(cores)}
