"""Times FMM3D's potential and gradient on a file of particles, and checks a sample of them."""

import argparse
import json
import sys
import time

import fmm3dpy
import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", required=True)
    parser.add_argument("--tolerance", type=float, required=True)
    arguments = parser.parse_args()
    rows = np.load(arguments.input)
    points, charges = np.asfortranarray(rows[:, :3].T), rows[:, 3].copy()
    start = time.perf_counter()
    found = fmm3dpy.lfmm3d(eps=arguments.tolerance, sources=points, charges=charges, pg=2)
    seconds = time.perf_counter() - start
    exact = fmm3dpy.l3ddir(sources=points, charges=charges, targets=points[:, :200], pgt=2)
    error = max(
        float(np.linalg.norm(ours[..., :200] - theirs) / np.linalg.norm(theirs))
        for ours, theirs in ((found.pot, exact.pottarg), (found.grad, exact.gradtarg))
    )
    if not error <= arguments.tolerance:
        sys.exit(f"FMM3D's error is {error:.2g}")
    print(json.dumps({"seconds": seconds, "error": error}))


if __name__ == "__main__":
    main()
