"""Keep BLAS on one thread, where its order of summing would change a result, or its threads would slow ours."""

import threading
from contextlib import AbstractContextManager, ContextDecorator, ExitStack, nullcontext
from functools import cache
from typing import Any

WAKING_COLUMNS, WAKING_PRODUCT = 16, 2**18
"""OpenBLAS keeps a smaller product on one thread by itself."""
LARGE_PRODUCT = 2**32


@cache
def _controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SerialBlas(ContextDecorator):
    """The limit is the whole process's, so the first caller in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock, self._callers, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.close()


serial_blas = _SerialBlas()


def blas_for(n_columns: int, n_rows: int) -> AbstractContextManager[None]:
    """Once woken, BLAS's threads spin against ours for a tenth of a second. Only a large product is worth that."""
    would_wake = n_columns >= WAKING_COLUMNS and WAKING_PRODUCT < n_columns**2 * n_rows < LARGE_PRODUCT
    return serial_blas if would_wake else nullcontext()
