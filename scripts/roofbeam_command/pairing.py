"""Finds the runs of two studies that solve the same problem on the same layout."""

import json
from collections.abc import Callable, Collection, Hashable
from functools import partial
from pathlib import PurePath

from roofbeam_command.results import DERIVED, Result, grouped
from roofbeam_command.run_files import DATA

PLACES = {"json", "output", "machine", "config", "checkpoint"}
HOW_IT_IS_TIMED = {"repeat", "warmup", "wisdom", "counters", "energy_counters", "checkpoint_seconds"}
# A comparison may be about just these.
HOW_IT_IS_RUN = {"instruction_set", "memory", "states"}
# A build may choose these too, but where the user gives one, it is part of the problem.
PROBLEM_IF_GIVEN = {"length", "steps", "twice_m", "parity", "weights", "lawson", "columns", "target_columns"}

Reading = Callable[[Result, str], object]


def by_path(result: Result, option: str) -> object:
    value = result.record["parameters"].get(option)
    if option in DATA and isinstance(value, str):
        return str(PurePath(value))
    return None if value is False else value  # A flag that is off is as one that did not exist yet.


def by_content(result: Result, option: str) -> object:
    value = result.record["parameters"].get(option)
    known = option in DATA and isinstance(value, str) and result.fingerprints.get(value)
    return known or by_path(result, option)


def options_of(results: list[Result]) -> set[str]:
    return {option for result in results for option in result.record["parameters"]} - PLACES


def job_of(result: Result, options: Collection[str], read: Reading) -> str:
    values = [read(result, option) for option in sorted(options)]
    return json.dumps([result.kind, result.layout, result.times["unknowns"], values], sort_keys=True)


def latest(results: list[Result]) -> list[Result]:
    """Of the records of one job, those of the latest study, or else the newest."""
    current = [result for result in results if not result.replaced_input]
    options = options_of(current) - HOW_IT_IS_TIMED
    return [
        result
        for twins in grouped(current, lambda result: job_of(result, options, by_path)).values()
        for result in [twin for twin in twins if twin.command] or [max(twins, key=Result.recency)]
    ]


def states_another_problem(before: Result, after: Result) -> bool:
    return any(
        by_path(before, option) != by_path(after, option)
        and any(f" --{option.replace('_', '-')}=" in result.command for result in (before, after))
        for option in PROBLEM_IF_GIVEN
    )


def request_of(result: Result) -> Hashable:
    """What its study asked for, which stays the same when a build changes a default. A config may ask for
    anything, so such a run matches no other."""
    if not result.command or result.record["parameters"].get("config"):
        return id(result)
    return result.command, job_of(result, DATA, by_path)


def pair_up(before: list[Result], after: list[Result]) -> list[tuple[Result, Result]]:
    """By all options first, then without more and more of those that may differ, and last by the command."""
    shared = options_of(before) & options_of(after)
    newer = options_of(before + after) - shared
    job = shared - HOW_IT_IS_TIMED - HOW_IT_IS_RUN
    stages = [shared | newer, shared, shared - HOW_IT_IS_TIMED, job, job.difference(DERIVED)]
    keys: list[Callable[[Result], Hashable]] = [
        partial(job_of, options=each, read=read) for each in stages for read in (by_path, by_content)
    ]
    pairs = []
    for key in [*keys, request_of]:
        earlier, later = grouped(before, key), grouped(after, key)
        pairs += [
            both
            for same in earlier
            for both in zip(earlier[same], later.get(same, []), strict=False)
            if not states_another_problem(*both)
        ]
        taken = {id(result) for both in pairs for result in both}
        before, after = ([each for each in side if id(each) not in taken] for side in (before, after))
    return sorted(pairs, key=lambda both: both[1].order())
