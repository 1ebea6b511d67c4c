"""What a user waits for, from a file to a file with default options and no launcher, beside the job."""

import argparse
import os
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roofbeam_command.files import Json, read_json
from roofbeam_command.programs import checked_output, program
from roofbeam_command.records import PARTS, part_name
from roofbeam_command.units import with_prefix

SMALL_SIZE = 32
SMALL_BOUND = 0.1  # Seconds, as is the allowance.
ALLOWANCE = 0.5


@dataclass(frozen=True)
class Case:
    name: str
    app: str
    arguments: list[str]
    bound: float | None = None  # Otherwise twice the job, plus the allowance.


def cases_in(folder: Path, size: int, particles: int) -> list[Case]:
    """Writes their inputs."""
    random = np.random.default_rng(1)
    cases = []
    for side, bound in ((SMALL_SIZE, SMALL_BOUND), (size, None)):
        np.save(field := folder / f"f{side}.npy", random.standard_normal((side,) * 3))
        cases += [Case(f"{app} {side}³", app, [f"--rhs={field}"], bound) for app in ("fft", "mg")]
    rows = random.random((particles, 4))
    rows[:, 3] -= rows[:, 3].mean()
    np.save(points := folder / "points.npy", rows)
    return [
        *cases,
        Case(f"fmm {particles:,}", "fmm", [f"--input={points}"]),
        Case(f"fmm {particles:,}, periodic", "fmm", [f"--input={points}", "--periodic=1"]),
    ]


def run_alone(case: Case, more: list[str], folder: Path) -> tuple[float, Json]:
    """The seconds of the whole process, and its record. No setting of Open MPI's may shorten its start."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OMPI_MCA_")}
    (folder / "output.npy").unlink(missing_ok=True)
    start = time.perf_counter()
    checked_output([program(case.app), *case.arguments, *more, "--json=record.json"], folder, environment)
    return time.perf_counter() - start, read_json(folder / "record.json")


def report(case: Case, folder: Path, rounds: int) -> None:
    # The job is timed after a warm-up, since a first solve would loosen the bound.
    job = run_alone(case, ["--repeat=3"], folder)[1]["job"]["seconds"]["median"]
    runs = sorted(
        (run_alone(case, ["--output=output.npy"], folder) for _ in range(rounds)), key=lambda run: run[0]
    )
    seconds = statistics.median(run[0] for run in runs)
    bound = case.bound or 2 * job + ALLOWANCE
    parts = runs[len(runs) // 2][1]["whole"]["parts"]
    print(
        f"{case.name}: {with_prefix(seconds, 's')} "
        f"(from {with_prefix(runs[0][0], 's')} to {with_prefix(runs[-1][0], 's')}), "
        f"for a job of {with_prefix(job, 's')}; "
        f"{'within' if seconds <= bound else 'BEYOND'} the bound of {with_prefix(bound, 's')}\n  "
        + ", ".join(f"{part_name(part)} {with_prefix(parts[part], 's')}" for part in PARTS),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256, help="of the larger grids")
    parser.add_argument("--particles", type=int, default=1_000_000)
    parser.add_argument("--app", action="append", choices=["fft", "mg", "fmm"], help="[all]")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", type=Path, help="on the disk to use [the temporary one]")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        folder = Path(scratch).absolute()
        cases = cases_in(folder, arguments.size, arguments.particles)
        for path in folder.iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())  # Or the outputs would wait for the disk to take the inputs.
        for case in cases:
            if case.app in (arguments.app or [case.app]):
                report(case, folder, arguments.rounds)


if __name__ == "__main__":
    main()
