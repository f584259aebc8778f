"""A GPU simulated on the CPU: `arrays` stands in for CuPy, and `threads` runs the kernels that it would compile."""

import sys
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock


def has_gpu():
    try:
        import cupy

        return cupy.cuda.runtime.getDeviceCount() > 0
    except (ImportError, RuntimeError):
        return False


def _is_bound_to_cupy(name):
    own = ("infoscape.kernels.cuda", "infoscape.engine.gpu", "infoscape.estimators.gpu_")
    return name in ("cupy", "cupyx") or name.startswith(own)


def _take_modules():
    return {name: sys.modules.pop(name) for name in list(sys.modules) if _is_bound_to_cupy(name)}


@contextmanager
def simulated_gpu():
    """Thread blocks are two warps of two threads, which is enough to get barriers wrong and keeps the tests quick."""
    from simulated import arrays, threads

    before = _take_modules()
    sys.modules.update(cupy=arrays.cupy, cupyx=SimpleNamespace(jit=threads.jit))
    try:
        with mock.patch("infoscape.kernels.cuda.compiler.THREADS", 2 * threads.jit.warpsize):
            yield
    finally:
        _take_modules()
        sys.modules.update(before)
