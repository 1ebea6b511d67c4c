"""A study's records joined with their fit, and arranged for drawing."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from roofbeam.errors import InputError
from roofbeam.files import Json, read_json
from roofbeam.folder import StudyFolder
from roofbeam.units import plural

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")

# These do not change the job.
INCIDENTAL = {
    "size",
    "particles",
    "lmin",
    "lmax",
    "protons",
    "neutrons",
    "max_excitation",
    "repeat",
    "warmup",
    "json",
    "output",
    "machine",
    "config",
    "wisdom",
    "counters",
    "energy_counters",
    "states",
    "memory",
    "checkpoint",
    "checkpoint_seconds",
}
# These usually follow from the size or the ranks, and name a run only if nothing else tells it from another.
DERIVED = ["grid", "chunks", "length", "omega", "order", "leaf_size", "precision", "groups", "steps"]
DERIVED += ["twice_m", "parity", "weights", "lawson", "fragments"]


def value_text(value: object) -> str:
    if not isinstance(value, list):
        return Path(value).name if isinstance(value, str) else str(value)
    if len(set(map(str, value))) == 1 and "x" not in str(value[0]):  # Equal groups still count.
        return value_text(value[0])
    runs = ((text, len(list(same))) for text, same in itertools.groupby(map(value_text, value)))
    return ",".join(
        f"{count}*{text}" if count > 1 and "x" in text else ",".join([text] * count) for text, count in runs
    )


@dataclass
class Result:
    record: Json
    times: Json  # Its entry in the fit: measured and modelled seconds.
    weak_series: list[int]
    label: str = ""
    variant: str = ""  # Its label, and the options, other than the size, in which it differs from other runs.

    @property
    def kind(self) -> str:
        return str(self.record["kind"])

    @property
    def cores(self) -> int:
        return int(self.record["ranks"] * self.record["threads"])

    @property
    def layout(self) -> str:
        return f"{plural(self.record['ranks'], 'rank')} of {plural(self.record['threads'], 'thread')}"

    @property
    def size(self) -> str:
        if isinstance(side := self.record["parameters"].get("size"), int):
            return f"{side}³"
        if "particles" in self.record["parameters"]:
            return f"{self.record['parameters']['particles']:,} particles"
        if "protons" in (options := self.record["parameters"]):
            truncation = (
                "" if options["max_excitation"] is None else f", to {options['max_excitation']} excitations"
            )
            return ", ".join(plural(options[f"{name}s"], name) for name in ("proton", "neutron")) + truncation
        if "lmax" in self.record["parameters"]:
            low, high = (",".join(map(str, self.record["parameters"][name])) for name in ("lmin", "lmax"))
            return f"({low}) to ({high})"
        sides = self.record["parameters"]["size"]
        return f"{sides[0]}³" if len(set(sides)) == 1 else "\N{MULTIPLICATION SIGN}".join(map(str, sides))

    @property
    def problem(self) -> str:
        return f"{self.size} {self.variant}".strip()

    def times_of(self, region: Json) -> Json:
        """The modelled times of one of the record's regions."""
        path, name = region["path"], region.get("modelled", {}).get("fitted_as", "")
        if path == "job":
            return self.times
        # One that is fitted under a longer name stands alone there. The others are parts of a sum.
        fitted = self.times["regions"].get(name if name.startswith(path) else path)
        return fitted or self.times.get("parts", {}).get(path) or {}

    def order(self) -> tuple[int, str, int, int]:
        return self.times["unknowns"], self.variant, self.cores, self.record["threads"]


@dataclass(frozen=True)
class ScalingCurve:
    label: str
    results: list[Result]  # By rising number of cores.

    def seconds(self) -> list[float]:
        return [result.times["measured"] for result in self.results]

    def ideal_seconds(self) -> list[float]:
        """At the first run's rate for each core and each counted flop."""
        loads = [max(1, result.record["job"]["flops"]) / result.cores for result in self.results]
        return [self.seconds()[0] * load / loads[0] for load in loads]

    def efficiencies(self) -> list[float]:
        return [ideal / seconds for ideal, seconds in zip(self.ideal_seconds(), self.seconds(), strict=True)]


