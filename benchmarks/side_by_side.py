"""Times a mini-app and its peers in turn, so that a noisy machine slows them alike."""

import json
import os
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from roofbeam_command.files import Json, read_json
from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.programs import checked_output, program
from roofbeam_command.units import with_prefix


def launch(ranks: int, threads: int, words: list[str]) -> str:
    launcher = Launcher()
    return checked_output(
        launcher.command_line(ranks, threads, words), None, launcher.environment(ranks, threads)
    )


def record_of(app: str, ranks: int, threads: int, arguments: list[str]) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "record.json"
        launch(ranks, threads, [program(app), *arguments, f"--json={path}"])
        return read_json(path)


def output_of(benchmark: str, ranks: int, threads: int, arguments: list[str]) -> Json:
    """Of a compiled program or, by its suffix, a script."""
    words = [str(Path(os.environ["ROOFBEAM_BIN"]).parent / "benchmarks" / benchmark)]
    if benchmark.endswith(".py"):
        words = [sys.executable, str(Path(__file__).parent / benchmark)]
    output: Json = json.loads(launch(ranks, threads, [*words, *arguments]))
    return output


@dataclass(frozen=True)
class Peer:
    program: str
    layout: tuple[int, int]  # Ranks and threads.
    settings: dict[str, list[str]]  # Its arguments, by the name of each setting to try.


def compare(
    app: str, arguments: list[str], layouts: list[tuple[int, int]], peer: Peer, rounds: int
) -> list[Json]:
    """Prints each layout's ratio to the peer's best setting, and returns its last record."""
    ours: dict[tuple[int, int], list[Json]] = {layout: [] for layout in layouts}
    theirs: dict[str, list[float]] = {name: [] for name in peer.settings}
    for _ in range(rounds):
        for layout, records in ours.items():
            records.append(record_of(app, *layout, arguments))
        for name, setting in peer.settings.items():
            theirs[name].append(output_of(peer.program, *peer.layout, setting)["seconds"])
    for name, times in theirs.items():
        print(f"{name}: {with_prefix(statistics.median(times), 's')}")
    best = min(theirs, key=lambda name: statistics.median(theirs[name]))
    for (ranks, threads), records in ours.items():
        times = [record["job"]["seconds"]["median"] for record in records]
        ratios = [their / our for their, our in zip(theirs[best], times, strict=True)]
        memory = records[-1]["total_peak_memory_bytes"] / records[-1]["layout"]["unknowns"]
        print(
            f"roofbeam-{app} on {ranks} x {threads}: {with_prefix(statistics.median(times), 's')}, "
            f"{statistics.median(ratios):.2f} times as fast as the best "
            f"(from {min(ratios):.2f} to {max(ratios):.2f}), "
            f"in {memory:.1f} bytes for each unknown",
            flush=True,
        )
    return [records[-1] for records in ours.values()]


def report_growth(
    app: str, small: list[str], large: list[str], layouts: list[tuple[int, int]], rounds: int
) -> None:
    """Prints how the time and the memory for each unknown change from one problem to a larger."""
    for ranks, threads in layouts:
        ratios = []
        for _ in range(rounds):
            records = [record_of(app, ranks, threads, each) for each in (small, [*large, "--repeat=1"])]
            ratios.append(records[0]["job"]["unknowns_per_second"] / records[1]["job"]["unknowns_per_second"])
        memory = [each["total_peak_memory_bytes"] / each["layout"]["unknowns"] for each in records]
        print(
            f"With {' '.join(large)} on {ranks} x {threads}, "
            f"an unknown takes {statistics.median(ratios):.2f} times as long "
            f"(from {min(ratios):.2f} to {max(ratios):.2f}), "
            f"and {memory[1] / memory[0]:.2f} times the memory",
            flush=True,
        )
