"""Tells a verified record from whatever else may lie among the runs."""

import math
from pathlib import Path
from typing import Any

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json, read_json
from roofbeam_command.programs import installed_apps, installed_program

COUNTS = ["flops", "bytes", "messages", "message_bytes"]
PARTS = ["set_up", "reading", "solving", "checking", "writing"]
BUILD = ("version", "commit", "compiler", "flags")
NO_RECORD = (
    "it ended without writing a record to $ROOFBEAM_JSON; "
    "the program must call roofbeam_start, and roofbeam_finish on all ranks"
)

# What the commands read of a record. A list stands for one or more of its item, and a tuple for so many.
SECONDS = {"min": float, "median": float, "interval": (float, float), "samples": [float]}
IMPORTED_LAYOUT = {
    "app": str,
    "kind": str,
    "ranks": int,
    "threads": int,
    "parameters": dict,
    "layout": {"unknowns": int},
    "environment": {"date": str, "cpu": str},
    "job": {"seconds": SECONDS},
    "peak_memory_bytes": int,
}
LAYOUT = IMPORTED_LAYOUT | {
    "environment": dict.fromkeys([*BUILD, "date", "cpu", "mpi", "instruction_set"], str)
    | {"shares_cores": bool},
    "verification": {"passed": bool},
    "regions": [{"path": str, "calls": float, "seconds": SECONDS, "counted": dict.fromkeys(COUNTS, float)}],
}
# Where a record has them.
OPTIONAL = {
    "about": {"title": str, "job": str, "has_formulas": bool},
    "whole": {"seconds": float, "parts": dict.fromkeys(PARTS, float)},
    "disturbance": dict,
}

# Of a mini-app that says nothing of itself.
PLAIN_ABOUT: Json = {"job": "one solve", "has_formulas": True, "grows": ""} | {
    key: [] for key in ("sizes", "size_texts", "reads", "writes", "tuned", "implied", "incidental")
}


def about_of(record: Json) -> Json:
    """A record from before they described their app gets what the installed one says today."""
    app, about = record["app"], record.get("about")
    if about is None and app in installed_apps():
        about = installed_program(app).about
    return PLAIN_ABOUT | {"title": app} | (about or {})


def exchange_of(record: Json) -> str | None:
    """None where it cannot matter, since no node had several ranks, or is the program's own affair."""
    has_neighbours = record["environment"].get("ranks_per_node", record["ranks"]) != 1
    return str(record["parameters"]["exchange"]) if has_neighbours and has_formulas(record) else None


def has_formulas(record: Json) -> bool:
    return bool(record.get("about", PLAIN_ABOUT)["has_formulas"])


def part_name(part: str) -> str:
    return part.replace("_", "-")


def disturbance_in(document: Json) -> Json:
    """Of a record or a machine file."""
    return (document if "app" in document else document.get("environment", {})).get("disturbance") or {}


def disturbance_of(document: Json) -> str:
    """Why its times cannot be trusted, if they cannot."""
    return str(disturbance_in(document).get("reason", ""))


def misfit(value: Any, layout: Any, place: str) -> str | None:
    """The first place where the value departs from the layout."""
    if isinstance(layout, dict) and isinstance(value, dict):
        parts = [(value.get(key), item, f"{place}.{key}") for key, item in layout.items()]
    elif isinstance(layout, list | tuple) and isinstance(value, list) and len(value) >= len(layout):
        parts = [(item, layout[0], place) for item in value]
    elif layout is float:
        return None if type(value) in (int, float) and -math.inf < value < math.inf else place
    else:
        return None if type(value) is layout else place
    return next(filter(None, (misfit(*part) for part in parts)), None)


def read_record(path: Path) -> Json:
    """Raises InputError, with the file's name and the reason, for anything but a verified record."""
    if path.suffix != ".json":
        raise InputError(f"'{path}' has a name that does not end in .json")
    try:
        record = read_json(path)
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}") from error
    if record.get("kind") == "modelled":
        raise InputError(f"'{path}' is of a dry run")
    is_imported = record.get("kind") == "imported"
    optional = {key: layout for key, layout in OPTIONAL.items() if key in record}
    if place := misfit(record, (IMPORTED_LAYOUT if is_imported else LAYOUT) | optional, ""):
        raise InputError(f"'{path}' is not a complete record: {place[1:]} is missing or of the wrong type")
    if not is_imported and not record["verification"]["passed"]:
        raise InputError(f"'{path}' is of a run that failed verification")
    if has_formulas(record):
        record["parameters"].setdefault("exchange", "messages")  # The only kind before there was a choice.
        record["parameters"].setdefault("device", "cpu")
    return record
