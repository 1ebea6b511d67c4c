"""One product of roofbeam-ci by the blocked algorithm, beside the paper's three."""

import argparse
import statistics

from roofbeam_command.units import with_prefix
from side_by_side import record_of

PROBLEMS = [
    "--space=pf --protons=4 --neutrons=4",
    "--space=0-5 --protons=5 --neutrons=5 --max-excitation=4",
]
# The algorithm, ranks and threads. Ratios are to the first.
CONTENDERS = [
    ("original", 1, 2),
    ("locality", 1, 2),
    ("balanced", 1, 2),
    ("blocked", 1, 2),
    ("blocked", 2, 1),
]


def product_seconds(problem: str, algorithm: str, ranks: int, threads: int) -> float:
    repeat = 9 if algorithm == "blocked" else 1
    arguments = [*problem.split(), f"--algorithm={algorithm}", "--states=0", f"--repeat={repeat}"]
    return float(record_of("ci", ranks, threads, arguments)["job"]["seconds"]["median"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problem", action="append", metavar="OPTIONS", help="of roofbeam-ci, in one word")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for problem in arguments.problem or PROBLEMS:
        rounds = [[product_seconds(problem, *each) for each in CONTENDERS] for _ in range(arguments.rounds)]
        print(problem)
        for place, (algorithm, ranks, threads) in enumerate(CONTENDERS):
            seconds = statistics.median(times[place] for times in rounds)
            ratios = [times[0] / times[place] for times in rounds]
            print(
                f"  {algorithm} on {ranks} x {threads}: {with_prefix(seconds, 's')}, "
                f"{statistics.median(ratios):.2f} times as fast as the original "
                f"(from {min(ratios):.2f} to {max(ratios):.2f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
