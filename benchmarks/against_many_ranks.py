"""One rank's share of the FMM's partitioning on many ranks, played in one process without the messages."""

import argparse

from roofbeam_command.units import with_prefix
from side_by_side import output_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", default=[100, 10_000, 100_000, 1_000_000])
    parser.add_argument("--points", type=int, default=100_000, help="on each rank")
    arguments = parser.parse_args()
    for ranks in arguments.ranks:
        played = [
            output_of("partition-cost", 1, 1, [str(ranks), str(rank), str(arguments.points)])
            for rank in (0, ranks // 3, ranks // 2, ranks - 1)
        ]
        most = {key: max(each[key] for each in played) for key in played[0]}
        print(
            f"{ranks} ranks, the most of four: {with_prefix(most['seconds'], 's')}, or "
            f"{with_prefix(most['seconds_in_a_loop'], 's')} in a time loop; "
            f"{with_prefix(most['bytes'], 'B')} with the points; "
            f"{most['stages']} stages, {most['boxes']} boxes and {most['partners']} partners",
            flush=True,
        )


if __name__ == "__main__":
    main()
