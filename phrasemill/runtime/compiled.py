"""Numba, with our usual options and with the function's type kept."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Not "nnan" or "ninf": training must be able to see that a value is no longer finite.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}


def compiled(function: Function) -> Function:
    """Compile on first use and keep the result on disk. Calls release the GIL.

    Numba notices changes to the function's own file only: after editing a compiled function that
    another file calls, delete `__pycache__`.
    """
    options = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    return cast(Function, numba.njit(**options)(function))
