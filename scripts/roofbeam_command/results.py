"""A study's records joined with their fit, and arranged for drawing."""

import itertools
import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from typing import TypeVar

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json, read_json
from roofbeam_command.folder import StudyFolder
from roofbeam_command.records import about_of, disturbance_of
from roofbeam_command.units import plural

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")

# Every mini-app has these, and they do not change its job.
PLACES = {"json", "machine", "config"}
HOW_IT_IS_TIMED = {"repeat", "warmup", "counters", "energy_counters"}
ON_A_GPU = " on a GPU"  # Ends the name that such a region is fitted under.
FIELD = re.compile(r"\{([\w-]+)\}")


def value_text(value: object) -> str:
    if not isinstance(value, list):
        return str(value)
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
    command: str = ""  # If it belongs to the latest study.
    fingerprints: dict[str, str] = field(default_factory=dict)  # Of its inputs, if a sweep made it.
    replaced_input: str = ""  # Names the versions of its inputs that a later sweep found changed.
    written: float = 0
    # An annotated program's sizes: the parameters that differ among its runs, by falling number of values.
    varied: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return str(self.record["kind"])

    @property
    def cores(self) -> int:
        return int(self.record["ranks"] * self.record["threads"])

    @property
    def is_on_gpus(self) -> bool:
        return "gpu" in self.record["environment"]

    @property
    def layout(self) -> str:
        return f"{plural(self.record['ranks'], 'rank')} of {plural(self.record['threads'], 'thread')}"

    @cached_property
    def about(self) -> Json:
        return about_of(self.record)

    @property
    def regions(self) -> list[Json]:
        """Those with times."""
        return [] if self.kind == "imported" else list(self.record["regions"])

    @property
    def disturbance(self) -> str:
        return disturbance_of(self.record)

    @property
    def extent(self) -> tuple[str, float]:
        """What its size is drawn along, and its place there."""
        if self.about["has_formulas"]:
            return "unknowns", self.times["unknowns"]
        return (
            (self.varied[0], self.record["parameters"].get(self.varied[0], 0))
            if self.varied
            else ("cores", self.cores)
        )

    @property
    def but_for_extent(self) -> str:
        """What is the same along a curve over the extent."""
        return " ".join(filter(None, [self.layout, self.variant, self.stated(self.varied[1:])]))

    def stated(self, names: Iterable[str]) -> str:
        given = {name: self.record["parameters"].get(name) for name in names}
        return " ".join(
            f"{name}={value_text(value).removesuffix('.0')}"
            for name, value in given.items()
            if value is not None
        )

    def options(self, *kinds: str) -> list[str]:
        """Those that `about` lists under these keys, by their names among the parameters."""
        return [name.replace("-", "_") for kind in kinds for name in self.about[kind]]

    def sizes(self) -> set[str]:
        """The parameters that its size is said in."""
        named = (name for text in self.about["size_texts"] for name in FIELD.findall(text))
        return {*self.options("sizes"), *self.varied, *(name.replace("-", "_") for name in named)}

    def size_value(self, name: str) -> str:
        value = self.record["parameters"][name.replace("-", "_")]
        if not isinstance(value, list):
            return f"{value:,}" if isinstance(value, int) else str(value)
        if name != self.about["grows"]:
            return ",".join(map(str, value))
        return f"{value[0]}³" if value == value[:1] * 3 else "\N{MULTIPLICATION SIGN}".join(map(str, value))

    @cached_property
    def size(self) -> str:
        given = {name: value for name, value in self.record["parameters"].items() if value is not None}
        for text in self.about["size_texts"]:
            if all(name.replace("-", "_") in given for name in FIELD.findall(text)):
                said = FIELD.sub(lambda name: self.size_value(name[1]), text)
                return re.sub(r"(?<![\d,.])(1 \w+)s\b", r"\1", said)
        names = self.options("sizes") if self.about["has_formulas"] else self.varied or list(given)
        if said := self.stated(names):
            return said
        return f"{self.times['unknowns']:,} unknowns" if self.about["has_formulas"] else "its one problem"

    @property
    def problem(self) -> str:
        return f"{self.size} {self.variant}".strip()

    def times_of(self, region: Json) -> Json:
        """The modelled times of one of the record's regions."""
        path, name = region["path"], region.get("modelled", {}).get("fitted_as", "")
        if path == "job":
            return self.times
        # One that is fitted under a longer name stands alone there. The others are parts of a sum.
        name = name if name.startswith(path) else path
        fitted = self.times["regions"].get(name + ON_A_GPU * ("device" in region.get("modelled", {})))
        return fitted or self.times.get("parts", {}).get(path) or {}

    def recency(self) -> tuple[str, float]:
        """Dates have only whole seconds."""
        return self.record["environment"]["date"], self.written

    def order(self) -> tuple[list[float], str, int, int]:
        sizes = [self.record["parameters"].get(name, 0) for name in self.varied]
        return sizes or [self.times["unknowns"]], self.variant, self.cores, self.record["threads"]


