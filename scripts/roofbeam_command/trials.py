"""Predictions of many ways to run one problem, each made once."""

import math
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from roofbeam_command.errors import CommandError
from roofbeam_command.files import Json, read_json
from roofbeam_command.predict import Setting
from roofbeam_command.problems import Candidate, OutOfTimeError, Problem, process_pool
from roofbeam_command.programs import ask_model

SECONDS_FOR_A_DRY_RUN = 20
MOST_SECONDS = 180
# Counted in layouts and not timed, so that a question always has the same answer.
EFFORT_FOR_REFINING = 1000
RANKS_WORTH_A_LAYOUT = 2000  # Routing their messages takes about as long as a dry run.
MOST_IN_A_REQUEST = 32  # Each repeats the fit, but several are answered side by side.


class Trials:
    def __init__(self, setting: Setting, problem: Problem) -> None:
        self.setting, self.problem = setting, problem
        self.predictions: dict[Candidate, Json] = {}
        self.refusals: dict[Candidate, CommandError] = {}
        self.deadline = time.monotonic() + MOST_SECONDS
        self.is_cut_short = False

    def may_refine(self) -> bool:
        """Asked before work that an answer can do without."""
        effort = sum(1 + each.ranks / RANKS_WORTH_A_LAYOUT for each in self.predictions)
        self.is_cut_short |= effort >= EFFORT_FOR_REFINING
        return effort < EFFORT_FOR_REFINING

    def make(self, candidates: Iterable[Candidate]) -> dict[Candidate, Json]:
        """The predictions of those that the program takes."""
        wanted = list(dict.fromkeys(candidates))
        new = [each for each in wanted if each not in self.predictions and each not in self.refusals]
        if new:
            self.price(new)
        return {each: self.predictions[each] for each in wanted if each in self.predictions}

    @contextmanager
    def records(self, candidates: list[Candidate]) -> Iterator[dict[Candidate, Path]]:
        """The files of those that the program takes."""
        with tempfile.TemporaryDirectory() as scratch:
            files = {each: Path(scratch) / f"{place}.json" for place, each in enumerate(candidates)}
            refusals = self.problem.write_records(files, self.deadline, SECONDS_FOR_A_DRY_RUN)
            self.refusals |= refusals
            self.is_cut_short |= any(isinstance(refusal, OutOfTimeError) for refusal in refusals.values())
            yield {each: file for each, file in files.items() if each not in refusals}

    def price(self, candidates: list[Candidate]) -> None:
        with self.records(candidates) as files, process_pool() as pool:

            def price_some(some: list[Candidate]) -> None:
                placed = [{"record": files[each], "ranks_per_node": each.ranks_per_node} for each in some]
                answer = ask_model("predict-each", self.setting.request() | {"candidates": placed})
                for each, prediction in zip(some, answer["predictions"], strict=True):
                    self.predictions[each] = self.setting.as_asked(prediction, self.problem)

            requests = math.ceil(len(files) / MOST_IN_A_REQUEST)
            list(pool.map(price_some, (list(files)[first::requests] for first in range(requests))))

    def modelled_bytes(self, candidates: list[Candidate]) -> dict[Candidate, int]:
        """Of the largest rank on its device, which needs no fit."""
        with self.records(candidates) as files:
            layouts = {each: read_json(file)["layout"] for each, file in files.items()}
        return {
            each: layout.get("modelled_gpu_memory_bytes", layout["modelled_memory_bytes"])
            for each, layout in layouts.items()
        }

    def any_prediction(self) -> Json:
        """Which describes the machine, with the year and the what-ifs."""
        # A large problem may be refused on few ranks. If it is on any, the fault is in its options.
        for ranks in (1, 64, 4096):
            for prediction in self.make([Candidate(ranks, 1, 1)]).values():
                return prediction
        raise self.refusals[Candidate(1, 1, 1)]
