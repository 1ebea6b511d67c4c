"""Makes records from a table of times that were measured elsewhere."""

import hashlib
import itertools
import json
import math
import os
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json, read_json, require_spared, write_json
from roofbeam_command.folder import StudyFolder
from roofbeam_command.problems import (
    SET_BEFORE_THE_DASHES,
    kernels_of_runs,
    option_in,
    process_pool,
    require_no_setting_among,
)
from roofbeam_command.programs import ask_model, dry_run_record, find_program
from roofbeam_command.study import MOST_RUNS
from roofbeam_command.time_table import Row, TableRun, read_time_table
from roofbeam_command.units import plural, printable

WANTED_CONFIDENCE = 0.95
MOST_READINGS_OF_A_ROW = 32


@dataclass(frozen=True)
class Import:
    table: Path
    folder: StudyFolder
    machine: Path | None
    app: str
    arguments: list[str]
    ignored: Collection[str] = ()
    replaces: bool = False


def seconds_of(samples: list[float]) -> Json:
    """With the interval that a mini-app gives the median of its repeats."""
    ordered, count = sorted(samples), len(samples)

    def chance_of(below: int) -> float:
        ways = math.lgamma(count + 1) - math.lgamma(below + 1) - math.lgamma(count - below + 1)
        return math.exp(ways - count * math.log(2))

    dropped, tail = 0, chance_of(0)
    while 1 - 2 * (tail + chance_of(dropped + 1)) >= WANTED_CONFIDENCE:
        dropped += 1
        tail += chance_of(dropped)
    return {
        "min": ordered[0],
        "median": statistics.median(ordered),
        "interval": [ordered[dropped], ordered[-1 - dropped]],
        "confidence": max(0, 1 - 2 * tail),
        "samples": samples,
    }


def machine_for(given: Path | None, folder: StudyFolder) -> Json:
    if not given and not folder.machine.exists():
        raise InputError("--machine is needed: a datasheet or machine file of where the times were measured")
    machine, *others = (
        ask_model("machine", {"machine": file})
        for file in (given, folder.machine)
        if file and (file == given or os.path.lexists(file))
    )
    if others and others[0] != machine:
        raise InputError(
            f"'{folder.machine}' describes another machine than '{given}'; "
            "use another folder, or leave out --machine"
        )
    if machine.get("kind") == "simulated":
        raise InputError(f"'{given or folder.machine}' is of a simulation, where nothing was measured")
    return machine


def planned(request: Import, row: Row) -> Json:
    """The dry run of the likeliest reading of the row that the program takes."""
    run, refusals = row.run, []
    layout = [f"--ranks={run.ranks}", f"--threads={run.threads}"]
    layout += [f"--ranks-per-node={run.ranks_per_node}"] if run.ranks_per_node else []
    common = [f"--machine={request.machine or request.folder.machine}", *kernels_of_runs(request.folder.path)]
    if "config" not in map(option_in, request.arguments):
        # As other programs do, unless the table or the user says otherwise.
        common.append("--exchange=messages")
    readings = itertools.product(*([f"--{name}={text}" for text in texts] for name, texts in run.options))
    for options in itertools.islice(readings, MOST_READINGS_OF_A_ROW):
        try:
            return dry_run_record(request.app, [*common, *request.arguments, *options, *layout])
        except InputError as error:
            refusals.append(str(error))
    for name, _ in run.options:
        if refusals[0].startswith(f"'--{name}="):
            raise InputError(
                f"'{request.table}': the column {name} is not an option of {request.app}; "
                f"rename it, or add --ignore {name}"
            )
    raise InputError(f"'{request.table}': row {row.number}: {refusals[0]}")


def name_of(record: Json) -> str:
    """The same for the same run, however a table spells it."""
    # Records from before there was a choice passed messages, and keep their names.
    parameters = dict(item for item in record["parameters"].items() if item != ("exchange", "messages"))
    identity = json.dumps([parameters, record["environment"]["ranks_per_node"]], sort_keys=True)
    digest = hashlib.sha256(identity.encode()).hexdigest()[:10]
    app = re.sub(r"[^\w-]", "_", record["app"])
    return f"{app}-imported-r{record['ranks']}-t{record['threads']}-{digest}.json"


