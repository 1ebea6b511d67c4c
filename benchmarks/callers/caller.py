"""As caller.cpp. Results are returned as new arrays, without `out`."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from mpi4py import MPI

import roofbeam

WORLD = MPI.COMM_WORLD


def prepared(name: str, size: int, options: dict[str, str]) -> Callable[[], float]:
    """The call, which returns the seconds that are to be left out."""
    random = np.random.default_rng(WORLD.rank)
    given: dict[str, Any] = {"comm": WORLD, **options}

    def whole(call: Callable[[], object]) -> Callable[[], float]:
        def timed() -> float:
            call()
            return 0

        return timed

    if name in ("fft", "mg"):
        poisson = (roofbeam.PoissonFft if name == "fft" else roofbeam.PoissonMultigrid)([size] * 3, **given)
        f = random.random([part.stop - part.start for part in poisson.box]) - 0.5
        return whole(lambda: poisson.solve(f))
    if name == "combi":
        return whole(roofbeam.Combination(lambda grid: 1 / (1 + grid.coordinates[0]), **given).solve)
    if name == "ci":
        nucleus = roofbeam.ShellModel(**given)
        x = random.random(nucleus.own_states().stop - nucleus.own_states().start) - 0.5
        return whole(lambda: nucleus.apply(x))
    fmm = roofbeam.Fmm(**given)
    points, charges = random.random((size, 3)), random.random(size) - 0.5

    def step() -> float:
        fmm.set_points(points)
        fmm.solve(charges)
        return fmm.check_seconds

    return step


def main() -> None:
    name, size, options, repeats = sys.argv[1:]
    call = prepared(name, int(size), dict(option.split("=") for option in options.split()))
    samples = []
    for _ in range(int(repeats)):
        WORLD.Barrier()
        start = time.perf_counter()
        left_out = call()
        samples.append(time.perf_counter() - start - left_out)
    if WORLD.rank == 0:
        print(*samples, sep="\n")


if __name__ == "__main__":
    main()
