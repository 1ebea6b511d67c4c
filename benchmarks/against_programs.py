"""A call from each of the four languages beside the job of the mini-app, on small and large inputs."""

import argparse
import os
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roofbeam_command.units import with_prefix
from side_by_side import launch, record_of

WARM_UP = 2
LAYOUTS = ((1, 2), (2, 1))


@dataclass(frozen=True)
class Case:
    solver: str
    size: int  # Cells along an axis, or points. Otherwise the options say.
    options: str
    repeats: int


CASES = {
    "small": [
        Case("fft", 16, "bc=periodic", 1001),
        Case("mg", 16, "bc=dirichlet", 501),
        Case("fmm", 1000, "tolerance=1e-6", 101),
        Case("combi", 0, "lmin=2,2 lmax=5,5", 1001),
        Case("ci", 0, "space=sd protons=2 neutrons=2", 1001),
    ],
    "medium": [
        Case("fft", 75, "bc=dirichlet", 101),
        Case("mg", 75, "bc=periodic", 21),
        Case("fmm", 50_000, "tolerance=1e-3", 15),
        Case("combi", 0, "lmin=3,3,3 lmax=7,7,7", 101),
        Case("ci", 0, "space=sd protons=4 neutrons=4", 101),
    ],
    "large": [
        Case("fft", 256, "bc=periodic", 9),
        Case("mg", 256, "bc=dirichlet", 3),
        Case("mg", 256, "method=fmg", 7),
        Case("fmm", 1_000_000, "tolerance=1e-6", 3),
        Case("combi", 0, "lmin=4,4,4 lmax=10,10,10", 15),
        Case("ci", 0, "space=pf protons=4 neutrons=4", 7),
    ],
}


def callers() -> dict[str, list[str]]:
    built = Path(os.environ["ROOFBEAM_BIN"]).parent / "benchmarks"
    names = {"C++": "cpp-caller", "C": "c-caller", "Fortran": "fortran-caller"}
    compiled = {language: [str(built / name)] for language, name in names.items() if (built / name).exists()}
    return compiled | {"Python": [sys.executable, str(Path(__file__).parent / "callers" / "caller.py")]}


def program_arguments(case: Case, folder: Path) -> list[str]:
    """The callers' input is random. So is f here, since multigrid's cycles depend on it."""
    arguments = [f"--{option}" for option in case.options.split()] + [f"--repeat={case.repeats}"]
    if case.solver in ("fft", "mg"):
        np.save(folder / "f.npy", np.random.default_rng(0).random([case.size] * 3) - 0.5)
        return [*arguments, f"--rhs={folder / 'f.npy'}"]
    return arguments + {"fmm": [f"--particles={case.size}"], "ci": ["--states=0"]}.get(case.solver, [])


def seconds_of_call(caller: list[str], case: Case, ranks: int, threads: int) -> float:
    size = case.size // ranks if case.solver == "fmm" else case.size
    printed = launch(
        ranks, threads, [*caller, case.solver, str(size), case.options, str(case.repeats + WARM_UP)]
    )
    return statistics.median(map(float, printed.split()[WARM_UP:]))


def report(case: Case, ranks: int, threads: int, rounds: int) -> None:
    jobs: list[float] = []
    calls: dict[str, list[float]] = {language: [] for language in callers()}
    with tempfile.TemporaryDirectory() as folder:
        arguments = program_arguments(case, Path(folder))
        for _ in range(rounds):
            jobs.append(record_of(case.solver, ranks, threads, arguments)["job"]["seconds"]["median"])
            for language, caller in callers().items():
                calls[language].append(seconds_of_call(caller, case, ranks, threads))
    job = statistics.median(jobs)
    parts = [
        f"{language} {with_prefix(seconds, 's')} ({seconds / job:.2f} times)"
        for language, seconds in zip(calls, map(statistics.median, calls.values()), strict=True)
    ]
    problem = f"{case.solver} {case.size or ''} {case.options}".replace("  ", " ")
    print(
        f"{problem} on {ranks} x {threads}: the job {with_prefix(job, 's')}; {', '.join(parts)}", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solvers", nargs="*", help="fft, mg, fmm, combi or ci [all]")
    parser.add_argument("--sizes", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for size in arguments.sizes:
        for case in CASES[size]:
            for layout in LAYOUTS if case.solver in (arguments.solvers or [case.solver]) else ():
                report(case, *layout, arguments.rounds)


if __name__ == "__main__":
    main()
