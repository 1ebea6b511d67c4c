"""Poisson problems on the cell centres of a box, in one to three dimensions."""

from collections.abc import Sequence
from ctypes import c_double, c_int64
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from roofbeam._arrays import Array, Order, Shape, delivered, real_values, require_shape, span
from roofbeam._gpu_arrays import GpuArray, is_on_gpu
from roofbeam._library import CBox
from roofbeam._options import option_text, whole_number
from roofbeam._ranks import Comm, agreed_on, gathered
from roofbeam._solver import Solver

Part = slice | Sequence[int]

_METHODS = ("fft", "mg", "v", "fmg", "cg")


def _ends(part: Part, cells: int) -> list[int]:
    if isinstance(part, slice | range):
        begin, end, step = slice(part.start, part.stop, part.step).indices(cells)
        if step == 1:
            return [begin, max(begin, end)]
    elif np.shape(part) == (2,):
        return [whole_number("an end of the box", end) for end in part]
    raise ValueError(f"box must have a pair (begin, end) or a slice without a step for each axis, not {part}")


class PoissonSolver(Solver):
    """What the two Poisson solvers share: the grid, this rank's box of it, and the arrays on that."""

    def __init__(
        self,
        shape: int | Sequence[int],
        *,
        comm: Comm = None,
        box: Sequence[Part] | None = None,
        array_order: str = "c",
        **options: Any,
    ) -> None:
        """`shape` is the whole grid's.

        `box` is this rank's part, with a slice or a pair (begin, end) for each axis. Any boxes that tile the
        grid will do, and without them the solver chooses its own. Arrays have the shape of the box, or on all
        ranks that of the whole grid.

        Contiguous doubles in `array_order`, "c" or "fortran", are used where they lie. Others are copied.
        With `device="cuda"`, arrays may also lie on the GPU, and u then does too.
        """
        with agreed_on(comm):
            sides = [shape] if isinstance(shape, int | np.integer) else shape
            self._shape = tuple(whole_number("a side of the grid", side) for side in sides)
            if box is not None and len(box) != len(self._shape):
                raise ValueError(f"the box has {len(box)} axes, and the grid has {len(self._shape)}")
            ends = np.array([] if box is None else list(map(_ends, box, self._shape)), np.int64)
            text = option_text(options | {"array_order": array_order})
        cells = np.array(self._shape, np.int64)
        super().__init__(comm, *span(cells), text, span(ends)[0] if len(ends) else None, len(ends))
        self._note_device(options)
        self._order: Order = "F" if str(array_order).strip().lower() == "fortran" else "C"
        self._box = tuple(along.as_slice() for along in self._ask("box", CBox).along[: len(cells)])
        self._box_shape = tuple(part.stop - part.start for part in self._box)

    @property
    def shape(self) -> Shape:
        """That of the whole grid."""
        return self._shape

    @property
    def box(self) -> tuple[slice, ...]:
        """This rank's cells, so that `whole[solver.box]` is its part of a whole array."""
        return self._box

    def _field(self, name: str, values: ArrayLike) -> Array | GpuArray:
        field = self._input(name, values, self._order)
        if field.shape != self._shape:
            require_shape(name, field, self._box_shape)
        return field

    def _solve(self, f: ArrayLike, guess: ArrayLike | None, out: Array | None) -> Array:
        with self._lock:
            with self._agreed():
                rhs = self._field("f", f)
                first = None if guess is None else self._input("guess", guess, self._order)
                if first is not None:
                    require_shape("guess", first, rhs.shape)
                u = self._output(out, rhs, self._order)
            if first is None:
                self._call("solve", *span(rhs), *span(u))
            else:
                self._call("solve_from", *span(rhs), *span(u), *span(first))
        return delivered(u, out)


class PoissonFft(PoissonSolver):
    """Solves -Δu = f by FFT, with the options of roofbeam-fft, such as `bc`, `length` and `operator`."""

    _kind = "fft"

    def solve(self, f: ArrayLike, *, out: Array | None = None) -> Array:
        """Returns u, in `out` if that is given. f is left alone, unless it is `out`."""
        return self._solve(f, None, out)


class PoissonMultigrid(PoissonSolver):
    """Solves -∇·(k∇u) = f by multigrid, with the options of roofbeam-mg, such as `bc` and `tolerance`."""

    _kind = "mg"

    def set_coefficient(self, k: ArrayLike) -> None:
        """Copies k, which is positive. Call it as often as k changes. Until then, k is 1."""
        with self._lock:
            with self._agreed():
                field = self._field("k", k)
            self._call("set_coefficient", *span(field))

    def solve(self, f: ArrayLike, guess: ArrayLike | None = None, *, out: Array | None = None) -> Array:
        """Returns u, in `out` if that is given. f and the guess are left alone, unless they are `out`."""
        return self._solve(f, guess, out)

    @property
    def cycles(self) -> int:
        """How many the latest solve took."""
        return int(self._ask("cycles", c_int64).value)

    @property
    def residual(self) -> float:
        """The 2-norm of the residual that the latest solve left, relative to that of f."""
        return float(self._ask("residual", c_double).value)


def poisson(
    f: ArrayLike,
    *,
    method: str | None = "fft",
    coefficient: ArrayLike | None = None,
    guess: ArrayLike | None = None,
    comm: Comm = None,
    out: Array | None = None,
    **options: Any,
) -> Array:
    """Returns the u with -∇·(k∇u) = f, where k is the coefficient, or 1.

    `method` is "fft" for a `PoissonFft`, "mg" for a `PoissonMultigrid`, or one of multigrid's own methods
    "v", "fmg" and "cg". The other options go to that solver. With `comm`, all ranks give the whole of f, and
    get the whole of u. An f that lies on a GPU is solved there.
    """
    by_fft = method in ("fft", None)
    with agreed_on(comm):
        if is_on_gpu(f):
            options.setdefault("device", "cuda")
        else:
            f = real_values("f", f)
        if not by_fft and method not in _METHODS:
            raise ValueError(f"method: {method!r} is none of {', '.join(_METHODS)}")
        if by_fft and (coefficient is not None or guess is not None):
            raise ValueError('the FFT takes no coefficient and no guess: give method="mg"')
    if all(gathered(comm, isinstance(f, np.ndarray) and np.isfortran(f))):
        options.setdefault("array_order", "fortran")
    shape = tuple(cast(Array, f).shape)
    if by_fft:
        with PoissonFft(shape, comm=comm, **options) as fft:
            return fft.solve(f, out=out)
    with PoissonMultigrid(shape, comm=comm, method=None if method == "mg" else method, **options) as mg:
        if coefficient is not None:
            mg.set_coefficient(coefficient)
        return mg.solve(f, guess, out=out)
