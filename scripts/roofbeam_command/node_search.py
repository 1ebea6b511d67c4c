"""Finds the best layout on so many nodes, and the fewest nodes that meet a goal.

More nodes can be slower, so the search prefers round counts, and then looks again below what it has found.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from roofbeam_command.files import Json
from roofbeam_command.layouts import (
    full_layouts,
    grids_of,
    round_counts_between,
    sparse_layouts,
    thread_choices,
)
from roofbeam_command.prediction_text import fullest_share
from roofbeam_command.problems import Candidate
from roofbeam_command.results import spread_out
from roofbeam_command.trials import Trials

DEFAULT_MOST_CORES = 1 << 20
RUNGS_FOR_A_GAIN = 3
COUNTS_AT_ONCE = 2
COUNTS_AROUND_THE_FASTEST = 8
COUNTS_JUST_BELOW = 12
NEAR_MISSES = 3
NEAR = 1.5  # Times the goal. Another grid or idle cores seldom gain more.
LEAST_GAIN = 1.01  # From several doublings of the nodes, for more to be tried.
GRID = "grid"

Outcome = tuple[Candidate, Json]


@dataclass(frozen=True)
class Goal:
    """A run fits in memory, and takes at most so long."""

    deadline: float = math.inf
    jobs: int | None = None  # The run is its job so many times, and nothing else.
    at_upper_end: bool = False

    def times(self, prediction: Json) -> Json:
        of_run = prediction if self.jobs else prediction["whole"] or prediction
        jobs = self.jobs or 1
        return {"seconds": jobs * of_run["seconds"], "interval": [jobs * end for end in of_run["interval"]]}

    def seconds(self, prediction: Json) -> float:
        times = self.times(prediction)
        return float(times["interval"][1] if self.at_upper_end else times["seconds"])

    def is_met_by(self, prediction: Json) -> bool:
        return prediction["fits"] is not False and self.seconds(prediction) <= self.deadline

    def excess(self, prediction: Json) -> float:
        """Of its time or its memory, as a factor."""
        return max(self.seconds(prediction) / self.deadline, memory_excess(prediction))

    def order(self, outcome: Outcome) -> tuple[float, float, int]:
        candidate, prediction = outcome
        return memory_excess(prediction), self.seconds(prediction), len(candidate.options)


def memory_excess(prediction: Json) -> float:
    return fullest_share(prediction) if prediction["fits"] is False else 0


class NodeSearch:
    def __init__(self, trials: Trials, threads: int | None = None, most_nodes: int | None = None) -> None:
        self.trials = trials
        prediction = trials.any_prediction()
        self.cores: int = prediction["node"]["cores"]
        self.machine_nodes: int | None = prediction["machine_nodes"]
        self.most_nodes = most_nodes or self.machine_nodes or max(1, DEFAULT_MOST_CORES // self.cores)
        self.seen_threads = {run["threads"] for run in trials.problem.runs}
        self.threads = [threads] if threads else thread_choices(self.seen_threads, self.cores)
        if gpu := prediction.get("gpu"):
            # Each rank has a GPU to itself, and gains nothing from threads.
            self.threads = [threads or 1]
            self.cores = min(self.cores, gpu["count"] * self.threads[0])
        self.found: dict[int, dict[Candidate, Json]] = defaultdict(dict)  # By their nodes.
        self.sampled: set[int] = set()
        self.examined: set[int] = set()

    def try_out(self, candidates: list[Candidate]) -> None:
        for candidate, prediction in self.trials.make(candidates).items():
            self.found[prediction["nodes"]][candidate] = prediction

    def ranked(self, nodes: int, goal: Goal) -> list[Outcome]:
        return sorted(self.found.get(nodes, {}).items(), key=goal.order)

    def fastest(self, goal: Goal) -> list[Outcome]:
        """The best of each count of nodes, and the best of those first."""
        return sorted((self.ranked(nodes, goal)[0] for nodes in self.found), key=goal.order)

    def least_meeting(self, goal: Goal) -> int:
        """Or 0."""
        meeting = (nodes for nodes, each in self.found.items() if any(map(goal.is_met_by, each.values())))
        return min(meeting, default=0)

    def fill(self, counts: Collection[int], choices: Collection[int]) -> None:
        """Full nodes with each choice of threads, on the program's own grid."""
        self.try_out(
            [
                each
                for nodes in counts
                for threads in choices
                for each in full_layouts(nodes, threads, self.cores)
            ]
        )

    def sample(self, counts: Collection[int]) -> None:
        self.fill(counts, [self.threads[0], *spread_out(self.threads[1:], 2)])
        self.sampled.update(counts)

    def best_threads(self, nodes: int, goal: Goal) -> list[int]:
        """Of all layouts, and of those whose threads were run."""
        ranked = [candidate.threads for candidate, _ in self.ranked(nodes, goal)] or self.threads
        return [ranked[0], next(filter(self.seen_threads.__contains__, ranked), self.threads[0])]

    def examine(self, counts: Collection[int], goal: Goal) -> None:
        """All choices of threads, then idle cores with the best, and then the grids of the best two."""
        self.fill(counts, self.threads)
        layouts = []
        for nodes in counts:
            for threads in self.best_threads(nodes, goal):
                layouts += full_layouts(nodes, threads, self.cores, 2) + sparse_layouts(
                    nodes, threads, self.cores
                )
        self.try_out(layouts)
        about = self.trials.problem.about
        if about["grid_dimensions"] and GRID in about["rank_options"]:
            self.try_out(
                [
                    replace(best, options=((GRID, ",".join(map(str, grid))),))
                    for nodes in counts
                    for best in self.leaders(nodes, goal)
                    for grid in grids_of(best.ranks, about["grid_dimensions"])
                    if list(grid) != self.found[nodes][best]["parameters"].get(GRID)
                ]
            )
        self.sampled.update(counts)
        self.examined.update(counts)

    def leaders(self, nodes: int, goal: Goal) -> list[Candidate]:
        return [candidate for candidate, _ in self.ranked(nodes, goal) if not candidate.options][:2]

    def climb(self, goal: Goal) -> None:
        """Doubles the nodes until some meet the goal, or more no longer help."""
        powers = (1 << power for power in range(self.most_nodes.bit_length()))
        rungs = sorted({*powers, self.most_nodes})
        self.sample([1])
        if not self.ranked(1, goal):  # The problem may be too small for a full node.
            self.examine([1], goal)
        least = math.inf
        for start in range(1, len(rungs), RUNGS_FOR_A_GAIN):
            for nodes in (counts := rungs[start : start + RUNGS_FOR_A_GAIN]):
                if self.least_meeting(goal):
                    return
                self.sample([nodes])
            best = [prediction for nodes in counts for _, prediction in self.ranked(nodes, goal)[:1]]
            seconds = min((goal.seconds(each) for each in best if not memory_excess(each)), default=math.inf)
            if LEAST_GAIN * seconds > least or (self.found and not best):
                return
            least = seconds

    def look_around_the_fastest(self, goal: Goal) -> None:
        for _, prediction in self.fastest(goal)[:1]:
            nodes = prediction["nodes"]
            self.sample(
                round_counts_between(nodes // 2, min(2 * nodes, self.most_nodes), COUNTS_AROUND_THE_FASTEST)
            )

    def narrow(
        self, goal: Goal, tried: set[int], at_once: int, try_counts: Callable[[list[int]], None]
    ) -> None:
        """Closes the gap between the fewest nodes that meet the goal and the next fewer that were tried."""
        while True:
            best = self.least_meeting(goal)
            low = max(nodes for nodes in {*tried, best // 2} if nodes < best)
            if not (counts := round_counts_between(low, best, at_once)):
                return
            try_counts(counts)
            tried.update(counts)

    def near_misses(self, goal: Goal) -> list[int]:
        """The counts below the best whose other layouts may yet meet the goal."""
        best = self.least_meeting(goal) or math.inf
        excess = {
            nodes: min(map(goal.excess, each.values())) for nodes, each in self.found.items() if nodes < best
        }
        nearest = sorted((nodes for nodes in excess if excess[nodes] < NEAR), key=excess.__getitem__)
        return nearest[:NEAR_MISSES]

    def roughly_fewest(self, goal: Goal) -> int:
        """Or 0, if no count meets the goal."""

        def fill_like_the_neighbours(counts: list[int]) -> None:
            above = self.least_meeting(goal)
            below = max((nodes for nodes in self.sampled if nodes < above), default=above)
            self.fill(counts, sorted({self.best_threads(nodes, goal)[0] for nodes in (below, above)}))

        self.climb(goal)
        if not self.least_meeting(goal):
            self.look_around_the_fastest(goal)
        if self.least_meeting(goal):
            self.narrow(goal, set(self.sampled), COUNTS_AT_ONCE, fill_like_the_neighbours)
        return self.least_meeting(goal)

    def step_down(self, goal: Goal) -> None:
        """Tries the counts that may yet be fewer than the best so far, the likeliest first."""

        def examine(counts: list[int]) -> None:
            if not self.examined.issuperset(counts) and self.trials.may_refine():
                self.examine(counts, goal)
            else:
                self.sample(counts)

        best = self.least_meeting(goal)
        if self.trials.may_refine():
            self.fill(range(max(1, best - COUNTS_JUST_BELOW), best), self.best_threads(best, goal)[:1])
        if self.least_meeting(goal) < best:
            return
        for nodes in (best - 1, *self.near_misses(goal)):
            examine([nodes])
            if self.least_meeting(goal) < best:
                self.narrow(goal, set(self.examined), 1, examine)
                return

    def fewest(self, goal: Goal) -> int:
        if not self.roughly_fewest(goal) and self.trials.may_refine():
            self.examine([prediction["nodes"] for _, prediction in self.fastest(goal)[:2]], goal)
        best = 0
        while self.least_meeting(goal) not in (0, 1, best):
            best = self.least_meeting(goal)
            self.step_down(goal)
        return self.least_meeting(goal)
