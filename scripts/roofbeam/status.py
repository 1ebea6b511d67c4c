"""What has become of each run of a study, from its folder and the batch system's queue."""

import re
from collections import Counter
from dataclasses import dataclass

from roofbeam.errors import CommandError
from roofbeam.files import Json
from roofbeam.folder import PROBE, StudyFolder
from roofbeam.launchers.batch import list_queue
from roofbeam.programs import message_in
from roofbeam.units import aligned

DONE, RUNNING, QUEUED, FAILED, NOT_RUN = "done", "running", "queued", "failed", "not run yet"
TIMED_OUT = 124  # The exit status of timeout(1).
# Slurm accepts such a job, and then never starts it.
HOPELESS = (
    "PartitionTimeLimit",
    "PartitionNodeLimit",
    "PartitionConfig",
    "BadConstraints",
    "InvalidAccount",
    "InvalidQOS",
)
SLURM_ENDINGS = {
    "DUE TO TIME LIMIT": "Slurm ended it at its time limit",
    "DUE TO NODE FAILURE": "a node failed",
    "DUE TO PREEMPTION": "it was preempted",
    "oom-kill": "it ran out of memory",
    "oom_kill": "it ran out of memory",
    "CANCELLED AT": "it was cancelled",
}


@dataclass(frozen=True)
class State:
    name: str
    label: str
    command: str
    word: str
    reason: str = ""


def why_it_failed(log: str, status: int | None, timeout: float) -> str:
    if status == TIMED_OUT:
        return f"it was stopped after {timeout:g} s, the launcher's timeout"
    if reason := message_in(log) or next((why for words, why in SLURM_ENDINGS.items() if words in log), None):
        return reason
    if status is None:
        return "its job left the queue without a result: it was cancelled, or its node was lost"
    last = next(
        (line.strip()[:200] for line in reversed(log.splitlines()) if re.search(r"[a-zA-Z]", line)), ""
    )
    return f"it ended with status {status} and no verified record" + (f": {last}" if last else "")


def queue_of(folder: StudyFolder) -> str | None:
    scheduler = folder.manifest().get("scheduler")
    return list_queue(scheduler) if scheduler else None


def state_of_job(folder: StudyFolder, entry: Json, timeout: float, queue: str | None) -> tuple[str, str]:
    name = entry["name"]
    if queue and (at := queue.find(entry["job"])) >= 0:
        _, state, reason, *_ = [*queue[at:].partition("\n")[0].split(maxsplit=2), "", ""]
        if reason in HOPELESS:
            return FAILED, f"it is queued as {entry['job']}, but cannot start: {reason}"
        if state == "PENDING":
            return QUEUED, "" if reason == "None" else reason
        return RUNNING if state in ("RUNNING", "COMPLETING") else QUEUED, ""
    if not folder.log(name).exists():
        return NOT_RUN, ""
    end = folder.end(name).read_text().strip() if folder.end(name).exists() else ""
    if queue is None and not end:
        return QUEUED, "submitted, and not ended"
    return FAILED, why_it_failed(
        folder.log(name).read_text(errors="replace"), int(end) if end else None, timeout
    )


def states_of(folder: StudyFolder, queue: str | None = None) -> list[State]:
    """The queue is read first: a job that it lacks has then written all that it will."""
    manifest = folder.manifest()
    current = folder.current_run()
    entries = [*([manifest["probe"]] if "probe" in manifest else []), *manifest["runs"]]
    states = {}
    for entry in entries:
        name, reason = entry["name"], ""
        if folder.result(name).exists():
            word = DONE
        elif entry["failure"]:
            word, reason = FAILED, entry["failure"]
        elif "job" in entry:
            word, reason = state_of_job(folder, entry, manifest["timeout"], queue)
        else:
            word = NOT_RUN if current is None else RUNNING if current == name else QUEUED
        states[name] = State(name, entry.get("label", ""), entry["command"], word, reason)
    return [state for state in states.values() if state.name != PROBE or state.word != DONE]


def totals(states: list[State]) -> str:
    return ", ".join(f"{count} {word}" for word, count in Counter(state.word for state in states).items())


def listing(states: list[State]) -> str:
    rows = [[state.word, f"{state.label} {state.command}".strip(), state.reason] for state in states]
    return f"{aligned(rows)}\n{totals(states)}"


def require_no_failure(states: list[State], folder: StudyFolder) -> None:
    failed = [state.name for state in states if state.word == FAILED]
    runs = sum(state.name != PROBE for state in states)
    parts = ["the probe"] * (PROBE in failed)
    if failed_runs := len(failed) - len(parts):
        parts.append(f"{failed_runs} of {runs} runs")
    if failed:
        raise CommandError(f"{' and '.join(parts)} failed; their logs are in '{folder.logs}'")
