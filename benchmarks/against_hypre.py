"""roofbeam-mg beside hypre's PFMG and PCG+PFMG; also one full-multigrid pass, and twice the side."""

import argparse

from roofbeam.units import with_prefix
from side_by_side import Peer, compare, record_of, report_growth

LAYOUTS = [(2, 1), (1, 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    size = f"--size={arguments.size}"
    # Debian's hypre has no threads, so it takes its two cores as ranks. Its default settings here are the
    # fastest among its smoothers, sweep counts and coarse operators.
    peer = Peer("hypre-peer", (2, 1), {"PFMG": [size], "PCG+PFMG": [size, "--pcg"]})
    records = compare("mg", [size, "--repeat=5"], LAYOUTS, peer, arguments.rounds)
    print(f"Cycles: {records[0]['result']['cycles']}")
    full = record_of("mg", 2, 1, [size, "--method=fmg"])
    print(f"One full-multigrid pass on 2 x 1: {with_prefix(full['job']['seconds']['median'], 's')}")
    report_growth("mg", [size], [f"--size={2 * arguments.size}"], LAYOUTS, arguments.rounds)


if __name__ == "__main__":
    main()
