"""How kernels are compiled and cached."""

import contextlib
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCE_DIGEST = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    """Tell a user at a terminal why the first call is slow. Loading from the cache raises no such event."""

    has_spoken = False

    def on_start(self, compilation: Any) -> None:
        if not self.has_spoken and compilation.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.has_spoken = True
            if sys.stderr is not None and sys.stderr.isatty():
                print("Compiling for this machine. It takes a few seconds, once.", file=sys.stderr, flush=True)

    def on_end(self, compilation: Any) -> None:
        """There is nothing more to say."""


event.register("numba:compile", _FirstCompilation())


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    # Numba's cache misses changes to a callee in another file, and to bounds checks, so its name covers both.
    function.__qualname__ += f"_{_SOURCE_DIGEST:08x}{'_checked' * bool(numba.config.BOUNDSCHECK)}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # raised when no folder is writable
        compiled.enable_caching()
    return cast(Function, compiled)


_INNER = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it. It cannot allocate, so its arrays need no reference counts."""
    return cast(Function, numba.njit(forceinline=True, **_INNER)(function))


def loop(function: Function) -> Function:
    """As `helper`, but not forced into its caller, whose variables would crowd its registers."""
    return cast(Function, numba.njit(**_INNER)(function))


signed: Any = np.intp
unsigned: Any = np.uintp
"""Marks an index as non-negative, which spares Numba's test for wrapping around."""
