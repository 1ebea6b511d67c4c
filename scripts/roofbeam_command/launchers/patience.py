"""Asking a batch system without adding to its load."""

import re
import sys
import time
from collections.abc import Callable
from typing import TypeVar

from roofbeam_command.errors import CommandError
from roofbeam_command.units import printable

Answer = TypeVar("Answer")

FIRST_PAUSE, LONGEST_PAUSE = 2.0, 30.0
SECONDS_FOR_AN_ANSWER = 120
BUSY = re.compile(
    r"timed out|unable to contact|cannot connect|connection (failure|refused|reset)|zero bytes were"
    r"|temporarily|standby mode|rate limit|MaxJobCount|not responding|unexpected message|slurm_load_jobs",
    re.IGNORECASE,
)


def longer(pause: float) -> float:
    return min(LONGEST_PAUSE, 1.5 * pause)


def one_line(error: CommandError) -> str:
    return " ".join(str(error).split())


def say_busy(error: CommandError) -> None:
    print(printable(f"Waiting for the batch system: {one_line(error)}"), file=sys.stderr, flush=True)


def patiently(ask: Callable[[], Answer]) -> Answer:
    """Asks again, ever more rarely, while the batch system is busy."""
    pause, waited = FIRST_PAUSE, 0.0
    while True:
        try:
            return ask()
        except CommandError as error:
            if not BUSY.search(str(error)) or waited >= SECONDS_FOR_AN_ANSWER:
                raise
            if not waited:
                say_busy(error)
        time.sleep(pause)
        pause, waited = longer(pause), waited + pause
