"""Carries exceptions from Python callbacks across the library, which ctypes would print and drop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from roofbeam._library import OK, RUN_ERROR

# Those whose handlers are commonly made to raise.
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM, signal.SIGUSR1, signal.SIGUSR2)


class Callbacks:
    def __init__(self) -> None:
        self._error: BaseException | None = None
        self.is_running = False

    def guarded(self, function: Callable[..., None]) -> Callable[..., int]:
        """The function as one that returns a status, and takes the unused `user` as its last argument."""

        def callback(*arguments: object) -> int:
            try:
                self.is_running = True
                if self._error is None:
                    function(*arguments[:-1])
                self.is_running = False
            except BaseException as error:
                self.is_running = False
                self._error = error
            return OK if self._error is None else RUN_ERROR

        return callback

    @contextmanager
    def raising(self) -> Iterator[None]:
        """Around a call of the library. Afterwards it raises what a callback or a signal's handler did."""
        in_main = threading.current_thread() is threading.main_thread()
        handlers = {n: handler for n in _SIGNALS if in_main and callable(handler := signal.getsignal(n))}

        # A signal that comes while the library computes is handled as the next callback is entered, before
        # its `try`. Raised there, Ctrl-C would be dropped together with that callback's work.
        def handle(number: int, frame: FrameType | None) -> None:
            try:
                handlers[signal.Signals(number)](number, frame)
            except BaseException as error:
                if self.is_running:
                    raise
                self._error = error

        try:
            for number in handlers:
                signal.signal(number, handle)
            yield
        except (RuntimeError, ValueError):
            if self._error is None:
                raise
        finally:
            for number, handler in handlers.items():
                if signal.getsignal(number) is handle:
                    signal.signal(number, handler)
        if self._error is not None:
            try:
                raise self._error
            finally:
                self._error = None
