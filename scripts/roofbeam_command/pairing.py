"""Finds the runs of two studies that solve the same problem on the same layout."""

import json
from collections.abc import Callable, Collection, Hashable
from functools import partial
from pathlib import PurePath

from roofbeam_command.results import HOW_IT_IS_TIMED, PLACES, Result, grouped

Reading = Callable[[Result, str], object]


def by_path(result: Result, option: str) -> object:
    value = result.record["parameters"].get(option)
    if option in result.options("reads") and isinstance(value, str):
        return str(PurePath(value))
    return None if value is False else value  # A flag that is off is as one that did not exist yet.


def by_content(result: Result, option: str) -> object:
    value = result.record["parameters"].get(option)
    known = option in result.options("reads") and isinstance(value, str) and result.fingerprints.get(value)
    return known or by_path(result, option)


def of_the_frame(results: list[Result], common: Collection[str], *kinds: str) -> set[str]:
    """Options that all mini-apps share, and theirs of these kinds. Each of an annotated program's is part of
    its problem, whatever its name."""
    mini_apps = (result for result in results if result.about["has_formulas"])
    return {option for result in mini_apps for option in (*common, *result.options(*kinds))}


def options_of(results: list[Result]) -> set[str]:
    options = {option for result in results for option in result.record["parameters"]}
    return options - of_the_frame(results, PLACES, "writes")


def job_of(result: Result, options: Collection[str], read: Reading) -> str:
    values = [read(result, option) for option in sorted(options)]
    return json.dumps([result.kind, result.layout, result.times["unknowns"], values], sort_keys=True)


def latest(results: list[Result]) -> list[Result]:
    """Of the records of one job, those of the latest study, or else the newest."""
    current = [result for result in results if not result.replaced_input]
    options = options_of(current) - of_the_frame(current, HOW_IT_IS_TIMED)
    return [
        result
        for twins in grouped(current, lambda result: job_of(result, options, by_path)).values()
        for result in [twin for twin in twins if twin.command] or [max(twins, key=Result.recency)]
    ]


def states_another_problem(before: Result, after: Result) -> bool:
    return any(
        by_path(before, option) != by_path(after, option)
        and any(f" --{option.replace('_', '-')}=" in result.command for result in (before, after))
        for option in after.options("implied")
    )


def request_of(result: Result) -> Hashable:
    """What its study asked for, which stays the same when a build changes a default. A config may ask for
    anything, so such a run matches no other."""
    if not result.command or result.record["parameters"].get("config"):
        return id(result)
    return result.command, job_of(result, result.options("reads"), by_path)


def pair_up(before: list[Result], after: list[Result]) -> list[tuple[Result, Result]]:
    """By all options first, then without more and more of those that may differ, and last by the command."""
    shared = options_of(before) & options_of(after)
    newer = options_of(before + after) - shared
    untimed = shared - of_the_frame(after, HOW_IT_IS_TIMED)
    # A comparison may be about these.
    job = untimed - of_the_frame(after, ["instruction_set", "exchange"], "incidental")
    stages = [shared | newer, shared, untimed, job, job - of_the_frame(after, [], "tuned", "implied")]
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
