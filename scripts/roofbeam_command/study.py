"""Reads a study, and expands it into runs."""

import hashlib
import io
import itertools
import json
import math
import os
import re
import shutil
import tomllib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json
from roofbeam_command.launchers.choose import parse_launcher
from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.launchers.simgrid import Simulator
from roofbeam_command.programs import (
    Program,
    dry_run_record,
    find_program,
    installed_apps,
    installed_program,
    locate,
)
from roofbeam_command.run_files import fingerprint, names_in, paths_of, read_by, written_by
from roofbeam_command.settings import choice, count, line, listed, option_text, table, whole_number

MOST_BYTES = 1_000_000
MOST_RUNS = 10_000
MOST_CELLS_OR_PARTICLES = 10**15
SET_BY_THE_SWEEP = ("json", "dry-run", "ranks", "threads", "ranks-per-node", "help", "version", "about")

Options = dict[str, str]
AnyLauncher = TypeVar("AnyLauncher", bound=Launcher)
FileOptions = Callable[[Json | None], list[str]]


@dataclass(frozen=True)
class Run:
    app: str  # Its program's word.
    ranks: int
    threads: int
    options: Options
    series: int  # Counted from 1.
    scaling: str
    label: str = ""

    @property
    def is_on_gpus(self) -> bool:
        return self.options.get("device", "").strip().lower() == "cuda"

    def placed_by(self, launcher: AnyLauncher) -> AnyLauncher:
        return replace(launcher, uses_gpus=self.is_on_gpus)

    def arguments(self) -> list[str]:
        return [f"--{name}={value}" for name, value in self.options.items()]

    def launched_arguments(self) -> list[str]:
        """A mini-app refuses to run on another layout, as when a launcher starts its ranks each alone.
        By these and its record it also knows that it is part of a study, and keeps its repeats."""
        return [*self.arguments(), f"--ranks={self.ranks}", f"--threads={self.threads}"]

    def __str__(self) -> str:
        return " ".join([self.app, *self.arguments(), f"on {self.ranks} x {self.threads}"])


def program_for(launcher: Launcher, word: str, folder: Path) -> Program:
    """A user's program for a simulation cannot run outside one, so it is asked nothing."""
    if isinstance(launcher, Simulator) and word not in installed_apps() and (path := locate(word, folder)):
        return Program(word, path, None)
    return find_program(word, folder)