def records_of(request: Import, rows: list[Row], cpu: str) -> dict[str, tuple[Json, list[float]]]:
    """By the name of their file, and with their times."""
    first_rows: dict[TableRun, Row] = {}
    for row in rows:
        first_rows.setdefault(row.run, row)
        for name, _ in row.run.options:
            if name in SET_BEFORE_THE_DASHES:
                raise InputError(f"'{request.table}': the column {name} is not read; add --ignore {name}")
    if len(first_rows) > MOST_RUNS:
        raise InputError(f"'{request.table}' has more than the limit of {MOST_RUNS} different runs")
    records, names, times = {}, {}, defaultdict(list)
    date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    with process_pool() as pool:
        plans = pool.map(lambda row: planned(request, row), first_rows.values())
        for run, record in zip(first_rows, plans, strict=True):
            record["kind"] = "imported"
            record["parameters"] |= {"machine": None, "json": None, "dry_run": False}
            record["environment"] |= {"cpu": cpu, "date": date}
            names[run] = name_of(record)
            records[names[run]] = record
    for row in rows:
        times[names[row.run]].append(row.seconds)
    return {name: (record, times[name]) for name, record in records.items()}


def earlier_times(path: Path) -> list[float]:
    if not os.path.lexists(path):
        return []
    if (record := read_json(path)).get("kind") != "imported":
        raise InputError(f"'{path}' is not an imported record, and stays as it is; use another folder")
    return list(record["job"]["seconds"]["samples"])


def require_no_other_runs(folder: StudyFolder, app: str, cpu: str) -> None:
    """A fit would pool them, though another program made the imported times."""
    for file, record in folder.records().items():
        if record["app"] == app and record["kind"] != "imported":
            raise InputError(f"'{folder.path}' holds {record['kind']} runs of {app}; use another folder")
        if not folder.machine.exists() and record["environment"]["cpu"] != cpu:
            raise InputError(f"'{folder.runs / file}' is of another machine; use another folder")


def import_table(request: Import) -> str:
    """Returns what it did, in words. It writes nothing before every row has proved good."""
    folder = request.folder
    program = find_program(request.app)
    if not program.about:
        raise InputError(
            f"'{request.app}' has no formulas for its work, which a table does not give; "
            "name a mini-app that does the same work"
        )
    require_no_setting_among(request.arguments)
    rows = read_time_table(request.table, request.ignored)
    machine = machine_for(request.machine, folder)
    records = records_of(request, rows, machine["cpu"])
    require_no_other_runs(folder, program.name, machine["cpu"])
    inputs = list(filter(None, [request.table, request.machine]))
    require_spared(inputs, [folder.lock, folder.running, *(folder.runs / name for name in records)])
    folder.runs.mkdir(parents=True, exist_ok=True)
    outcomes: Counter[str] = Counter()
    with folder.locked():
        machine_for(request.machine, folder)  # Another import may have come first.
        earlier = {name: earlier_times(folder.runs / name) for name in records}
        if not folder.machine.exists():
            write_json(folder.machine, machine)
        for name, (record, times) in records.items():
            old = earlier[name]
            samples = times if request.replaces else [*old, *(Counter(times) - Counter(old)).elements()]
            change = (
                "with other times in place of theirs" if request.replaces else "with more times than before"
            )
            outcomes["there already" if samples == old else change if old else "new"] += 1
            if samples != old:
                record["job"]["seconds"] = seconds_of(samples)
                write_json(folder.runs / name, record)
    return printable(
        f"Read {plural(len(rows), 'time')} of {program.about['job']} of {program.name} on {machine['cpu']}, "
        f"which make {plural(len(records), 'run')} in {folder.runs}: "
        + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    )
