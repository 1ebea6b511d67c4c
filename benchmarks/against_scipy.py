"""roofbeam.PoissonFft beside the same solve by scipy.fft, in one process and with two threads each."""

import argparse
import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft

import roofbeam
from roofbeam_command.units import with_prefix

THREADS = 2


def scipy_solver(cells: int, bc: str) -> Callable[[Any], Any]:
    """With the inverse eigenvalues made beforehand, and in place wherever SciPy can work so."""
    if bc == "periodic":
        waves = 2 * np.pi * scipy.fft.fftfreq(cells, 1 / cells)
        x, y, z = np.ix_(waves, waves, waves[: cells // 2 + 1])
    else:
        x, y, z = np.ix_(*[np.pi * np.arange(1, cells + 1)] * 3)
    eigenvalues = x**2 + y**2 + z**2
    inverses = np.divide(1, eigenvalues, out=np.zeros_like(eigenvalues), where=eigenvalues > 0)

    def solve(f: Any) -> Any:
        if bc == "periodic":
            modes = scipy.fft.rfftn(f, workers=THREADS)
            modes *= inverses
            # irfftn would copy the modes first.
            modes = scipy.fft.ifftn(modes, axes=(0, 1), workers=THREADS, overwrite_x=True)
            return scipy.fft.irfft(modes, cells, workers=THREADS)
        modes = scipy.fft.dstn(f, workers=THREADS)
        modes *= inverses
        return scipy.fft.idstn(modes, workers=THREADS, overwrite_x=True)

    return solve


def seconds_of(solve: Callable[[Any], Any], f: Any) -> float:
    """The median of three solves in a row, as in a time loop."""
    time.sleep(0.05)  # The other's threads stop spinning.
    return statistics.median(timeit.repeat(lambda: solve(f), repeat=3, number=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    f = np.random.default_rng(0).random([arguments.size] * 3) - 0.5
    for bc in ("periodic", "dirichlet"):
        ours = roofbeam.PoissonFft(f.shape, bc=bc, threads=THREADS).solve
        theirs = scipy_solver(arguments.size, bc)
        np.testing.assert_allclose(ours(f), theirs(f), rtol=0, atol=1e-14)
        rounds = [(seconds_of(ours, f), seconds_of(theirs, f)) for _ in range(arguments.rounds)]
        ratios = [their / our for our, their in rounds]
        our, their = (with_prefix(statistics.median(times), "s") for times in zip(*rounds, strict=True))
        print(
            f"{bc}: {our}, {statistics.median(ratios):.2f} times as fast as scipy.fft's {their} "
            f"(from {min(ratios):.2f} to {max(ratios):.2f})"
        )


if __name__ == "__main__":
    main()
