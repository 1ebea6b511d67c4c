"""Reads a batch system's queue, and its refusals."""

import getpass
import re
from collections.abc import Iterable
from dataclasses import dataclass

from roofbeam_command.errors import CommandError
from roofbeam_command.launchers import slurm
from roofbeam_command.programs import checked_output

# Slurm accepts such a job, and then never starts it. Limits on all of a user's jobs lift as others end.
HOPELESS = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|BadConstraints|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|(QOS|Assoc)Max\w+Per(Job|Node)|QOSMin|MaxMemPerLimit|DependencyNeverSatisfied"
)


@dataclass(frozen=True)
class Queued:
    """Only Slurm tells these."""

    state: str = ""
    reason: str = ""

    def is_hopeless(self) -> bool:
        return self.state == "PENDING" and bool(HOPELESS.match(self.reason))


Queue = dict[str, Queued]  # By name, each job that has not ended. Other words of the listing may be keys too.


def list_queue(scheduler: str, clusters: Iterable[str]) -> Queue:
    if scheduler == "slurm":
        command = ["squeue", "--noheader", "--all", f"--user={getpass.getuser()}", "--format=%j %T %r"]
        lines = (line.strip() for each in clusters for line in slurm.ask(each, *command).splitlines())
        rows = (line.split(maxsplit=2) for line in lines if line and not line.startswith("CLUSTER:"))
        return {name: Queued(*rest) for name, *rest in rows}
    try:
        listing = checked_output(["qstat", "-f"] if scheduler == "pbs" else ["bjobs", "-w"])
    except CommandError as error:
        # LSF takes an empty queue for a failure.
        if not re.search("No (unfinished )?job found", str(error)):
            raise
        listing = ""
    return dict.fromkeys(listing.split(), Queued())


def cancel(name: str, script: str) -> None:
    """Only for Slurm."""
    slurm.ask(slurm.clusters_in(script), "scancel", f"--user={getpass.getuser()}", f"--name={name}")


def is_moving(queue: Queue) -> bool:
    """Whether a place in it will come free."""
    return not all(job.is_hopeless() for job in queue.values())


def is_shared_limit(refusal: str) -> bool:
    """Other users' jobs count towards it."""
    return bool(re.search("GrpSubmit|PerAccount", refusal))


def names_submit_limit(refusal: str) -> bool:
    return bool(re.search(r"(Max|Grp)SubmitJob|Maximum number of jobs already in queue", refusal))


def may_be_submit_limit(refusal: str) -> bool:
    """One sentence serves Slurm for all its limits. The limit's name usually comes before it."""
    is_named = re.search(r"\b(QOS|Assoc)(Max|Min|Grp)|\bMax\w+Per", refusal)
    return not is_named and bool(re.search(r"job submit limit|would exceed .* limit", refusal))
