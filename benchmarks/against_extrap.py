"""Fits small runs and predicts ones with 4 to 8 times their work, beside Extra-P on the same runs."""

import argparse
import json
import statistics
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from extrap.fileio.file_reader.json_file_reader import JsonFileReader
from extrap.modelers.model_generator import ModelGenerator

from roofbeam_command.files import Json, read_json
from roofbeam_command.folder import StudyFolder
from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.predict import Setting, predict
from roofbeam_command.study import Run, Study
from roofbeam_command.sweep import sweep
from roofbeam_command.units import aligned, percent
from side_by_side import record_of

LAYOUTS = [(1, 1), (2, 1), (1, 2)]
Options = dict[str, str]


def sizes(name: str, *values: int, **others: str) -> list[Options]:
    return [{name: str(value), **others} for value in values]


def schemes(*levels: int) -> list[Options]:
    return [{"lmin": "4,4,4", "lmax": f"{level},{level},{level}"} for level in levels]


def nuclei(*numbers: tuple[int, int]) -> list[Options]:
    return [{"space": "pf", "protons": str(z), "neutrons": str(n), "states": "0"} for z, n in numbers]


# The runs that are fitted, and those that are predicted. Extra-P needs five.
PROBLEMS = {
    "fft": (sizes("size", 64, 96, 120, 144, 180), sizes("size", 288, 336)),
    "mg": (sizes("size", 48, 64, 88, 112, 144), sizes("size", 232, 280)),
    "fmm": (
        sizes("particles", 15_000, 30_000, 60_000, 100_000, 150_000),
        sizes("particles", 700_000, 1_000_000),
    ),
    "combi": (schemes(5, 6, 7, 8, 9), schemes(11)),
    "ci": (nuclei((2, 2), (2, 3), (3, 3), (2, 4), (3, 4)), nuclei((4, 4))),
}


@dataclass
class Trial:
    run: Run
    measured: list[float]
    memory: float
    prediction: Json
    by_extrap: float
    work_ratio: float


def extrap_seconds(records: list[Json], unknowns: int, scratch: Path) -> float:
    """Its default modeller, on the same medians, with the unknowns for its parameter."""
    points = (
        {"params": {"n": record["layout"]["unknowns"]}, "value": record["job"]["seconds"]["median"]}
        for record in records
    )
    file = scratch / "extrap.jsonl"
    file.write_text("".join(json.dumps(point) + "\n" for point in points))
    experiment = JsonFileReader().read_experiment(file)
    generator = ModelGenerator(experiment)
    generator.model_all()
    [model] = generator.models.values()
    return float(model.hypothesis.function.evaluate(unknowns))


def trials_of(app: str, rounds: int, scratch: Path) -> list[Trial]:
    small, large = (
        [Run(app, *layout, options, 1, "strong") for options in problems for layout in LAYOUTS]
        for problems in PROBLEMS[app]
    )
    folder = StudyFolder(scratch / app)
    with (scratch / "log").open("w") as log, redirect_stdout(log), redirect_stderr(log):
        sweep(
            Study(
                scratch, Launcher(), [replace(run, options=run.options | {"repeat": "15"}) for run in small]
            ),
            folder,
        )
    seen = [read_json(path) for path in folder.runs.iterdir()]
    made = [
        [record_of(app, run.ranks, run.threads, [*run.arguments(), "--repeat=5"]) for run in large]
        for _ in range(rounds)
    ]
    trials = []
    for run, *records in zip(large, *made, strict=True):
        alike = [
            record for record in seen if (record["ranks"], record["threads"]) == (run.ranks, run.threads)
        ]
        trials.append(
            Trial(
                run,
                [record["job"]["seconds"]["median"] for record in records],
                records[0]["peak_memory_bytes"],
                predict(
                    Setting(folder.path, run.ranks, run.threads), app, run.arguments(), with_scaling=False
                ),
                extrap_seconds(alike, records[0]["layout"]["unknowns"], scratch),
                records[0]["job"]["flops"] / max(record["job"]["flops"] for record in alike),
            )
        )
    return trials


def summary(name: str, trials: list[Trial]) -> list[str]:
    """Every single run counts, so the errors include the noise."""
    pairs = [(trial, seconds) for trial in trials for seconds in trial.measured]

    def spread(errors: list[float]) -> str:
        return f"{percent(statistics.median(map(abs, errors)))} / {percent(max(map(abs, errors)))}"

    inside = [
        low <= seconds <= high for trial, seconds in pairs for low, high in [trial.prediction["interval"]]
    ]
    widths = [trial.prediction["interval"][1] / trial.prediction["seconds"] for trial in trials]
    return [
        name,
        f"{min(trial.work_ratio for trial in trials):.1f} to {max(trial.work_ratio for trial in trials):.1f}",
        spread([trial.prediction["seconds"] / seconds - 1 for trial, seconds in pairs]),
        spread([trial.by_extrap / seconds - 1 for trial, seconds in pairs]),
        spread([max(trial.measured) / min(trial.measured) - 1 for trial in trials]),
        f"{sum(inside)} of {len(inside)}",
        f"{statistics.median(widths):.2f}",
        spread([trial.prediction["memory_bytes_per_rank"] / trial.memory - 1 for trial in trials]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--app", action="append", choices=list(PROBLEMS))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trials = {app: trials_of(app, arguments.rounds, Path(scratch)) for app in arguments.app or PROBLEMS}
    trials["all"] = [trial for of_app in trials.values() for trial in of_app]
    header = ["median / worst", "work", "roofbeam", "Extra-P", "noise", "in interval", "its factor", "memory"]
    print(aligned([header, *(summary(name, each) for name, each in trials.items())]))


if __name__ == "__main__":
    main()
