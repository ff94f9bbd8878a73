"""Let Ctrl-C stop inference in other threads, as Python interrupts only the main one."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

_this_thread = threading.local()


@contextmanager
def stopped_on_exit(function: Callable[..., Any]) -> Iterator[Callable[..., Any]]:
    """Wrap a function so that its inference, in any thread, ends soon after the block does."""
    has_exited = threading.Event()

    def stoppable(*arguments: Any) -> Any:
        _this_thread.stop = has_exited
        try:
            return function(*arguments)
        finally:
            _this_thread.stop = None

    try:
        yield stoppable
    finally:
        has_exited.set()


def stop_if_asked() -> None:
    """Call this between pieces of long work."""
    stop = getattr(_this_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError
