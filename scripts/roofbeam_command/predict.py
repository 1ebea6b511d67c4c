"""Has a run not yet made planned and priced."""

import math
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json
from roofbeam_command.fit import study_folder
from roofbeam_command.problems import Candidate, Problem, problem_of
from roofbeam_command.programs import ask_model
from roofbeam_command.project import machine_file
from roofbeam_command.run_files import files_in, read_by, written_by
from roofbeam_command.settings import MOST_RANKS, count

SECONDS_FOR_OTHER_RANKS = 4


@dataclass(frozen=True)
class Setting:
    """Whose model predicts, and for which ranks on which machine."""

    folder: Path
    ranks: int = 1
    threads: int = 1
    ranks_per_node: int | None = None
    machine: str | None = None
    year: float | None = None
    scale: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        study_folder(self.folder)
        for name in ("ranks", "threads", "ranks_per_node"):
            if (value := getattr(self, name)) is not None:
                count(value, f"--{name.replace('_', '-')}")
        if self.year is not None and not math.isfinite(self.year):
            raise InputError("--year must be a number")

    def machine_path(self) -> Path:
        return machine_file(self.machine) if self.machine else self.folder / "machine.json"

    def candidate(self, ranks: int) -> Candidate:
        return Candidate(ranks, self.threads, self.ranks_per_node)

    def request(self) -> Json:
        given = {"ranks_per_node": self.ranks_per_node, "year": self.year, "scale": self.scale or None}
        return {"folder": self.folder, "machine": self.machine_path()} | {
            key: value for key, value in given.items() if value is not None
        }

    def as_asked(self, prediction: Json, problem: Problem) -> Json:
        """With the what-ifs, and the user's machine in place of the dry run's."""
        if problem.about["has_formulas"]:
            prediction["parameters"]["machine"] = str(self.machine_path())
        if problem.exchange_of_runs() == "messages" and prediction["ranks_per_node"] > 1:
            prediction["assumptions"].append("A node's ranks pass messages, as they did in the runs.")
        return prediction | {"scale": self.scale}

    def inputs(self) -> list[Path]:
        return [*study_folder(self.folder).files_in_use(), self.machine_path()]

    def problem(self, word: str, arguments: list[str]) -> Problem:
        return problem_of(word, arguments, self.folder, self.machine_path())


def files_of(prediction: Json, problem: Problem) -> list[Path]:
    """The program, and those that the predicted run names, also inside its config."""
    options = (*read_by(problem.about), *written_by(problem.about))
    return [*[Path(problem.word)] * ("/" in problem.word), *files_in(prediction["parameters"], options)]


def plans_on_other_ranks(setting: Setting, problem: Problem, scratch: Path) -> list[Path]:
    """Powers of two, from one rank to well beyond the run's, as far as a few seconds allow."""
    most = min(MOST_RANKS, max(1 << 16, 4 * setting.ranks))
    others = [1 << power for power in range(most.bit_length()) if 1 << power != setting.ranks]
    files = {setting.candidate(ranks): scratch / f"{ranks}.json" for ranks in others}
    refused = problem.for_any_ranks().write_records(files, time.monotonic() + SECONDS_FOR_OTHER_RANKS)
    return [file for candidate, file in files.items() if candidate not in refused]


def predict_problem(setting: Setting, problem: Problem, with_scaling: bool = True) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        record = Path(scratch) / "record.json"
        for refusal in problem.write_records({setting.candidate(setting.ranks): record}).values():
            raise refusal
        ladder = plans_on_other_ranks(setting, problem, Path(scratch)) if with_scaling else []
        answer = ask_model("predict", setting.request() | {"record": record, "ladder": ladder})
    return setting.as_asked(answer, problem)


def predict(setting: Setting, word: str, arguments: list[str], with_scaling: bool = True) -> Json:
    return predict_problem(setting, setting.problem(word, arguments), with_scaling)
