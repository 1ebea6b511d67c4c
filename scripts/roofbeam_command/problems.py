"""The run that a user names after the two dashes, and its records on any ranks. Nothing is solved."""

import math
import re
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from roofbeam_command.errors import CommandError, InputError
from roofbeam_command.files import Json, read_json, write_json
from roofbeam_command.folder import StudyFolder
from roofbeam_command.launchers.mpirun import local_cores
from roofbeam_command.programs import ask_model, dry_run, find_program, installed_apps
from roofbeam_command.records import about_of, exchange_of

SET_BEFORE_THE_DASHES = (
    "ranks",
    "threads",
    "ranks-per-node",
    "machine",
    "json",
    "dry-run",
    "about",
    "help",
    "version",
)
MOST_PROCESSES = 4


class OutOfTimeError(CommandError):
    pass


@dataclass(frozen=True)
class Candidate:
    """A way to run the problem. Its options take the place of the user's."""

    ranks: int
    threads: int
    ranks_per_node: int | None = None
    options: tuple[tuple[str, str], ...] = ()


def option_in(word: str) -> str | None:
    found = re.match(r"--([^=]+)", word)
    return found[1] if found else None


def as_option(name: str) -> str:
    return name.lower().replace("_", "-").lstrip("-")


def process_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(MOST_PROCESSES, local_cores()))


def kernels_of_runs(folder: Path) -> list[str]:
    """The nodes' vectors may be wider than this machine's."""
    if not (folder / "machine.json").exists():
        return []
    environment = read_json(folder / "machine.json").get("environment")
    name = isinstance(environment, dict) and environment.get("instruction_set")
    return [f"--instruction-set={name}"] if name and isinstance(name, str) else []


def require_no_setting_among(arguments: list[str]) -> None:
    for option in filter(SET_BEFORE_THE_DASHES.__contains__, map(option_in, arguments)):
        raise InputError(f"--{option} cannot come after the two dashes")


@dataclass(frozen=True)
class Problem(ABC):
    word: str  # That names its program.
    about: Json
    arguments: list[str]
    runs: list[Json]  # The program's records in the folder.
    folder: Path
    machine: Path

    def for_any_ranks(self) -> Self:
        kept, is_value = [], False
        for word in self.arguments:
            is_dropped = option_in(word) in self.about["rank_options"]
            if not is_dropped and not is_value:
                kept.append(word)
            is_value = is_dropped and "=" not in word
        return replace(self, arguments=kept)

    def growing_option(self) -> str:
        return str(self.about["grows"])

    def exchange_of_runs(self) -> str | None:
        """If they agree on one, and the user says nothing that might choose another."""
        kinds = set(filter(None, map(exchange_of, self.runs)))
        may_choose = {"exchange", "config"} & set(map(option_in, self.arguments))
        return kinds.pop() if len(kinds) == 1 and not may_choose else None

    @abstractmethod
    def write_records(
        self, files: dict[Candidate, Path], deadline: float = math.inf, seconds_each: float = math.inf
    ) -> dict[Candidate, CommandError]:
        """Into one scratch folder. Returns why some have none. The deadline is by `time.monotonic`."""


class ProblemWithFormulas(Problem):
    @cached_property
    def node_alone(self) -> Json:
        """Plans follow the caches of the machine that is predicted. Given its links too, a dry run would
        spend most of its time on routing messages, which the prediction does again."""
        machine = ask_model("machine", {"machine": self.machine})
        return machine | {"messages": dict.fromkeys(machine["messages"])}

    def write_records(
        self, files: dict[Candidate, Path], deadline: float = math.inf, seconds_each: float = math.inf
    ) -> dict[Candidate, CommandError]:
        write_json(node := next(iter(files.values())).with_name("node.json"), self.node_alone)
        common = [f"--machine={node}", *kernels_of_runs(self.folder), *self.arguments]
        if exchange := self.exchange_of_runs():
            common.insert(0, f"--exchange={exchange}")

        def refusal_of(candidate: Candidate) -> CommandError | None:
            options = [("ranks", candidate.ranks), ("threads", candidate.threads), *candidate.options]
            if candidate.ranks_per_node:
                options.append(("ranks-per-node", candidate.ranks_per_node))
            arguments = [*common, *(f"--{name}={value}" for name, value in options)]
            seconds = min(seconds_each, deadline - time.monotonic())
            try:
                if seconds > 0:
                    dry_run(
                        self.word,
                        arguments,
                        files[candidate],
                        timeout=seconds if seconds < math.inf else None,
                    )
                    return None
            except CommandError as error:
                return error
            except subprocess.TimeoutExpired:
                pass
            return OutOfTimeError(f"the dry run on {candidate.ranks} ranks took too long")

        with process_pool() as pool:
            return {each: why for each, why in zip(files, pool.map(refusal_of, files), strict=True) if why}


