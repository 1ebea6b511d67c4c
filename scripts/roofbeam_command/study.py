"""Reads a study, and expands it into runs."""

import hashlib
import io
import itertools
import json
import math
import os
import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json
from roofbeam_command.launchers.choose import parse_launcher
from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.programs import APPS, dry_run_record
from roofbeam_command.run_files import READ, WRITTEN, files_in, fingerprint, names_in, paths_of
from roofbeam_command.settings import choice, count, line, listed, option_text, table, whole_number

MOST_BYTES = 1_000_000
MOST_RUNS = 10_000
MOST_CELLS_OR_PARTICLES = 10**15
SET_BY_THE_SWEEP = ("json", "dry-run", "ranks", "threads", "ranks-per-node", "help", "version")

Options = dict[str, str]


@dataclass(frozen=True)
class Run:
    app: str
    ranks: int
    threads: int
    options: Options
    series: int  # Counted from 1.
    scaling: str
    label: str = ""

    def arguments(self) -> list[str]:
        return [f"--{name}={value}" for name, value in self.options.items()]

    def launched_arguments(self) -> list[str]:
        """A program refuses to run on another layout, as when a launcher starts its ranks each alone."""
        return [*self.arguments(), f"--ranks={self.ranks}", f"--threads={self.threads}"]

    def __str__(self) -> str:
        return " ".join([self.app, *self.arguments(), f"on {self.ranks} x {self.threads}"])


@dataclass(frozen=True)
class Study:
    folder: Path  # Where its relative paths start.
    launcher: Launcher
    runs: list[Run]
    file: Path | None = None
    configured: dict[tuple[str, ...], Json] = field(default_factory=dict, compare=False)
    fingerprints: dict[str, str] = field(default_factory=dict, compare=False)

    def planned(self, run: Run) -> Json:
        """Its dry run, which finds a wrong option or file before anything is launched."""
        self.launcher.command_line(run.ranks, run.threads, [self.launcher.program(run.app)])
        try:
            return dry_run_record(run.app, run.launched_arguments(), self.folder)
        except InputError as error:
            raise InputError(f"series {run.series}: {error}") from error

    def file_options(self, run: Run) -> Json:
        """With those inside its config, which only the program reads."""
        given = {option: run.options[option] for option in (*READ, *WRITTEN) if option in run.options}
        if "config" not in given:
            return given
        if (key := (run.app, json.dumps(given))) not in self.configured:
            self.configured[key] = self.planned(run)["parameters"]
        return self.configured[key]

    def files_of(self, options: Collection[str]) -> list[Path]:
        """Each file that these options name in any run, once."""
        files = (path for run in self.runs for path in files_in(self.file_options(run), options, self.folder))
        return list({os.path.realpath(path): path for path in files}.values())

    def fingerprints_of(self, run: Run, options: Collection[str]) -> dict[str, str]:
        """By the file's name, as its record will have it."""
        names = names_in(self.file_options(run), options)
        for name in set(names) - self.fingerprints.keys():
            self.fingerprints[name] = "".join(map(fingerprint, paths_of(name, self.folder)))
        return {name: self.fingerprints[name] for name in names}

    def name_of(self, run: Run) -> str:
        """A file name that changes with all that the run depends on, the files that it reads included."""
        read = list(self.fingerprints_of(run, READ).values())
        identity = [sorted(run.options.items()), read, *self.launcher.identity()]
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:10]
        sizes = (
            run.options[name]
            for name in ("size", "particles", "lmax", "protons", "neutrons")
            if name in run.options
        )
        size = re.sub(r"\D+", "x", ",".join(sizes))[:30]
        return "-".join(filter(None, [run.app, size, f"r{run.ranks}", f"t{run.threads}", digest]))


