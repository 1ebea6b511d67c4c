"""roofbeam-mg beside hypre's PFMG and PCG+PFMG; also one full-multigrid pass, and twice the side."""

import argparse
import tempfile

import numpy as np

from roofbeam_command.units import with_prefix
from side_by_side import Peer, compare, record_of, report_growth

LAYOUTS = [(2, 1), (1, 2)]


def hypre(problem: list[str]) -> Peer:
    """Debian's has no threads, so it takes its two cores as ranks. Its default settings here are the
    fastest among its smoothers, sweep counts and coarse operators."""
    return Peer("hypre-peer", (2, 1), {"PFMG": problem, "PCG+PFMG": [*problem, "--pcg"]})


def compare_with_coefficient(cells: int, contrast: float, rounds: int) -> None:
    """Its logarithm is a product of sines. hypre's solution must match roofbeam's."""
    wave = np.sin(2 * np.pi * (np.arange(cells) + 0.5) / cells)
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/k.npy", contrast ** (np.einsum("i,j,k->ijk", wave, wave, wave) / 2))
        problem = [f"--size={cells}", f"--coefficient={folder}/k.npy"]
        record_of("mg", 2, 1, [*problem, "--repeat=1", "--warmup=0", f"--output={folder}/u.npy"])
        compare(
            "mg", [*problem, "--repeat=3"], LAYOUTS, hypre([*problem, f"--solution={folder}/u.npy"]), rounds
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--contrast", type=float, help="of a smooth coefficient, to time that problem instead"
    )
    arguments = parser.parse_args()
    if arguments.contrast:
        compare_with_coefficient(arguments.size, arguments.contrast, arguments.rounds)
        return
    size = f"--size={arguments.size}"
    records = compare("mg", [size, "--repeat=5"], LAYOUTS, hypre([size]), arguments.rounds)
    print(f"Cycles: {records[0]['result']['cycles']}")
    full = record_of("mg", 2, 1, [size, "--method=fmg"])
    print(f"One full-multigrid pass on 2 x 1: {with_prefix(full['job']['seconds']['median'], 's')}")
    report_growth("mg", [size], [f"--size={2 * arguments.size}"], LAYOUTS, arguments.rounds)


if __name__ == "__main__":
    main()