class ProblemWithLaws(Problem):
    """Of a program that only has annotations, and is never started."""

    def given_options(self) -> Iterator[tuple[str, str]]:
        words = iter(self.arguments)
        for word in words:
            name, has_value, value = word.partition("=")
            if not word.startswith("--"):
                raise InputError(f"'{word}' is not an option; give a parameter as --NAME=NUMBER")
            yield name, value if has_value else next(words, "")

    def parameters(self, options: tuple[tuple[str, str], ...]) -> dict[str, float]:
        names = {as_option(name): name for run in self.runs for name in run["parameters"]}
        parameters = {}
        for given, text in (*self.given_options(), *options):
            if (option := as_option(given)) not in names:
                require_no_setting_among([f"--{option}"])
                known = ", ".join(f"--{name}" for name in names) or "none"
                raise InputError(f"--{option} is not a parameter of {self.word}, whose runs recorded {known}")
            try:
                value = float(text)
            except ValueError:
                value = math.nan
            if not math.isfinite(value):
                raise InputError(f"--{option} needs a number, and has '{text}'")
            parameters[names[option]] = value
        return parameters

    def growing_option(self) -> str:
        """The only parameter that its runs varied."""
        values = {(name, value) for run in self.runs for name, value in run["parameters"].items()}
        names = [name for name, _ in values]
        varied = {name for name in names if names.count(name) > 1}
        return as_option(varied.pop()) if len(varied) == 1 else ""

    def write_records(
        self, files: dict[Candidate, Path], deadline: float = math.inf, seconds_each: float = math.inf
    ) -> dict[Candidate, CommandError]:
        refusals: dict[Candidate, CommandError] = {}
        for options in dict.fromkeys(candidate.options for candidate in files):
            alike = [candidate for candidate in files if candidate.options == options]
            request = {
                "folder": self.folder,
                "machine": self.machine,
                "program": Path(self.word).name,
                "parameters": self.parameters(options),
                "layouts": [{"ranks": each.ranks, "threads": each.threads} for each in alike],
            }
            try:
                records = ask_model("forecast", request)["records"]
            except InputError as error:
                refusals |= dict.fromkeys(alike, error)
                continue
            for candidate, record in zip(alike, records, strict=True):
                if record:
                    write_json(files[candidate], record)
                else:
                    refusals[candidate] = InputError(f"the laws do not reach {candidate.ranks} ranks")
        return refusals


def problem_of(word: str, arguments: list[str], folder: Path, machine: Path) -> Problem:
    records = list(StudyFolder(folder).records().values())
    name = Path(word).name
    without_formulas = [record for record in records if not about_of(record)["has_formulas"]]
    annotated = [record for record in without_formulas if record["environment"].get("program") == name] or [
        record for record in without_formulas if record["app"] == name
    ]
    # Such a program need not be on this machine.
    if annotated and word not in installed_apps():
        return ProblemWithLaws(word, about_of(annotated[0]), arguments, annotated, folder, machine)
    program = find_program(word)
    if program.about is None:
        raise InputError(
            f"'{folder}' holds no run of {name}, which has no formulas; run roofbeam sweep first"
        )
    require_no_setting_among(arguments)
    runs = [record for record in records if record["app"] == program.name]
    return ProblemWithFormulas(program.word, program.about, arguments, runs, folder, machine)
