"""Each headline job and its large regions, beside the time that the probed machine allows them."""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from roofbeam_command.files import Json
from roofbeam_command.fit import fit
from roofbeam_command.launchers.mpirun import Launcher
from roofbeam_command.local_runs import probe
from roofbeam_command.programs import program
from roofbeam_command.units import percent, with_prefix
from side_by_side import launch

# The mini-app and its options, ranks and threads.
JOBS = [
    ("fft --size=256", 2, 1),
    ("fft --size=256", 1, 2),
    ("mg --size=256", 2, 1),
    ("mg --size=256 --method=fmg", 2, 1),
    *(
        (f"fmm --particles=1000000 --distribution={shape} --tolerance={tolerance} --repeat=3", 1, 2)
        for shape in ("cube", "plummer")
        for tolerance in ("1e-3", "1e-6", "1e-9")
    ),
    ("combi --lmin=3,1,5,5,5 --lmax=3,1,7,7,7", 2, 1),
    ("combi --lmin=4,4,4 --lmax=10,10,10", 2, 1),
    ("ci --space=pf --protons=4 --neutrons=4 --states=0", 1, 2),
    ("ci --space=0-5 --protons=5 --neutrons=5 --max-excitation=4 --states=0", 1, 2),
]
LARGE_SHARE = 0.08


def times_of(job: str, ranks: int, threads: int, folder: Path) -> Json:
    app, *arguments = job.split()
    launch(ranks, threads, [program(app), *arguments, f"--json={folder}/runs/run.json"])
    times: Json = fit(folder)["apps"][app]["runs"][0]
    return times


def summary(rounds: list[Json]) -> str:
    seconds = statistics.median(times["measured"] for times in rounds)
    allowed = statistics.median(times["machine"] for times in rounds)
    return f"{with_prefix(seconds, 's')}, {percent(allowed / seconds)} of the roofline"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", metavar="APP", help="[all]")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "runs").mkdir()
        print(probe(Launcher(), folder / "machine.json", folder))
        for job, ranks, threads in JOBS:
            if arguments.apps and job.split()[0] not in arguments.apps:
                continue
            rounds = [times_of(job, ranks, threads, folder) for _ in range(arguments.rounds)]
            print(f"{job} on {ranks} x {threads}: {summary(rounds)}", flush=True)
            regions = defaultdict(list)
            for times in rounds:
                for path, region in times["regions"].items():
                    regions[path].append(region)
            for path, of_region in regions.items():
                if of_region[0]["measured"] >= LARGE_SHARE * rounds[0]["measured"]:
                    print(f"  {path}: {summary(of_region)}")


if __name__ == "__main__":
    main()
