"""roofbeam-fft beside FFTW's own 3-D plans, with its memory and the cost of the measuring layer."""

import argparse
import tempfile
from pathlib import Path

from roofbeam_command.units import with_prefix
from side_by_side import Peer, compare, output_of, record_of

LAYOUTS = {"ranks": ("FFTW-MPI", 2, 1), "threads": ("FFTW's threaded plan", 1, 2)}
SETTINGS = {"out of place": [], "in place": ["--in-place"]}
PADDED_SETTINGS = {f"padded, {name}": [*words, "--padded"] for name, words in SETTINGS.items()}


def report_overhead(ranks: int, threads: int) -> None:
    cost = output_of("region-cost", 1, threads, [])
    record = record_of("fft", ranks, threads, ["--size=128", "--repeat=51", "--counters=none"])
    layer = sum(
        region["calls"] * cost["threaded_region" if "over_threads" in region["seconds"] else "region"]
        for region in record["regions"]
    )
    share = layer / record["job"]["seconds"]["median"]
    print(f"A region: {with_prefix(cost['region'], 's')}; all regions of a 128^3 solve: {share:.3%} of it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--bc", default="periodic")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--patient", action="store_true", help="let FFTW plan for minutes")
    parser.add_argument("--layout", choices=LAYOUTS, help="only two ranks, or only two threads")
    parser.add_argument("--wisdom", type=Path, help="a folder that keeps FFTW's plans for later runs")
    arguments = parser.parse_args()
    problem = [f"--size={arguments.size}", f"--bc={arguments.bc}"]
    for layout in [arguments.layout] if arguments.layout else LAYOUTS:
        name, ranks, threads = LAYOUTS[layout]
        with tempfile.TemporaryDirectory() as temporary:
            folder = arguments.wisdom or Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            common = [*problem, f"--wisdom={folder / layout}", *(["--patient"] if arguments.patient else [])]
            tried = SETTINGS | (PADDED_SETTINGS if ranks == 1 else {})
            settings = {f"{name}, {setting}": [*common, *words] for setting, words in tried.items()}
            peer = Peer("fftw-peer", (ranks, threads), settings)
            compare("fft", problem, [peer.layout], peer, arguments.rounds)
        report_overhead(ranks, threads)


if __name__ == "__main__":
    main()
