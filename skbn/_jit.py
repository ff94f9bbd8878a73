"""The one way in which kernels, the loops that numba turns into machine code, are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, types
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, overload

F = TypeVar("F", bound=Callable[..., Any])

# In ``array[unsigned(i)]`` numba need not allow for a negative index, and the loop runs faster.
unsigned = np.uint64

_SUBKERNEL_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
    "_nrt": False,
}


class _MendingCache(FunctionCache):
    """numba's disk cache, in which a file that cannot be read costs one more compilation.

    A crash may have cut it short, or it may name a class that an upgrade has since renamed.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling can raise nearly anything
            self.flush()
            return None


def kernel(function: F) -> F:
    """Compile on first call, release the GIL, and keep the machine code on disk if possible.

    A kernel that Python calls takes numbers and arrays, and returns only numbers. To return an
    array or take a random generator numba runs Python code, and a Ctrl-C there crashes it.
    """
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # numba found no writable folder, as in a read-only install
        compiled._cache = _MendingCache(function)  # what ``cache=True`` does with numba's class
    return cast(F, compiled)


def subkernel(function: F) -> F:
    """Compile a function that only kernels call, and that makes no array. Python must not call it.

    It needs no wrapper for Python and no counting of references, so it compiles and runs faster.
    """
    return cast(F, njit(**_SUBKERNEL_OPTIONS)(function))


def inlined(function: F) -> F:
    """Compile a small subkernel into each of its callers, for use in an innermost loop."""
    return cast(F, njit(forceinline=True, **_SUBKERNEL_OPTIONS)(function))


def popcount(word: Any) -> int:
    """Count the bits that are set. In a kernel this is one instruction."""
    return int(word).bit_count()


@intrinsic
def _ctpop(_typing_context: Any, word: Any) -> Any:  # pragma: no cover (runs in the compiler)
    """Return the signature of LLVM's instruction that counts bits, and a way to emit it."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(word), emit


@overload(popcount, strict=False)
def _compiled_popcount(word: Any) -> Callable[[Any], int]:  # pragma: no cover
    return lambda word: _ctpop(word)