def grouped(results: Iterable[Result], key: Callable[[Result], Key]) -> dict[Key, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def name_variants(results: list[Result]) -> None:
    settings = [result.record["parameters"] for result in results]
    varied = [name for name in settings[0] if len({str(each.get(name)) for each in settings}) > 1]

    def describe(names: list[str]) -> None:
        for result, each in zip(results, settings, strict=True):
            options = (f"{name}={value_text(each.get(name))}" for name in names)
            result.variant = " ".join([result.label, *options]).strip()

    essential = [name for name in varied if name not in INCIDENTAL.union(DERIVED)]
    describe(essential)
    twins = grouped(results, lambda result: (result.problem, result.layout)).values()
    compared = [
        name
        for name in DERIVED
        if any(len({str(twin.record["parameters"].get(name)) for twin in group}) > 1 for group in twins)
    ]
    describe(essential + compared)


def joined(records: list[tuple[Json, Json]], sweep: list[Json]) -> list[Result]:
    """One mini-app's records, each with its times, and with what the latest study says of them."""
    entries = defaultdict(list)
    for entry in sweep:
        entries[f"{entry['name']}.json"].append(entry)
    results = [
        Result(
            record,
            times,
            [entry["series"] for entry in entries[times["file"]] if entry["scaling"] == "weak"],
            next(filter(None, (entry.get("label") for entry in entries[times["file"]])), ""),
        )
        for record, times in records
    ]
    name_variants(results)
    return sorted(results, key=Result.order)


def load_results(folder: Path, app: Json, sweep: list[Json]) -> list[Result]:
    return joined([(read_json(folder / "runs" / run["file"]), run) for run in app["runs"]], sweep)


def verified_results(folder: StudyFolder) -> dict[str, list[Result]]:
    """By mini-app, and without a fit."""
    by_app = defaultdict(list)
    for path in sorted(folder.runs.glob("*.json")):
        record = read_json(path)
        if record.get("verification", {}).get("passed"):
            by_app[record["app"]].append(
                (record, {"file": path.name, "unknowns": record["layout"]["unknowns"]})
            )
    if not by_app:
        raise InputError(f"'{folder.runs}' holds no verified record; run roofbeam sweep first")
    return {app: joined(records, folder.manifest()["runs"]) for app, records in by_app.items()}


def curves_of(groups: dict[str, list[Result]]) -> list[ScalingCurve]:
    return [
        ScalingCurve(label, sorted(group, key=lambda result: result.cores))
        for label, group in groups.items()
        if len({result.cores for result in group}) > 1
    ]


def strong_curves(results: list[Result]) -> list[ScalingCurve]:
    """One problem on more and more ranks, or threads."""
    by_ranks = grouped(results, lambda r: f"{r.problem}, ranks of {plural(r.record['threads'], 'thread')}")
    by_threads = grouped(results, lambda r: f"{r.problem}, threads on {plural(r.record['ranks'], 'rank')}")
    return curves_of(by_ranks) + curves_of(by_threads)


def weak_curves(results: list[Result]) -> list[ScalingCurve]:
    groups = {}
    for series in sorted({series for result in results for series in result.weak_series}):
        members = (result for result in results if series in result.weak_series)
        for threads, group in grouped(members, lambda result: result.record["threads"]).items():
            groups[f"series {series}: from {group[0].problem}, ranks of {plural(threads, 'thread')}"] = group
    return curves_of(groups)


def team_curves(results: list[Result]) -> dict[str, dict[int, Result]]:
    """Of the combination technique: one scheme and variant, by the size of the largest team."""
    with_teams = (result for result in results if result.record["app"] == "combi")
    curves = {
        label: {max(result.record["layout"]["team_sizes"]): result for result in group}
        for label, group in grouped(
            with_teams, lambda r: f"{r.size}, {r.layout}, variant {r.record['parameters']['variant']}"
        ).items()
    }
    return {label: dict(sorted(curve.items())) for label, curve in sorted(curves.items()) if len(curve) > 1}


def spread_out(items: list[Item], most: int) -> list[Item]:
    """At most this many, evenly picked, the last among them."""
    return items[::-1][:: math.ceil(len(items) / most) or 1][::-1]
