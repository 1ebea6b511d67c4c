"""Times a mini-app and its peers in turn, so that a noisy machine slows them alike."""

import json
import os
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from roofbeam.files import Json, read_json
from roofbeam.launcher import Launcher
from roofbeam.programs import checked_output, program
from roofbeam.units import with_prefix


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
    path = Path(os.environ["ROOFBEAM_BIN"]).parent / "benchmarks" / benchmark
    output: Json = json.loads(launch(ranks, threads, [str(path), *arguments]))
    return output


@dataclass(frozen=True)
class Peer:
    program: str
    settings: dict[str, list[str]]  # Its arguments, by the name of each setting to try.


def compare(app: str, arguments: list[str], peer: Peer, ranks: int, threads: int, rounds: int) -> Json:
    """Prints the ratio to the peer's best setting, and returns the mini-app's last record."""
    ours = []
    theirs: dict[str, list[float]] = {name: [] for name in peer.settings}
    for _ in range(rounds):
        record = record_of(app, ranks, threads, arguments)
        ours.append(record["job"]["seconds"]["median"])
        for name, setting in peer.settings.items():
            theirs[name].append(output_of(peer.program, ranks, threads, setting)["seconds"])
    best = min(theirs, key=lambda name: statistics.median(theirs[name]))
    ratios = [their / our for their, our in zip(theirs[best], ours, strict=True)]
    print(
        f"{ranks} x {threads}: {statistics.median(ratios):.2f} times as fast as {best} "
        f"(rounds from {min(ratios):.2f} to {max(ratios):.2f})"
    )
    for name, times in ({f"roofbeam-{app}": ours} | theirs).items():
        print(f"    {name}: {with_prefix(statistics.median(times), 's')}", flush=True)
    return record
