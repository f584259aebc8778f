"""How kernels are declared and launched."""

import warnings
from typing import Any

import cupy
from cupyx import jit
from numpy import int64

THREADS = 128
"""In a thread block. It is a whole number of warps."""

Value = Any
"""A number or an array inside a kernel."""

# The source of `cupy.bitwise_count` is a statement, which the jit cannot put inside an expression.
popcount = cupy._core.create_ufunc("popcount", ("Q->i",), "out0 = __popcll(in0)")


def rawkernel(device: bool = False) -> Any:
    """CuPy's decorator, which must keep its name, without the notice that it is experimental."""
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return jit.rawkernel(device=device)


def launch(kernel: Any, count: int, *arguments: object, threads: int | None = None, shared_bytes: int = 0) -> None:
    """With a thread for each of `count` items, and some to spare."""
    threads = threads or THREADS
    kernel((-(-count // threads),), (threads,), arguments, shared_mem=shared_bytes)


@rawkernel(device=True)
def item() -> Value:
    """The item of the calling thread."""
    return int64(jit.blockIdx.x) * int64(jit.blockDim.x) + int64(jit.threadIdx.x)
