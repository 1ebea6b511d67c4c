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


Solve = Callable[[Any], Any]


def scipy_solvers(cells: int, bc: str) -> dict[str, Solve]:
    """With the inverse eigenvalues made beforehand, and in place wherever SciPy can work so."""
    if bc == "periodic":
        waves = 2 * np.pi * scipy.fft.fftfreq(cells, 1 / cells)
        x, y, z = np.ix_(waves, waves, waves[: cells // 2 + 1])
    else:
        x, y, z = np.ix_(*[np.pi * np.arange(1, cells + 1)] * 3)
    eigenvalues = x**2 + y**2 + z**2
    inverses = np.divide(1, eigenvalues, out=np.zeros_like(eigenvalues), where=eigenvalues > 0)

    def scaled(modes: Any) -> Any:
        modes *= inverses
        return modes

    def by_rfftn(f: Any) -> Any:
        return scipy.fft.irfftn(scaled(scipy.fft.rfftn(f)), f.shape, overwrite_x=True)

    def without_copy(f: Any) -> Any:
        """irfftn copies the modes even when it may overwrite them."""
        modes = scipy.fft.ifftn(scaled(scipy.fft.rfftn(f)), axes=(0, 1), overwrite_x=True)
        return scipy.fft.irfft(modes, cells)

    def by_dstn(f: Any) -> Any:
        return scipy.fft.idstn(scaled(scipy.fft.dstn(f)), overwrite_x=True)

    if bc == "periodic":
        return {"rfftn and irfftn": by_rfftn, "rfftn, ifftn and irfft": without_copy}
    return {"dstn and idstn": by_dstn}


def seconds_of(solve: Solve, f: Any) -> float:
    """The median of three solves in a row, as in a time loop."""
    time.sleep(0.05)  # The other's threads stop spinning.
    return statistics.median(timeit.repeat(lambda: solve(f), repeat=3, number=1))


def report(title: str, ours: Solve, theirs: Solve, f: Any, rounds: int) -> None:
    np.testing.assert_allclose(ours(f), theirs(f), rtol=0, atol=1e-14)
    pairs = [(seconds_of(ours, f), seconds_of(theirs, f)) for _ in range(rounds)]
    ratios = [their / our for our, their in pairs]
    our, their = (with_prefix(statistics.median(times), "s") for times in zip(*pairs, strict=True))
    print(
        f"{title}: {their}. roofbeam takes {our}, and is {statistics.median(ratios):.2f} times as fast "
        f"(from {min(ratios):.2f} to {max(ratios):.2f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    f = np.random.default_rng(0).random([arguments.size] * 3) - 0.5
    for bc in ("periodic", "dirichlet"):
        ours = roofbeam.PoissonFft(f.shape, bc=bc, threads=THREADS).solve
        for name, theirs in scipy_solvers(arguments.size, bc).items():
            with scipy.fft.set_workers(THREADS):
                report(f"{bc}, by {name}", ours, theirs, f, arguments.rounds)


if __name__ == "__main__":
    main()
