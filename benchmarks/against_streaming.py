"""One step of roofbeam-combi, in passes that read and write as much memory as its grids take."""

import argparse
import statistics

from roofbeam_command.units import with_prefix
from side_by_side import output_of, record_of

LAYOUTS = [(2, 1, "2"), (2, 1, "1,1"), (1, 2, "1")]  # Ranks, threads and groups.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--schemes", nargs="+", default=["3,1,5,5,5:3,1,7,7,7", "4,4,4:10,10,10"], metavar="LMIN:LMAX"
    )
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    for scheme in arguments.schemes:
        lmin, _, lmax = scheme.partition(":")
        for ranks, threads, groups in LAYOUTS:
            times, passes = [], []
            for _ in range(arguments.rounds):
                record = record_of(
                    "combi", ranks, threads, [f"--lmin={lmin}", f"--lmax={lmax}", f"--groups={groups}"]
                )
                points = record["layout"]["unknowns"]
                times.append(record["job"]["seconds"]["median"])
                passes.append(times[-1] / output_of("streaming-peer", 1, 2, [str(points)])["seconds"])
            data = 8 * (points + len(record["result"]["groups"]) * record["layout"]["sparse_grid_points"])
            print(
                f"({lmin}) to ({lmax}) on {ranks} x {threads} in groups of {groups}: "
                f"{with_prefix(statistics.median(times), 's')}, {statistics.median(passes):.1f} passes "
                f"(from {min(passes):.1f} to {max(passes):.1f}), "
                f"in {record['total_peak_memory_bytes'] / data:.2f} of the grids "
                "and a sparse grid for each group",
                flush=True,
            )


if __name__ == "__main__":
    main()
