"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first call, release the GIL, and keep the machine code on disk if possible.

    A kernel that Python calls takes numbers and arrays, and returns only numbers. To return an
    array or take a random generator numba runs Python code, and a Ctrl-C there crashes it.
    """
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(F, njit(cache=True, **options)(function))
    except RuntimeError:  # numba found no writable folder, as in a read-only install
        return cast(F, njit(**options)(function))
