"""Cut a job into blocks and run them on threads. Between blocks it shows progress and hears Ctrl-C."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Literal, Self, TypeVar

from infoscape.errors import InfoscapeError, whole_number
from infoscape.lattice.ranks import Block

if TYPE_CHECKING:
    from rich.progress import Progress

Part = TypeVar("Part")
Result = TypeVar("Result")
ProgressOption = bool | Literal["auto"]

BLOCK_SECONDS = 0.02
MOST_BLOCK_VALUES = 2**17
SHORTEST_SHARED_SECONDS = 0.001
QUIET_SECONDS = 1.0


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is None or n_jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return whole_number("n_jobs", n_jobs)


class Runner:
    def __init__(self, n_jobs: int | None = None, progress: ProgressOption = "auto") -> None:
        if progress not in (True, False, "auto"):
            raise InfoscapeError(f"progress must be True, False or 'auto', not {progress!r}.")
        self.threads = thread_count(n_jobs)
        self.expected_seconds = 0.0
        """The estimated work of the whole job, against which progress is shown."""
        self._wanted, self._started, self._done_seconds = progress, time.monotonic(), 0.0
        self._bar: Progress | None = None
        self._pool: ThreadPoolExecutor | None = None
        self._owner, self._has_failed = threading.current_thread(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._has_failed = failure is not None
        if self._pool:
            self._pool.shutdown(wait=failure is None, cancel_futures=True)
        if self._bar:
            self._bar.stop()

    def expect(self, seconds: float) -> None:
        """Announce work that is about to start, unless a larger job has already counted it."""
        self.expected_seconds = max(self.expected_seconds, self._done_seconds + seconds)

    @property
    def is_watched(self) -> bool:
        return self._wanted is not False

    def map(
        self, function: Callable[[Block], Result], whole: Block, seconds: float, width: int = 1
    ) -> Iterator[Result]:
        """Results for the parts of `whole`, in order. A subset takes `seconds`, and holds `width` values."""
        size = max(1, min(MOST_BLOCK_VALUES * 2 // max(2, width), int(BLOCK_SECONDS / seconds)))
        blocks = (whole.part(start, start + size) for start in range(whole.start, whole.stop, size))
        is_serial = self.threads == 1 or whole.size <= size
        results = map(function, blocks) if is_serial else self._threaded(function, blocks)
        for start, result in zip(range(whole.start, whole.stop, size), results, strict=True):
            self._advance(seconds * min(size, whole.stop - start))
            yield result

    def run(self, action: Callable[[Block], None], whole: Block, seconds: float, width: int = 1) -> None:
        deque(self.map(action, whole, seconds, width), maxlen=0)

    def share(self, action: Callable[[slice], None], count: int, seconds: float) -> None:
        """Run the parts of one estimate: on all threads, or in turn if a block is already running it on one."""
        # Even a short estimate is cut in a few parts, so that every thread gets some.
        size = max(
            1, int(min(BLOCK_SECONDS, max(SHORTEST_SHARED_SECONDS, count * seconds / (4 * self.threads))) / seconds)
        )
        parts = (slice(start, start + size) for start in range(0, count, size))
        if self.threads > 1 and count > size and threading.current_thread() is self._owner:
            deque(self._threaded(action, parts), maxlen=0)
            return
        for part in parts:
            if self._has_failed:
                raise CancelledError
            action(part)

    def _threaded(self, function: Callable[[Part], Result], blocks: Iterator[Part]) -> Iterator[Result]:
        self._pool = self._pool or ThreadPoolExecutor(self.threads, "infoscape")
        pending: deque[Future[Result]] = deque()
        for block in blocks:
            pending.append(self._pool.submit(function, block))
            if len(pending) > 4 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _advance(self, seconds: float) -> None:
        self._done_seconds += seconds
        if self._bar is None and self._should_show():
            self._bar = _progress_bar(keep=self._wanted is True)
        if self._bar:
            total = max(self.expected_seconds, self._done_seconds)
            self._bar.update(self._bar.task_ids[0], completed=self._done_seconds, total=total)

    def _should_show(self) -> bool:
        if self._wanted != "auto":
            return self._wanted
        is_long = time.monotonic() - self._started > QUIET_SECONDS
        return is_long and ("ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()))


def _progress_bar(keep: bool) -> "Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        "Subsets",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=not keep,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar
