"""The fast multipole method."""

from ctypes import c_double, c_int64
from typing import Any

from numpy.typing import ArrayLike

from roofbeam._arrays import Array, delivered, require_vector, span
from roofbeam._gpu_arrays import GpuArray, is_on_gpu
from roofbeam._options import option_text
from roofbeam._ranks import Comm, agreed_on
from roofbeam._solver import Solver


class Fmm(Solver):
    """Sums φ(y) = Σ q / |y - x| and its gradient, with the options of roofbeam-fmm, such as `tolerance`.

    With `comm`, each rank gives any part of the points, and gets the results for its own targets.
    """

    _kind = "fmm"

    def __init__(self, *, comm: Comm = None, **options: Any) -> None:
        with agreed_on(comm):
            text = option_text(options)
        super().__init__(comm, text)
        self._note_device(options)

    def _rows(self, name: str, values: ArrayLike) -> Array | GpuArray:
        points = self._input(name, values)
        if points.shape[1:] != (3,):
            raise ValueError(f"{name} must have the shape (N, 3), and has {points.shape}")
        return points

    def set_points(self, points: ArrayLike, targets: ArrayLike | None = None) -> None:
        """Copies rows of x, y and z. Call it as often as they change. The targets default to the points."""
        with self._lock:
            with self._agreed():
                sources = self._rows("points", points)
                others = None if targets is None else self._rows("targets", targets)
            if others is None:
                self._call("set_points", *span(sources))
            else:
                self._call("set_sources_and_targets", *span(sources), *span(others))

    def solve(self, charges: ArrayLike, *, out: tuple[Array, Array] | None = None) -> tuple[Array, Array]:
        """Returns the potential, of shape (N,), and its gradient, of shape (N, 3), at the N targets.

        They are checked against direct sums, and RuntimeError is raised if no order meets the tolerance.
        """
        with self._lock:
            with self._agreed():
                given = self._input("charges", charges)
                require_vector("charges", given)
                if out is not None and (not isinstance(out, tuple | list) or len(out) != 2):
                    raise ValueError("out must be a pair of arrays, for the potential and the gradient")
                out_potential, out_gradient = out or (None, None)
                count = self._ask("targets", c_int64).value
                potential = self._output(out_potential, given, shape=(count,))
                gradient = self._output(out_gradient, given, shape=(count, 3), number=1)
            self._call("solve", *span(given), *span(potential), *span(gradient))
        return delivered(potential, out_potential), delivered(gradient, out_gradient)

    @property
    def check_seconds(self) -> float:
        """How long the latest solve spent on its check, which `seconds` leaves out."""
        return float(self._ask("check_seconds", c_double).value)


def fmm(
    points: ArrayLike,
    charges: ArrayLike,
    *,
    targets: ArrayLike | None = None,
    comm: Comm = None,
    out: tuple[Array, Array] | None = None,
    **options: Any,
) -> tuple[Array, Array]:
    """Returns the potential of these charges and its gradient, as one solve of an `Fmm` does."""
    if is_on_gpu(points):
        options.setdefault("device", "cuda")
    with Fmm(comm=comm, **options) as solver:
        solver.set_points(points, targets)
        return solver.solve(charges, out=out)
