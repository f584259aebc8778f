"""Dask starts its workers with glibc returning freed memory at once, so each block would fault in its arrays anew."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
USUAL_THRESHOLD = 2**17
LARGEST_KEPT_BYTES = 2**25


def keep_freed_memory() -> None:
    _set_thresholds(2 * LARGEST_KEPT_BYTES, LARGEST_KEPT_BYTES)


def return_freed_memory() -> None:
    """As the process was started."""
    started = (os.environ.get(f"MALLOC_{name}_THRESHOLD_", USUAL_THRESHOLD) for name in ("TRIM", "MMAP"))
    _set_thresholds(*map(int, started))


def _set_thresholds(trim: int, mmap: int) -> None:
    """Where nobody has fixed them, glibc adapts them by itself."""
    if os.environ.get("MALLOC_TRIM_THRESHOLD_") and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TRIM_THRESHOLD, trim)
        mallopt(M_MMAP_THRESHOLD, mmap)
