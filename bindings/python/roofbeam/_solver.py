"""What the five solvers share."""

import json
import threading
import weakref
from contextlib import AbstractContextManager
from ctypes import byref, c_char_p, c_double, c_void_p
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from roofbeam._arrays import Array, Order, Results, Shape, readable, require_shape
from roofbeam._gpu_arrays import GpuArray, is_on_gpu
from roofbeam._library import check, functions
from roofbeam._ranks import Comm, agreed_by, fortran_handle


class Solver:
    """With `comm=`, all ranks call each method, and all raise the same errors. Threads take turns."""

    _kind: ClassVar[str]
    _is_on_gpu = False

    def __init__(self, comm: Comm, *arguments: object) -> None:
        self._functions = functions[self._kind]
        self._lock = threading.RLock()
        self._results = (Results(), Results())  # No solver has more than two.
        handle = c_void_p()
        check(self._functions["create_f"](byref(handle), fortran_handle(comm), *arguments))
        # Not at exit, when a daemon thread may still be solving.
        weakref.finalize(handle, self._functions["destroy"], handle.value).atexit = False
        self._handle: c_void_p | None = handle

    def _open_handle(self) -> c_void_p:
        if self._handle is None:
            raise ValueError(f"this {type(self).__name__} has been closed")
        return self._handle

    def _call(self, name: str, *arguments: object) -> None:
        with self._lock:
            check(self._functions[name](self._open_handle(), *arguments))

    def _ask(self, name: str, kind: Any, *arguments: object) -> Any:
        """For a call that ends in the address of its answer, which has this ctypes type."""
        answer = kind()
        self._call(name, *arguments, answer)
        return answer

    def _note_device(self, options: dict[str, Any]) -> None:
        self._is_on_gpu = str(options.get("device")).strip().lower() == "cuda"

    def _input(self, name: str, values: ArrayLike, order: Order = "C") -> Array | GpuArray:
        if self._is_on_gpu and is_on_gpu(values):
            return GpuArray(name, values, order)
        return readable(name, values, order)

    def _output(
        self,
        out: object,
        like: Array | GpuArray,
        order: Order = "C",
        shape: Shape | None = None,
        number: int = 0,
    ) -> Array | GpuArray:
        """Where the library writes the result of this number. Without `out`, it lies where `like` does."""
        shape = like.shape if shape is None else shape
        if out is None and isinstance(like, GpuArray):
            out = like.empty(shape)
        if not (self._is_on_gpu and is_on_gpu(out)):
            return self._results[number].room(out, shape, order)
        room = GpuArray("out", out, order, written=True)
        require_shape("out", room, shape)
        return room

    def _agreed(self) -> AbstractContextManager[None]:
        return agreed_by(lambda complaint: self._call("agree", complaint.encode(errors="backslashreplace")))

    @property
    def seconds(self) -> float:
        """How long the latest solve took on this rank."""
        return float(self._ask("seconds", c_double).value)

    def record(self) -> dict[str, Any]:
        """Where the time of the latest solves went, in the format of the programs' records."""
        with self._lock:
            return dict(json.loads(self._ask("record", c_char_p).value))

    def close(self) -> None:
        """Frees the solver now, as the end of a `with` block does. Its results stay valid."""
        with self._lock:
            self._handle = None
            for results in self._results:
                results.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
