"""Keep default threads from slowing down a base model that the user names.

NumPy and SciPy each bring their own BLAS library, whose threads spin while they wait for work. A
solver that calls the two in turn makes them fight for the cores. L-BFGS, the default solver of
``LogisticRegression``, does so at every step, and can run over ten times slower than on one thread.

skbn's own models avoid such solvers. A user's model is not ours to change, and OpenBLAS has no
limit for one caller, so around that model's fits the limit is set for the whole process.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock = Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread inside the block, and give it its threads back afterwards.

    A block that finds the limit at 1 leaves it alone. That may be the doing of a block in another
    thread, and to "restore" it would make it last for good.
    """
    with ExitStack() as stack:
        with _lock:
            if any(pool["num_threads"] != 1 for pool in _blas().info()):
                stack.enter_context(_blas().limit(limits=1))
        yield


@cache
def _blas() -> ThreadpoolController:  # finding the libraries takes milliseconds
    return ThreadpoolController().select(user_api="blas")
