"""Numba, with our usual options and with the function's type kept."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from phrasemill.runtime.code import code_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Not "nnan" or "ninf": training must be able to see that a value is no longer finite.
_FAST_MATH = {"contract", "reassoc", "arcp", "nsz"}


def compiled(function: Function) -> Function:
    """Compile on first use and keep the result on disk. Calls release the GIL."""
    return _compile(function, _FAST_MATH)


def compiled_in_order(function: Function) -> Function:
    """For a kernel that adds floats up one by one, and that other kernels call.

    The process that compiles a caller uses the kernel's own code, and later ones the copy stored with the
    caller, which was optimised twice. If free to reorder a sum, the two round differently.
    """
    return _compile(function, _FAST_MATH - {"reassoc"})


def compiled_exactly(function: Function) -> Function:
    """For a kernel that must round alike on every processor. Its callers must be compiled so too."""
    return _compile(function, set())


def _compile(function: Function, fast_math: set[str]) -> Function:
    # Numba notices changes to the function's own file only, though it builds in what that calls.
    # It names the stored kernel after the function, so the name is made to cover all that the file imports.
    function.__qualname__ += "_" + code_digest(function.__module__)[:12]
    options = {"cache": True, "nogil": True, "fastmath": fast_math, "error_model": "numpy"}
    return cast(Function, numba.njit(**options)(function))
