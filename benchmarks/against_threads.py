"""Each mini-app on two ranks, with either exchange, beside two threads."""

import argparse
import statistics

from roofbeam_command.units import with_prefix
from side_by_side import record_of

CASES = {
    "fft": "fft --size=256",
    "fft-512": "fft --size=512 --repeat=3",
    "mg": "mg --size=256 --repeat=3",
    "fmm": "fmm --particles=1000000 --repeat=3",
    "combi-5d": "combi --lmin=3,1,5,5,5 --lmax=3,1,7,7,7",
    "combi-3d": "combi --lmin=4,4,4 --lmax=10,10,10",
    "ci": "ci --space=pf --protons=4 --neutrons=4 --states=0",
}
LAYOUTS = {"threads": (1, 2, "shared"), "shared": (2, 1, "shared"), "messages": (2, 1, "messages")}


def job_seconds(words: list[str], ranks: int, threads: int, exchange: str) -> float:
    record = record_of(words[0], ranks, threads, [*words[1:], f"--exchange={exchange}"])
    return float(record["job"]["seconds"]["median"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("own", nargs="*", metavar="-- APP OPTION", help="another problem")
    arguments = parser.parse_args()
    for words in [arguments.own] if arguments.own else [CASES[name].split() for name in arguments.only]:
        rounds = [
            {name: job_seconds(words, *layout) for name, layout in LAYOUTS.items()}
            for _ in range(arguments.rounds)
        ]
        on_threads = statistics.median(times["threads"] for times in rounds)
        print(f"{' '.join(words)}: {with_prefix(on_threads, 's')} on 2 threads")
        for exchange in ("shared", "messages"):
            ratios = [times[exchange] / times["threads"] for times in rounds]
            print(
                f"  2 ranks with --exchange {exchange}: {statistics.median(ratios):.2f} times as long "
                f"(from {min(ratios):.2f} to {max(ratios):.2f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
