"""Arrays that lie on a GPU, as those of CuPy and PyTorch do, by the CUDA Array Interface."""

import math
import sys
from typing import Any

import numpy as np


def is_on_gpu(values: object) -> bool:
    return hasattr(values, "__cuda_array_interface__")


class GpuArray:
    """Contiguous doubles. Nothing is converted, since that would be work for the array's own library."""

    def __init__(self, name: str, values: Any, order: str = "C", written: bool = False) -> None:
        interface = values.__cuda_array_interface__
        self.values = values
        self.shape = tuple(interface["shape"])
        self.address, is_read_only = interface["data"]
        if np.dtype(interface["typestr"]) != np.float64:
            raise ValueError(
                f"{name} lies on a GPU, and must then hold float64, not {np.dtype(interface['typestr'])}"
            )
        if interface.get("mask") is not None:
            raise ValueError(f"{name} has masked values: fill them first")
        if written and is_read_only:
            raise ValueError(f"{name} must be writable")
        wanted = self._strides(order)
        given = interface.get("strides") or self._strides("C")
        if self.size and any(
            a != b for a, b, side in zip(given, wanted, self.shape, strict=True) if side > 1
        ):
            raise ValueError(f"{name} lies on a GPU, and must then be contiguous in {order} order")

    def _strides(self, order: str) -> list[int]:
        axes = range(len(self.shape))
        return [8 * math.prod(self.shape[axis + 1 :] if order == "C" else self.shape[:axis]) for axis in axes]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def empty(self, shape: tuple[int, ...]) -> Any:
        """By the library that this one comes from, and on its GPU. With its shape, it also has its order."""
        library = sys.modules[type(self.values).__module__.partition(".")[0]]
        if not hasattr(library, "empty_like"):
            raise ValueError(f"give out= for the result, since {library.__name__} has no empty_like")
        if shape == self.shape:
            return library.empty_like(self.values)
        is_tensor = hasattr(self.values, "new_empty")
        return self.values.new_empty(shape) if is_tensor else library.empty_like(self.values, shape=shape)