@dataclass(frozen=True)
class ScalingCurve:
    label: str
    results: list[Result]  # By rising number of cores.
    is_weak: bool

    def seconds(self) -> list[float]:
        return [result.times["measured"] for result in self.results]

    def ideal_seconds(self) -> list[float]:
        """At the first run's rate for each core and each counted flop, where flops were counted."""
        loads = [
            (result.record["job"]["flops"] or (result.cores if self.is_weak else 1)) / result.cores
            for result in self.results
        ]
        return [self.seconds()[0] * load / loads[0] for load in loads]

    def efficiencies(self) -> list[float]:
        return [ideal / seconds for ideal, seconds in zip(self.ideal_seconds(), self.seconds(), strict=True)]


def grouped(results: Iterable[Result], key: Callable[[Result], Key]) -> dict[Key, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def short_names(files: set[str]) -> dict[str, str]:
    """Without their folders, unless two would then look the same."""
    paths = set(map(PurePath, files))
    is_clear = len({path.name for path in paths}) == len(paths)
    return {file: PurePath(file).name if is_clear else str(PurePath(file)) for file in files}


def name_variants(results: list[Result]) -> None:
    settings = [dict(result.record["parameters"]) for result in results]
    first = results[0]
    for option in first.options("reads"):
        naming = [each for each in settings if isinstance(each.get(option), str)]
        short = short_names({each[option] for each in naming})
        for each in naming:
            each[option] = short[each[option]]
    # An option that older records lack does not set them apart.
    names = dict.fromkeys(name for each in settings for name in each)
    varied = [name for name in names if len({str(each[name]) for each in settings if name in each}) > 1]

    def describe(names: list[str]) -> None:
        for result, each in zip(results, settings, strict=True):
            options = (f"{name}={value_text(each.get(name))}" for name in names)
            result.variant = " ".join(filter(None, [result.label, *options, result.replaced_input]))

    if not first.about["has_formulas"]:
        varied.sort(key=lambda name: -len({each.get(name) for each in settings}))
        for result in results:
            result.varied = varied
    # These name a run only if nothing else tells it from another.
    minor = first.options("tuned", "implied", "incidental")
    unsaid = {*PLACES, *HOW_IT_IS_TIMED, *first.options("writes"), *first.sizes(), *minor}
    essential = [name for name in varied if name not in unsaid]
    describe(essential)
    twins = grouped(results, lambda result: (result.problem, result.layout)).values()
    compared = [
        name
        for name in minor
        if any(len({str(twin.record["parameters"].get(name)) for twin in group}) > 1 for group in twins)
    ]
    describe(essential + compared)


def joined(records: list[tuple[Path, Json, Json]], folder: StudyFolder) -> list[Result]:
    """One app's records, each with its file and times, and with what the sweeps say of them."""
    manifest = folder.manifest()
    entries = defaultdict(list)
    for entry in manifest["runs"]:
        entries[folder.result(entry["name"])].append(entry)
    history = manifest.get("inputs", {})
    inputs = {folder.result(name): each for name, each in history.items()}
    newest = {file: version for each in history.values() for file, version in each.items()}
    results = [
        Result(
            record,
            times,
            [entry["series"] for entry in entries[path] if entry["scaling"] == "weak"],
            next(filter(None, (entry.get("label") for entry in entries[path])), ""),
            command=next((entry["command"] for entry in entries[path]), ""),
            fingerprints=inputs.get(path, {}),
            replaced_input=" ".join(
                f"(earlier {PurePath(file).name} {version[:6]})"
                for file, version in inputs.get(path, {}).items()
                if version != newest[file]
            ),
            written=path.stat().st_mtime,
        )
        for path, record, times in records
    ]
    name_variants(results)
    return sorted(results, key=Result.order)


def load_results(folder: StudyFolder, app: Json) -> list[Result]:
    """Those of an app's fit, which has each file's name as UTF-8."""
    paths = {os.fsencode(path.name).decode(errors="replace"): path for path in folder.files_among_runs()}
    return joined([(paths[run["file"]], read_json(paths[run["file"]]), run) for run in app["runs"]], folder)


def verified_results(folder: StudyFolder) -> dict[str, list[Result]]:
    """By app, and without a fit."""
    by_app = defaultdict(list)
    for file, record in folder.records().items():
        times = {"file": file, "unknowns": record["layout"]["unknowns"]}
        by_app[record["app"]].append((folder.runs / file, record, times))
    if not by_app:
        raise InputError(f"'{folder.runs}' holds no verified record; run roofbeam sweep first")
    return {app: joined(records, folder) for app, records in by_app.items()}


def curves_of(groups: dict[str, list[Result]], is_weak: bool = False) -> list[ScalingCurve]:
    return [
        ScalingCurve(label, sorted(group, key=lambda result: result.cores), is_weak)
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
    return curves_of(groups, is_weak=True)


def team_curves(results: list[Result]) -> dict[str, dict[int, Result]]:
    """Of runs whose ranks form teams: one problem and variant, by the size of the largest team."""
    with_teams = (
        result
        for result in results
        if isinstance(result.record["layout"].get("team_sizes"), list)
        and "variant" in result.record["parameters"]
    )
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
