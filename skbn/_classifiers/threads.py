"""Keep the linear algebra of many small fits on one thread."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock = Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread inside the block, and give it its threads back afterwards.

    NumPy and SciPy each bring a pool of threads that spin while they wait. A solver that calls the
    two in turn, as L-BFGS does, runs many times slower with them than without.

    OpenBLAS has one limit for the whole process. A block that finds it at 1 leaves it alone: that
    may be the doing of a block in another thread, and "restoring" it would make it last for good.
    """
    with ExitStack() as stack:
        with _lock:
            if any(pool["num_threads"] != 1 for pool in _blas().info()):
                stack.enter_context(_blas().limit(limits=1))
        yield


@cache
def _blas() -> ThreadpoolController:  # finding the libraries takes milliseconds
    return ThreadpoolController().select(user_api="blas")
