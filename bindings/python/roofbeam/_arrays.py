"""NumPy's arrays as the library's, and the other way."""

import itertools
import math
import weakref
from collections import deque
from ctypes import c_double
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roofbeam._gpu_arrays import GpuArray, is_on_gpu

Array = NDArray[np.float64]
Order = Literal["C", "F"]
Shape = tuple[int, ...]

_CACHE_LINE_BYTES = 64
_TILE = 256
_SHORTEST_TILED = 32


def real_values(name: str, values: ArrayLike) -> NDArray[Any]:
    """An array of any layout and real type."""
    if is_on_gpu(values):
        raise ValueError(f'{name} lies on a GPU, which needs a solver with device="cuda"')
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, and holds {array.dtype}")
    if array is not values and isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise ValueError(f"{name} has masked values: fill them first")
    return array


def _contiguous_axis(array: NDArray[Any]) -> int:
    """Among those that are long enough for tiles, the one with the shortest stride, or else -1."""
    axes = [axis for axis, side in enumerate(array.shape) if side >= _SHORTEST_TILED and array.strides[axis]]
    return min(axes, key=lambda axis: abs(array.strides[axis]), default=-1)


def copy_values(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Between two orders NumPy would miss the cache for every value, so those go through it in tiles."""
    axes = (_contiguous_axis(target), _contiguous_axis(source)) if source.size > _TILE**2 else (-1, -1)
    if axes[0] == axes[1] or -1 in axes:
        target[...] = source
        return
    source, target = (np.moveaxis(np.asarray(array), axes, (-2, -1)) for array in (source, target))
    rows, columns = source.shape[-2:]
    room = np.empty((_TILE, _TILE + 1))  # Rows of a power of two would share the cache's sets.
    for plane in np.ndindex(source.shape[:-2]):
        for row, column in itertools.product(range(0, rows, _TILE), range(0, columns, _TILE)):
            part = (*plane, slice(row, row + _TILE), slice(column, column + _TILE))
            tile = room[: rows - row, : min(_TILE, columns - column)]
            tile[...] = source[part]
            target[part] = tile


def readable(name: str, values: ArrayLike, order: Order = "C") -> Array:
    """Contiguous doubles. It copies only what is not that already."""
    array = real_values(name, values)
    if _is_usable(array, order):
        return array
    copy = np.empty(array.shape, order=order)
    copy_values(array, copy)
    return copy


def _is_usable(array: NDArray[Any], order: Order) -> bool:
    flags = array.flags
    return (
        array.dtype == np.float64
        and flags.aligned
        and (flags.c_contiguous if order == "C" else flags.f_contiguous)
    )


def require_vector(name: str, array: NDArray[Any] | GpuArray) -> None:
    if len(array.shape) != 1:
        raise ValueError(f"{name} must have the shape (N,), and has {array.shape}")


def require_shape(name: str, array: NDArray[Any] | GpuArray, shape: Shape) -> None:
    if array.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, and has {array.shape}")


def span(array: NDArray[Any] | GpuArray) -> tuple[int, int]:
    """Its address and length. The caller keeps the array alive."""
    if isinstance(array, GpuArray):
        return array.address, array.size
    return array.__array_interface__["data"][0], array.size


def copied(address: int | None, length: int) -> Array:
    """The library's own values, which may not outlive its next call."""
    return np.array((c_double * length).from_address(address or 0) if length else ())


class Results:
    """Memory for one result of a solver, which is used again once the caller has dropped every view of it.

    The system clears the pages of a new array as they are first written, which can take as long as a solve.
    """

    def __init__(self) -> None:
        # In `u = solver.solve(f)`, the last u is alive while the next is written. So two take turns.
        self._blocks: deque[tuple[Array, weakref.ref[Any]]] = deque(maxlen=2)

    def room(self, out: object, shape: Shape, order: Order = "C") -> Array:
        """Where the library writes: `out` itself if its layout allows. Pass it to `delivered` afterwards."""
        if out is None:
            return self._array(shape, order)
        if not isinstance(out, np.ndarray) or out.dtype.kind != "f" or not out.flags.writeable:
            raise ValueError("out must be a writable NumPy array of floating-point numbers")
        require_shape("out", out, shape)
        return out if _is_usable(out, order) else self._array(shape, order)

    def _array(self, shape: Shape, order: Order) -> Array:
        size = math.prod(shape)
        block = self._free_block(size)
        # All views of the result share this base, so it lives exactly as long as any of them.
        lease: Any = (c_double * size).from_buffer(block.data)
        self._blocks.append((block, weakref.ref(lease)))
        return np.ndarray(shape, np.float64, lease, order=order)

    def _free_block(self, size: int) -> Array:
        for place, (block, lease) in enumerate(self._blocks):
            if lease() is None and size <= block.size <= 2 * size:
                del self._blocks[place]
                return block
        padded = np.empty(size + _CACHE_LINE_BYTES // 8)
        first = -span(padded)[0] % _CACHE_LINE_BYTES // 8
        return padded[first : first + size]

    def release(self) -> None:
        self._blocks.clear()


def delivered(room: Array | GpuArray, out: Array | None) -> Array:
    if isinstance(room, GpuArray):
        return cast(Array, room.values)
    if out is None or out is room:
        return room
    copy_values(room, out)
    return out