@dataclass(frozen=True)
class Study:
    folder: Path  # Where its relative paths start.
    launcher: Launcher
    runs: list[Run]
    file: Path | None = None
    configured: dict[tuple[str, ...], Json] = field(default_factory=dict, compare=False)
    fingerprints: dict[str, str] = field(default_factory=dict, compare=False)

    @cached_property
    def programs(self) -> dict[str, Program]:
        words = dict.fromkeys(run.app for run in self.runs)
        return {word: program_for(self.launcher, word, self.folder) for word in words}

    @cached_property
    def versions(self) -> dict[str, str]:
        """The fingerprints of the user's own programs."""
        return {word: fingerprint(each.path) for word, each in self.programs.items() if not each.is_installed}

    def executable(self, run: Run) -> list[str]:
        program = self.programs[run.app]
        if program.is_installed:
            return [self.launcher.program(run.app)]
        if program.path.suffix == ".py":
            with program.path.open("rb") as script:
                first = script.readline().strip()
            names_another = first.startswith(b"#!") and not first.endswith(b"/env python3")
            if not (names_another and os.access(program.path, os.X_OK)):
                # Open MPI puts its own folder first on the PATH, where the system's Python may be too.
                return [shutil.which("python3") or "python3", str(program.path)]
        if not os.access(program.path, os.X_OK):
            raise InputError(f"series {run.series}: '{program.path}' is not executable")
        return [str(program.path)]

    def start(self, launcher: AnyLauncher, run: Run, record: Path) -> tuple[AnyLauncher, list[str]]:
        """The launcher and the words that make the run write this record."""
        launcher = run.placed_by(launcher)
        if self.programs[run.app].about:
            return launcher, [*self.executable(run), *run.launched_arguments(), f"--json={record}"]
        return replace(launcher, record=record), [*self.executable(run), *run.arguments()]

    def planned(self, run: Run) -> Json | None:
        """A mini-app's dry run, which finds a wrong option or file before anything is launched."""
        self.launcher.command_line(run.ranks, run.threads, self.executable(run))
        if not self.programs[run.app].about:
            return None
        _, on_a_node = run.placed_by(self.launcher).spread(run.ranks, run.threads)
        try:
            return dry_run_record(
                run.app, [*run.launched_arguments(), f"--ranks-per-node={on_a_node}"], self.folder
            )
        except InputError as error:
            raise InputError(f"series {run.series}: {error}") from error

    def file_options(self, run: Run) -> Json:
        """With those inside its config, which only the program reads."""
        about = self.programs[run.app].about
        given = {key: run.options[key] for key in (*read_by(about), *written_by(about)) if key in run.options}
        if "config" not in given:
            return given
        if (key := (run.app, json.dumps(given))) not in self.configured:
            self.configured[key] = (self.planned(run) or {})["parameters"]
        return self.configured[key]

    def file_names(self, run: Run, options_of: FileOptions) -> list[str]:
        return names_in(self.file_options(run), options_of(self.programs[run.app].about))

    def files_of(self, options_of: FileOptions) -> list[Path]:
        """Each file that these options name in any run, once."""
        names = dict.fromkeys(name for run in self.runs for name in self.file_names(run, options_of))
        files = (path for name in names for path in paths_of(name, self.folder))
        return list({os.path.realpath(path): path for path in files}.values())

    def fingerprints_of(self, run: Run, options_of: FileOptions) -> dict[str, str]:
        """By the file's name, as its record will have it."""
        names = self.file_names(run, options_of)
        for name in set(names) - self.fingerprints.keys():
            self.fingerprints[name] = "".join(map(fingerprint, paths_of(name, self.folder)))
        return {name: self.fingerprints[name] for name in names}

    def name_of(self, run: Run) -> str:
        """A file name that changes with all that the run depends on: the files that it reads, and the
        user's own program."""
        program = self.programs[run.app]
        read = list(self.fingerprints_of(run, read_by).values())
        identity = [sorted(run.options.items()), read, *self.launcher.identity()]
        if run.is_on_gpus:
            identity.append(self.launcher.gpus_per_node)
        if not program.is_installed:
            identity.append(self.versions[run.app])
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:10]
        sizes = program.about["sizes"] if program.about else run.options
        values = ",".join(run.options[name] for name in sizes if name in run.options)
        app, size = re.sub("[^A-Za-z0-9]", "_", program.name)[:30], re.sub("[^0-9]+", "x", values)[:30]
        return "-".join(filter(None, [app, size, f"r{run.ranks}", f"t{run.threads}", digest]))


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


def grown(options: Options, about: Json, ranks: int, place: str) -> Options:
    """With one rank's share of the box multiplied along the process grid, so that cells keep their shape."""
    name, dimensions = about["grows"], about["grid_dimensions"]
    if dimensions == 0:
        return options | {name: str(ranks * whole_numbers(options[name], f"{place}.{name}", [1])[0])}
    grid = balanced_grid(ranks, dimensions)
    if "grid" in options:
        grid = whole_numbers(options["grid"], f"{place}.grid", [dimensions])

    def along_grid(share: Sequence[float]) -> str:
        each_axis = [*share] * 3 if len(share) == 1 else share
        return ",".join(
            f"{value * (grid[axis] if axis < dimensions else 1):.15g}" for axis, value in enumerate(each_axis)
        )

    larger = {name: along_grid(whole_numbers(options[name], f"{place}.{name}", [1, 3]))}
    if "length" in about["implied"]:
        larger["length"] = along_grid(numbers(options.get("length", "1"), f"{place}.length"))
    if "grid" in about["rank_options"]:
        larger["grid"] = ",".join(map(str, grid))
    return options | larger


