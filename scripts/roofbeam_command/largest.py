"""Finds the largest problem that fits in the memory of a layout's nodes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from roofbeam_command.errors import InputError
from roofbeam_command.files import Json
from roofbeam_command.problems import Candidate, as_option
from roofbeam_command.trials import Trials

GROWTHS = (2, 4, 8, 16)
PARTS = 5
RESOLUTION = 10_000
MOST = 10**15


def value_of(option: str, prediction: Json) -> Any:
    return {as_option(name): value for name, value in prediction["parameters"].items()}.get(option)


def numbers_in(value: Any) -> list[float]:
    """Empty, unless all are positive."""
    items = value if isinstance(value, list) else [value]
    return items if all(type(item) in (int, float) and item > 0 for item in items) else []


def require_growable(option: str, prediction: Json) -> None:
    if not numbers_in(value_of(option, prediction)):
        names = (as_option(name) for name, value in prediction["parameters"].items() if numbers_in(value))
        raise InputError(f"--grow needs an option that is a number in this run, as are {', '.join(names)}")


def largest_size(first: int, room: float, bytes_at: Callable[[list[int]], list[int | None]]) -> int:
    """Or 0, if none fits or the bytes do not grow. A size that is refused has none."""
    tried: dict[int, int | None] = {}
    sizes = [first]
    while sizes:
        tried.update(zip(sizes, bytes_at(sizes), strict=True))
        fitting = {size: needed for size, needed in tried.items() if needed is not None and needed <= room}
        too_large = [size for size, needed in tried.items() if needed is not None and needed > room]
        # Until one fits, what is refused below them is taken to be too small for so many ranks.
        low = max(fitting or (size for size in tried if size < min(too_large, default=0)), default=0)
        if high := min((size for size in tried if size > low), default=0):
            steps = range(PARTS if high - low > low // RESOLUTION else 0)
            sizes = sorted({low + (high - low) * step // PARTS for step in steps} - {low})
        elif low > MOST or len(set(fitting.values())) == 1 < len(fitting):
            return 0
        else:
            sizes = [growth * low for growth in GROWTHS]
    return max(fitting, default=0)


def largest_fitting(trials: Trials, layout: Candidate, prediction: Json, option: str) -> Json | None:
    """Its prediction, on the program's own grid. A list grows in proportion."""
    shape = numbers_in(value_of(option, prediction))
    if not shape or prediction["fits"] is None or not (planned := trials.modelled_bytes([layout])):
        return None

    def candidate(size: int) -> Candidate:
        items = (max(1, round(size * (item / max(shape)))) for item in shape)
        return replace(layout, options=((option, ",".join(map(str, items))),))

    def bytes_at(sizes: list[int]) -> list[int | None]:
        return list(map(trials.modelled_bytes(list(map(candidate, sizes))).get, map(candidate, sizes)))

    if gpu := prediction.get("gpu"):
        room = (gpu["memory_bytes"] or 0) * planned[layout] / gpu["needed_bytes"]
    else:
        # What the fit adds for the program and MPI is the same for each size.
        added = prediction["memory_bytes_per_rank"] - planned[layout]
        room = prediction["node"]["memory_bytes"] / prediction["ranks_per_node"] - added
    size = largest_size(max(1, round(max(shape))), room, bytes_at)
    return trials.make([candidate(size)]).get(candidate(size)) if size else None
