"""The sparse-grid combination technique, around the caller's solver on full grids."""

from collections.abc import Callable
from ctypes import c_double, c_int, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from roofbeam._arrays import Array, copied, delivered, readable, real_values, span
from roofbeam._callbacks import Callbacks
from roofbeam._library import CGrid, Cost, CTask, FirstRun, NextRun, check, functions
from roofbeam._options import option_text, whole_number
from roofbeam._ranks import Comm, agreed_on, mpi4py
from roofbeam._solver import Solver


class Grid:
    """A rank's part of one full grid on the unit cube, during one call of a task."""

    level: tuple[int, ...]
    """Along an axis of level l, point i lies at i / 2**l."""
    own_points: tuple[slice, ...]
    """The i that this rank holds, along each axis."""

    def __init__(self, address: int, solver: object, has_comm: bool) -> None:
        grid = CGrid.from_address(address)
        axes = grid.dimensions
        self.level = tuple(grid.level[:axes])
        self.own_points = tuple(points.as_slice() for points in grid.own_points[:axes])
        shape = [points.stop - points.start for points in self.own_points]
        strides = [8 * stride for stride in grid.strides[:axes]]
        last = sum((count - 1) * stride for count, stride in zip(shape, strides, strict=True))
        memory: Any = (c_double * (last // 8 + 1 if all(shape) else 0)).from_address(grid.values or 0)
        memory.owner = solver  # A view that the task keeps must not outlive the memory.
        self._values: Array = np.ndarray(shape, np.float64, memory, strides=strides)
        self._address: int | None = address
        self._has_comm = has_comm

    def _call(self, name: str, *arguments: object) -> None:
        if self._address is None:
            raise ValueError("a grid can be used only during the call of the task that was given it")
        check(functions["grid"][name](self._address, *arguments))

    def _run(self, task: Callable[..., ArrayLike | None], *arguments: object) -> None:
        try:
            if (values := task(self, *arguments)) is not None:
                self.values = values
        finally:
            self._address = None

    @property
    def values(self) -> Array:
        """A view of this rank's points. Assigning to it writes into them.

        Copy what is wanted after the call. The view goes on changing, and is invalid once ranks are lost.
        """
        return self._values

    @values.setter
    def values(self, values: ArrayLike) -> None:
        self._values[...] = real_values("a grid's values", values)

    @property
    def coordinates(self) -> tuple[Array, ...]:
        """An array for each axis, as in `x, y = grid.coordinates`. They broadcast to the values' shape."""
        axes = zip(self.own_points, self.level, strict=True)
        return np.ix_(*(np.arange(points.start, points.stop) / 2**level for points, level in axes))

    @property
    def group(self) -> Comm:
        """The ranks that share this grid, or None if the solver was given no `comm`."""
        if not self._has_comm:
            return None
        handle = c_int()
        self._call("group_f", handle)
        group: Comm = mpi4py().Intracomm.f2py(handle.value)
        return group

    def neighbours(self, axis: int) -> tuple[Array, Array]:
        """The slices before and after this rank's part, one point thick, and zero beyond a boundary.

        All ranks of the group call it.
        """
        before, after, length = c_void_p(), c_void_p(), c_int64()
        self._call("neighbours", whole_number("axis", axis, bits=32), before, after, length)
        shape = [min(count, 1) if along == axis else count for along, count in enumerate(self._values.shape)]
        low, high = (copied(side.value, length.value).reshape(shape) for side in (before, after))
        return low, high


class Combination(Solver):
    """Runs a task on many coarse grids and combines them, with the options of roofbeam-combi and `periodic`.

    `first_run(grid)` sets the values at the start, and `next_run(grid, steps)` takes a range of time steps.
    Each changes `grid.values` or returns the new values. All that a grid needs in order to go on must be in
    them. `cost(level, points)` weighs a grid for sharing out, and is by default its number of points. An
    exception in any of them comes back as itself, and on the other ranks as RuntimeError.
    """

    _kind = "combi"

    def __init__(
        self,
        first_run: Callable[[Grid], ArrayLike | None],
        next_run: Callable[[Grid, range], ArrayLike | None] | None = None,
        *,
        cost: Callable[[tuple[int, ...], int], float] | None = None,
        comm: Comm = None,
        **options: Any,
    ) -> None:
        with agreed_on(comm):
            text = option_text(options)
            if not all(map(callable, [first_run, *filter(None, [next_run, cost])])):
                raise ValueError("first_run, next_run and cost must be functions")
        # The callbacks do not refer to `self`, which is then freed as soon as it is dropped.
        self._callbacks = callbacks = Callbacks()
        self._solving: list[c_void_p] = []
        solving = self._solving

        def run(task: Callable[..., ArrayLike | None], address: int, *arguments: object) -> None:
            Grid(address, solving[0], comm is not None)._run(task, *arguments)

        self._task = CTask(FirstRun(callbacks.guarded(lambda grid: run(first_run, grid))))
        if next_run is not None:
            self._task.next_run = NextRun(
                callbacks.guarded(lambda grid, first, steps: run(next_run, grid, range(first, first + steps)))
            )
        if cost is not None:

            def weigh(level: Any, axes: int, points: int, answer: Any) -> None:
                answer[0] = cost(tuple(level[:axes]), points)

            self._task.cost = Cost(callbacks.guarded(weigh))
        with callbacks.raising():
            super().__init__(comm, text, self._task)

    def _open_handle(self) -> c_void_p:
        if self._callbacks.is_running:
            raise ValueError("a task cannot call the Combination that is running it")
        return super()._open_handle()

    def solve(self, steps: int = 0) -> None:
        """Takes this many further time steps, after the first run if that is still to come.

        It combines the grids after every `combine_every` steps, and after the last.
        """
        with self._lock:
            with self._agreed():
                steps = whole_number("steps", steps)
            self._solving.append(self._open_handle())
            try:
                with self._callbacks.raising():
                    self._call("solve", steps)
            finally:
                self._solving.clear()

    def evaluate(self, points: ArrayLike, *, out: Array | None = None) -> Array:
        """The combined solution at points whose last axis holds the coordinates. All ranks give the same."""
        with self._lock:
            with self._agreed():
                points = readable("points", points)
                if points.shape[-1:] != (self.dimensions,):
                    raise ValueError(
                        f"points must have the shape (N, {self.dimensions}), and has {points.shape}"
                    )
                values = self._results[0].room(out, points.shape[:-1])
            self._call("evaluate", *span(points), *span(values))
        return delivered(values, out)

    @property
    def dimensions(self) -> int:
        return int(self._ask("dimensions", c_int64).value)

    @property
    def steps(self) -> int:
        """The time steps that have been taken."""
        return int(self._ask("steps", c_int64).value)
