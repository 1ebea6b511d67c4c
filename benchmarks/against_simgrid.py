"""Fits at most 64 simulated ranks and predicts the time of messages on 512, beside a simulation of those."""

import argparse
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from roofbeam_command.files import read_json
from roofbeam_command.folder import StudyFolder
from roofbeam_command.launchers.simgrid import NETWORKS, Simulator
from roofbeam_command.predict import Setting, predict
from roofbeam_command.study import Run, Study
from roofbeam_command.sweep import sweep
from roofbeam_command.units import with_prefix

PROBLEMS = {
    "fft": {"size": "256"},
    "mg": {"size": "256"},
    "fmm": {"particles": "500000", "tolerance": "1e-3"},
    "combi": {"lmin": "4,4,4", "lmax": "10,10,10"},
}


def simulate(app: str, network: str, rank_counts: list[int], folder: Path) -> Run:
    """Returns the last run."""
    runs = [Run(app, ranks, 1, PROBLEMS[app], 1, "strong") for ranks in rank_counts]
    with redirect_stdout(sys.stderr):
        sweep(Study(folder.parent, Simulator(network=network), runs), StudyFolder(folder))
    return runs[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--app", action="append", choices=list(PROBLEMS))
    parser.add_argument("--network", action="append", choices=NETWORKS)
    parser.add_argument("--ranks", type=int, default=512)
    arguments = parser.parse_args()
    for app in arguments.app or PROBLEMS:
        for network in arguments.network or NETWORKS:
            with tempfile.TemporaryDirectory() as scratch:
                small, large = Path(scratch) / "small", Path(scratch) / "large"
                simulate(app, network, [8, 16, 32, 64], small)
                run = simulate(app, network, [arguments.ranks], large)
                prediction = predict(Setting(small, run.ranks), app, run.arguments(), with_scaling=False)
                record = read_json(next(large.glob("runs/*.json")))
            seconds = record["job"]["seconds"]["median"]
            print(
                f"{app} {network}: simulated {with_prefix(seconds, 's')}, "
                f"memory {prediction['memory_bytes_per_rank'] / record['peak_memory_bytes'] - 1:+.1%}, "
                f"time {prediction['seconds'] / seconds - 1:+.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