def weak_points(
    options: dict[str, list[str]], about: Json, ranks: list[int], place: str
) -> Iterator[tuple[int, Options]]:
    for name, values in options.items():
        if len(values) not in (1, len(ranks)):
            raise InputError(
                f"{place}.{name} has {len(values)} values, but in a weak series a list pairs up "
                f"with the {len(ranks)} of ranks"
            )
    size = about.get("grows", "")
    if size not in options and all(len(values) == 1 for values in options.values()):
        either = f"{size}, or " if size else ""
        raise InputError(f"{place} needs {either}a list that pairs up with ranks, for the problem to grow")
    for position, rank_count in enumerate(ranks):
        point = {name: values[position % len(values)] for name, values in options.items()}
        is_share = len(options.get(size, [])) == 1
        yield rank_count, grown(point, about, rank_count, place) if is_share else point


def strong_points(options: dict[str, list[str]], ranks: list[int]) -> Iterator[tuple[int, Options]]:
    for values in itertools.product(*options.values()):
        for rank_count in ranks:
            yield rank_count, dict(zip(options, values, strict=True))


def program_in(series: Json, place: str, launcher: Launcher, folder: Path) -> Program:
    if ("app" in series) == ("program" in series):
        raise InputError(f"{place} needs either app, or program for one of your own")
    if "app" in series:
        return installed_program(series["app"], f"{place}: app")
    word = line(series["program"], f"{place}: program")
    if not (path := locate(word, folder)):
        where = "" if "/" in word else " beside the study, nor a program on the PATH"
        raise InputError(f"{place}: program '{word}' is not a file{where}")
    # As a path, it cannot be taken for an installed mini-app.
    word = os.path.normpath(word if (folder / word).is_file() else path)
    return program_for(launcher, word if word.startswith(("/", "../")) else f"./{word}", folder)


def options_in(value: Any, place: str, program: Program) -> dict[str, list[str]]:
    """Only a mini-app's spelling is known. Any other program gets the names as they were typed."""
    options = {}
    for key, item in (
        value if isinstance(value, dict) and not program.about else table(value, place)
    ).items():
        name = (key.replace("_", "-") if program.about else key).lstrip("-")
        if (program.about and name in SET_BY_THE_SWEEP) or not re.fullmatch(r"[\w.-]+", name):
            raise InputError(f"{place}.{key} cannot be set in a study")
        options[name] = [option_text(each, f"{place}.{key}") for each in listed(item, f"{place}.{key}")]
    return options


def expand_series(value: Any, number: int, launcher: Launcher, folder: Path) -> Iterator[Run]:
    place = f"series {number}"
    series = table(value, place, ["app", "program", "label", "scaling", "ranks", "threads", "options"])
    program = program_in(series, place, launcher, folder)
    scaling = choice(series.get("scaling", "strong"), f"{place}: scaling", ["strong", "weak"])
    ranks, threads = (
        [count(item, f"{place}: {key}") for item in listed(series.get(key, 1), f"{place}: {key}")]
        for key in ("ranks", "threads")
    )
    label = line(series["label"], f"{place}: label") if "label" in series else ""
    place += ": options"
    options = options_in(series.get("options", {}), place, program)
    about = program.about or {}
    points = weak_points(options, about, ranks, place) if scaling == "weak" else strong_points(options, ranks)
    for rank_count, point in points:
        for thread_count in threads:
            yield Run(program.word, rank_count, thread_count, point, number, scaling, label)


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
        folder = path.absolute().parent
        launcher = parse_launcher(study.get("launcher", {}), folder)
        numbered = enumerate(listed(study["series"], "series"), start=1)
        expanded = (
            run for number, series in numbered for run in expand_series(series, number, launcher, folder)
        )
        runs = list(itertools.islice(expanded, MOST_RUNS + 1))
        if len(runs) > MOST_RUNS:
            raise InputError(f"it has more than the limit of {MOST_RUNS} runs")
        for run in runs:
            if objection := run.placed_by(launcher).objection_to(run.ranks, run.threads):
                raise InputError(f"series {run.series}: {objection}")
        return Study(folder, replace(launcher, uses_gpus=any(run.is_on_gpus for run in runs)), runs, path)
    except UnicodeDecodeError as error:
        raise InputError(f"'{path}' is not UTF-8 text") from error
    except (InputError, ValueError, RecursionError) as error:
        raise InputError(f"'{path}': {error}") from error
