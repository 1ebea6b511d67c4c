"""roofbeam-fmm beside FMM3D on the same particles; also ten times as many."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from side_by_side import Peer, compare, report_growth

LAYOUTS = [(2, 1), (1, 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=1_000_000)
    parser.add_argument("--tolerances", nargs="+", default=["1e-3", "1e-6", "1e-9"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cube.npy"
        np.save(path, np.random.default_rng(1).random((arguments.particles, 4)) - [0, 0, 0, 0.5])
        for tolerance in arguments.tolerances:
            problem = [f"--input={path}", f"--tolerance={tolerance}"]
            # It has no MPI, so it takes its two cores as threads.
            peer = Peer("fmm3d_peer.py", (1, 2), {f"FMM3D at {tolerance}": problem})
            compare("fmm", [*problem, "--repeat=3"], LAYOUTS, peer, arguments.rounds)
    small, large = (f"--particles={count}" for count in (arguments.particles, 10 * arguments.particles))
    report_growth("fmm", [small, "--repeat=3"], [large], LAYOUTS, arguments.rounds)


if __name__ == "__main__":
    main()
