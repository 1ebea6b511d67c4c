"""Reads a study's [launcher]."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from roofbeam_command.errors import InputError
from roofbeam_command.launchers.batch import batch_launcher
from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.launchers.simgrid import NETWORKS, Simulator
from roofbeam_command.settings import (
    choice,
    count,
    flag,
    line,
    listed,
    option_text,
    plain_name,
    positive,
    table,
    words,
)

Reader = Callable[[Any, str], Any]
MOST_RETRIES = 10


def minutes(value: Any, place: str) -> int:
    """As Slurm takes it: minutes, M:S, H:M:S, D-H, D-H:M or D-H:M:S."""
    found = re.fullmatch(r"(?:(\d{1,4})-)?(\d{1,6}(?::\d{1,2}){0,2})", option_text(value, place).strip())
    if not found or not re.search("[1-9]", found[0]):
        raise InputError(f'{place} must be minutes, or a time such as "01:30:00", not {value!r}')
    parts = [int(part) for part in found[2].split(":")]
    units = [3600, 60, 1] if found[1] or len(parts) == 3 else [60, 1]
    seconds = 86400 * int(found[1] or 0) + sum(part * unit for part, unit in zip(parts, units, strict=False))
    return -(-seconds // 60)


def retries(value: Any, place: str) -> int:
    if type(value) is not int or not 0 <= value <= MOST_RETRIES:
        raise InputError(f"{place} must be a whole number from 0 to {MOST_RETRIES}, not {value!r}")
    return value


def one_of(*names: str) -> Reader:
    return lambda value, place: choice(value, place, names)


def parse_launcher(value: Any, folder: Path) -> Launcher:
    def file(value: Any, place: str) -> Path:
        path = folder / option_text(value, place)
        if not path.exists():
            raise InputError(f"{place}: '{path}' does not exist")
        return path

    shared: dict[str, Reader] = {
        "command": option_text,
        "arguments": words,
        "prefix": words,
        "nodes": count,
        "cores_per_node": count,
        "ranks_per_node": count,
        "gpus_per_node": count,
        "timeout": count,
        "retries": retries,
    }
    own: dict[str, dict[str, Reader]] = {
        "mpirun": {"placement": flag},
        "slurm": {
            "placement": flag,
            "partition": plain_name,
            "account": plain_name,
            "time_limit": minutes,
            "modules": words,
            "launcher": one_of("mpirun", "srun"),
            "exclusive": flag,
            "directives": lambda value, place: tuple(line(item, place) for item in listed(value, place)),
            "scheduler": one_of("slurm", "pbs", "lsf"),
            "template": file,
        },
        "simgrid": {
            "network": one_of(*NETWORKS),
            "bandwidth": positive,
            "latency": positive,
            "platform": file,
            "hostfile": file,
            "computation": one_of("none", "modelled"),
            "core_flops": positive,
            "core_bandwidth": positive,
            "programs": file,
        },
    }
    kind = choice(table(value, "[launcher]").get("kind", "mpirun"), "launcher.kind", own)
    readers = shared | own[kind]
    entries = table(value, f"[launcher] of kind {kind}", ["kind", *readers])
    settings = {key: readers[key](item, f"launcher.{key}") for key, item in entries.items() if key != "kind"}
    makers: dict[str, Callable[..., Launcher]] = {
        "mpirun": Launcher,
        "slurm": batch_launcher,
        "simgrid": Simulator,
    }
    return makers[kind](**settings)
