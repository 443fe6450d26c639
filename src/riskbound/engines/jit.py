"""The one way kernels are compiled.

Numba's cache notices changes to a kernel's own file only, so kernels that call each other stay in
one file. Kernels are serial and release the GIL; `threads` runs them side by side.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function that Python calls, and cache it on disk where a folder is writable."""
    try:
        return cast(F, njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:
        return cast(F, njit(nogil=True, error_model="numpy")(function))


def subkernel(function: F) -> F:
    """Compile a function that only kernels call: without Python wrappers it compiles sooner."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(F, njit(error_model="numpy", **options)(function))