def balanced_grid(ranks: int, dimensions: int) -> list[int]:
    """Factors as equal as they can be, the largest first."""
    if dimensions == 1:
        return [ranks]
    sides = (side for side in range(1, math.isqrt(ranks) + 1) if ranks % side == 0)
    return min(sorted([side, *balanced_grid(ranks // side, dimensions - 1)], reverse=True) for side in sides)


def whole_numbers(text: str, place: str, lengths: Collection[int]) -> list[int]:
    with suppress(ValueError):
        values = [whole_number(item) for item in text.split(",")]
        if len(values) in lengths and all(0 <= value <= MOST_CELLS_OR_PARTICLES for value in values):
            return values
    wanted = "a whole number" if max(lengths) == 1 else f"{' or '.join(map(str, lengths))} whole numbers"
    raise InputError(f"{place} must be {wanted}, not '{text}'")


def numbers(text: str, place: str) -> list[float]:
    try:
        return [float(item) for item in text.split(",")]
    except ValueError as error:
        raise InputError(f"{place} must be numbers, not '{text}'") from error


def grown(options: Options, app: str, ranks: int, place: str) -> Options:
    """With one rank's share of the box multiplied along the process grid, so that cells keep their shape."""
    dimensions = APPS[app].grid_dimensions
    if dimensions == 0:
        name = APPS[app].size_option
        return options | {name: str(ranks * whole_numbers(options[name], f"{place}.{name}", [1])[0])}
    grid = balanced_grid(ranks, dimensions)
    if "grid" in options:
        grid = whole_numbers(options["grid"], f"{place}.grid", [dimensions])

    def along_grid(share: Sequence[float]) -> str:
        each_axis = [*share] * 3 if len(share) == 1 else share
        return ",".join(
            f"{value * (grid[axis] if axis < dimensions else 1):.15g}" for axis, value in enumerate(each_axis)
        )

    return options | {
        "size": along_grid(whole_numbers(options["size"], f"{place}.size", [1, 3])),
        "length": along_grid(numbers(options.get("length", "1"), f"{place}.length")),
        "grid": ",".join(map(str, grid)),
    }


def weak_points(
    options: dict[str, list[str]], app: str, ranks: list[int], place: str
) -> Iterator[tuple[int, Options]]:
    for name, values in options.items():
        if len(values) not in (1, len(ranks)):
            raise InputError(
                f"{place}.{name} has {len(values)} values, but in a weak series a list pairs up "
                f"with the {len(ranks)} of ranks"
            )
    size = APPS[app].size_option
    if size not in options and all(len(values) == 1 for values in options.values()):
        either = f"{size}, or " if size else ""
        raise InputError(f"{place} needs {either}a list that pairs up with ranks, for the problem to grow")
    for position, rank_count in enumerate(ranks):
        point = {name: values[position % len(values)] for name, values in options.items()}
        is_share = len(options.get(size, [])) == 1
        yield rank_count, grown(point, app, rank_count, place) if is_share else point


def strong_points(options: dict[str, list[str]], ranks: list[int]) -> Iterator[tuple[int, Options]]:
    for values in itertools.product(*options.values()):
        for rank_count in ranks:
            yield rank_count, dict(zip(options, values, strict=True))


def expand_series(value: Any, number: int) -> Iterator[Run]:
    place = f"series {number}"
    series = table(value, place, ["app", "label", "scaling", "ranks", "threads", "options"])
    app = choice(series.get("app"), f"{place}: app", APPS)
    scaling = choice(series.get("scaling", "strong"), f"{place}: scaling", ["strong", "weak"])
    ranks, threads = (
        [count(item, f"{place}: {key}") for item in listed(series.get(key, 1), f"{place}: {key}")]
        for key in ("ranks", "threads")
    )
    label = line(series["label"], f"{place}: label") if "label" in series else ""
    place += ": options"
    options = {}
    for key, item in table(series.get("options", {}), place).items():
        name = key.replace("_", "-").lstrip("-")
        if name in SET_BY_THE_SWEEP or not re.fullmatch(r"[a-z0-9-]+", name):
            raise InputError(f"{place}.{key} cannot be set in a study")
        options[name] = [option_text(each, f"{place}.{key}") for each in listed(item, f"{place}.{key}")]
    points = weak_points(options, app, ranks, place) if scaling == "weak" else strong_points(options, ranks)
    for rank_count, point in points:
        for thread_count in threads:
            yield Run(app, rank_count, thread_count, point, number, scaling, label)


def read_study(path: Path) -> Study:
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    try:
        if len(content) > MOST_BYTES:
            raise InputError(f"it is larger than the limit of {MOST_BYTES} bytes")
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
        study = table(tomllib.loads(text), "the study", ["launcher", "series"])
        if not study.get("series"):
            raise InputError("it has no [[series]]")
        numbered = enumerate(listed(study["series"], "series"), start=1)
        expanded = (run for number, series in numbered for run in expand_series(series, number))
        runs = list(itertools.islice(expanded, MOST_RUNS + 1))
        if len(runs) > MOST_RUNS:
            raise InputError(f"it has more than the limit of {MOST_RUNS} runs")
        launcher = parse_launcher(study.get("launcher", {}), path.absolute().parent)
        for run in runs:
            if objection := launcher.objection_to(run.ranks, run.threads):
                raise InputError(f"series {run.series}: {objection}")
        return Study(path.absolute().parent, launcher, runs, path)
    except UnicodeDecodeError as error:
        raise InputError(f"'{path}' is not UTF-8 text") from error
    except (InputError, ValueError, RecursionError) as error:
        raise InputError(f"'{path}': {error}") from error
