"""Tests the GPU's back end, and times it beside cuFFT and the host's cores."""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from roofbeam_command.errors import CommandError
from roofbeam_command.launchers.mpirun import Launcher, local_cores
from roofbeam_command.units import aligned, with_prefix
from side_by_side import output_of, record_of

BUILD = Path(os.environ["ROOFBEAM_BIN"]).absolute().parent
# compute-sanitizer takes up to a hundred times as long.
SMALL_TESTS = "*ThreePasses*:*MarchesTheSweeps*:*KeepsItsAccuracy*:*HardFamilies*"


@dataclass(frozen=True)
class Case:
    words: str
    most_milliseconds: float | None = None  # On an H100.
    cufft_side: int | None = None
    least_gain: float = 1.2  # Over cuFFT's periodic solve.
    on_host: bool = False


CASES = [
    *(Case(f"fft --size={side}", cufft_side=side, on_host=side != 384) for side in (256, 384, 512)),
    *(Case(f"fft --size={side} --bc=dirichlet", None, side, 1) for side in (256, 384, 512)),
    Case("mg --size=256", 4.6, on_host=True),
    Case("mg --size=512", 28, on_host=True),
    *(
        Case(f"fmm --particles={10**power} --tolerance={tolerance}", most, on_host=most == 8)
        for power, limits in ((6, (4, 8, 18)), (7, (30, 75, 180)))
        for tolerance, most in zip(("1e-3", "1e-6", "1e-9"), limits, strict=True)
    ),
    Case("ci --space=pf --protons=4 --neutrons=4 --states=0", 0.8, on_host=True),
    Case("ci --space=pf --protons=6 --neutrons=6 --states=0", 100),
]
SMALL_CASES = [
    Case("fft --size=16", on_host=True),
    Case("mg --size=16"),
    Case("ci --space=sd --protons=2 --neutrons=2 --states=0"),
]


def passes_tests(ranks: int, prefix: list[str], chosen: str) -> bool:
    launcher = Launcher(prefix=tuple(prefix))
    command = launcher.command_line(ranks, 1, [str(BUILD / "tests/gpu_test"), f"--gtest_filter={chosen}"])
    done = subprocess.run(
        command,
        env=launcher.environment(ranks, 1),
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        print(done.stdout + done.stderr, file=sys.stderr)
    return done.returncode == 0


def test_rows(chosen: str, is_real: bool) -> list[list[str]]:
    runs: dict[str, tuple[int, list[str], str]] = {
        "tests on 1 rank": (1, [], chosen),
        "tests on 2 ranks": (2, [], chosen),
    }
    for tool in ("memcheck", "racecheck") * is_real:
        runs[tool] = 1, ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1"], SMALL_TESTS
    return [
        [
            name,
            *[""] * 5,
            "not found" if run[1] and not shutil.which(run[1][0]) else verdict(passes_tests(*run)),
        ]
        for name, run in runs.items()
    ]


def verdict(holds: bool) -> str:
    return "yes" if holds else "NO"


def job_seconds(words: str, ranks: int, threads: int, *more: str) -> float:
    app, *arguments = words.split()
    return float(record_of(app, ranks, threads, [*arguments, *more])["job"]["seconds"]["median"])


def timed_row(case: Case) -> list[str]:
    seconds = job_seconds(case.words, 1, 1, "--device=cuda", "--repeat=11")
    peer = case.cufft_side and output_of("cufft-peer", 1, 1, [str(case.cufft_side)])["seconds"]
    layouts = [(1, local_cores()), (local_cores(), 1)]
    host = [case.on_host and job_seconds(case.words, *layout, "--repeat=3") for layout in layouts]
    limit = peer / case.least_gain if peer else case.most_milliseconds and case.most_milliseconds / 1e3
    ratios = [f"{each / seconds:.2f}" if each else "" for each in (peer, *host)]
    judged = [with_prefix(limit, "s"), verdict(seconds <= limit)] if limit else ["", ""]
    return [case.words, with_prefix(seconds, "s"), *ratios, *judged]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/gpu-check [BUILD]", description=__doc__)
    parser.add_argument(
        "--small", action="store_true", help="only a few small tests and jobs, without targets"
    )
    parser.add_argument("--only", choices=["tests", "times"])
    arguments = parser.parse_args()
    environment = record_of("fft", 1, 1, ["--size=8", "--device=cuda"])["environment"]
    is_real = environment["device"] == "cuda"
    rows = [["", "job", "cuFFT", "threads", "ranks", "at most", "holds"]]
    if arguments.only != "times":
        rows += test_rows("*KeepsItsAccuracy*" if arguments.small else "*", is_real)
    if arguments.only != "tests":
        rows += map(timed_row, SMALL_CASES if arguments.small or not is_real else CASES)
    print(f"{environment['gpu']['model']}, {'measured' if is_real else 'emulated'}")
    print(f"The ratios are the times of cuFFT, and of the host's {local_cores()} cores, over the job's.")
    print(aligned(rows))
    sys.exit(any(row[-1] in ("NO", "not found") for row in rows))


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(f"gpu-check: {error}")
