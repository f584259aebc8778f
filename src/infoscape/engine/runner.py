"""Where a job runs. Between blocks, a runner shows progress, hears Ctrl-C and keeps the ledger."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from infoscape.engine.allocator import expect_large_arrays
from infoscape.engine.jobs import Cursor, Job, Part, Pass, Sink, Tally, Work, blocks_of
from infoscape.engine.progress import Progress
from infoscape.engine.progress import ProgressOption as ProgressOption
from infoscape.errors import check_choice, whole_number
from infoscape.estimators.base import Model
from infoscape.files.folders import PathLike
from infoscape.files.libraries import needing
from infoscape.files.maps import Shape, scratch_array
from infoscape.files.stores import Store
from infoscape.lattice.ranks import Array, Block

if TYPE_CHECKING:
    from infoscape.engine.cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_SECONDS = 0.02
MOST_BLOCK_VALUES = 2**18
SHORTEST_SHARED_SECONDS = 0.001
MOST_UNMAPPED_BYTES = 2**26

DEVICES = "cpu", "cuda"
MOST_GPU_BLOCK_VALUES = 2**24
GPU_CORES = 200
"""What a GPU is taken to be worth. It is a guess, which only sizes blocks and refuses endless jobs."""


expect_large_arrays()


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is None or n_jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return whole_number("n_jobs", n_jobs)


class Runner:
    """`results` takes a `Job` to the store and the cluster. `map`, `run` and `share` stay in this process."""

    def __init__(
        self,
        n_jobs: int | None = None,
        progress: ProgressOption = "auto",
        store: PathLike | None = None,
        executor: Any = None,
        scratch_folder: Path | None = None,
        device: str = "cpu",
    ) -> None:
        check_choice("device", device, DEVICES)
        self.device = device
        """Where the sweeps of a job run. A cluster's workers have the GPUs, and its client needs none."""
        if self.on_gpu and executor is None:
            _require_gpu()
        self._progress, self.threads = Progress(progress), thread_count(n_jobs)
        self.store = None if store is None else Store(store)
        self.cluster = None if executor is None else _cluster(executor, has_store=store is not None)
        self.scratch_folder = self.store.folder if self.store else scratch_folder
        """Where large tables are mapped. With none, they stay in memory."""
        self._pool: ThreadPoolExecutor | None = None
        self._owner, self._has_failed = threading.current_thread(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._has_failed = failure is not None
        if self._pool:
            self._pool.shutdown(wait=failure is None, cancel_futures=True)
        self._progress.stop(is_done=failure is None)
        if self.cluster:
            self.cluster.close()

    def expect(self, seconds: float) -> None:
        """Announce work that is about to start, unless a larger job has already counted it."""
        self._progress.expect(seconds)

    @property
    def is_watched(self) -> bool:
        return self._progress.wanted is not False

    @property
    def on_gpu(self) -> bool:
        return self.device == "cuda"

    def placed(self, model: Model) -> Model:
        """The model whose estimates lie on this runner's device."""
        if not self.on_gpu:
            return model
        from infoscape.estimators.gpu_models import on_gpu

        return on_gpu(model)

    def block_size(self, of: Pass) -> int:
        """Equal blocks, in a number that threads share evenly. It ignores the threads, so that they change nothing."""
        if self.on_gpu and of.whole.order > 1:  # single columns are few, and null copies run one by one
            most = MOST_GPU_BLOCK_VALUES * 2 // max(2, of.width)
            return max(1, min(most, int(GPU_CORES * BLOCK_SECONDS / of.seconds)))
        by_time = max(of.fewest, int(BLOCK_SECONDS / of.seconds))
        largest = max(1, min(MOST_BLOCK_VALUES * 2 // max(2, of.width), by_time))
        most_shares = min(of.whole.size * of.seconds / (2 * SHORTEST_SHARED_SECONDS), 2 * of.whole.size / of.fewest)
        shares = next((n for n in (16, 8, 4, 2) if n <= most_shares), 0)
        return -(-of.whole.size // (shares * -(-of.whole.size // (largest * shares)))) if shares else largest

    def scratch(self, shape: Shape) -> Array:
        """An array of floats for a table that may be large. On a GPU it lies on the card, if it fits."""
        if self.on_gpu:
            from infoscape.engine.gpu import table_on_card

            if (table := table_on_card(shape)) is not None:
                return table
        if self.scratch_folder is None or 8 * math.prod(shape) <= MOST_UNMAPPED_BYTES:
            return np.empty(shape)
        return scratch_array(self.scratch_folder, shape)

    def settled(self, name: str, choice: bool) -> bool:
        """A choice that shapes the ledger, as the run that began the store made it."""
        if self.store and (entry := self.store.recall(name)):
            return bool(entry[0])
        if self.store:
            self.store.record(name, [np.array(choice)])
        return choice

    def results(self, job: Job, sink: Sink | None = None) -> Iterator[Part]:
        """What each pass reduces to. Only the blocks that the store lacks are run."""
        if self.cluster:
            return self.cluster.results(job, self._tallies(job, self.store), sink, self._progress.advance, self.device)
        return self.results_here(job, sink, self.store)

    def results_here(self, job: Job, sink: Sink | None, store: Store | None) -> Iterator[Part]:
        cursor = Cursor(job)
        for tally in self._tallies(job, store):
            if tally.left.size:
                self._complete(tally, cursor.at(tally.key, self), sink)
            yield tally.total()

    def map(
        self, function: Callable[[Block], Result], whole: Block, seconds: float, width: int = 1
    ) -> Iterator[Result]:
        """Results for the parts of `whole`, in order. A subset takes `seconds`, and holds `width` values."""
        return self._mapped(function, whole, self.block_size(Pass(whole, seconds, width)), seconds)

    def run(self, action: Callable[[Block], object], whole: Block, seconds: float, width: int = 1) -> None:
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

    def _tallies(self, job: Job, store: Store | None) -> Iterator[Tally]:
        for key, each in enumerate(job.passes):
            tally = Tally(job, key, self.block_size(each), store)
            self._progress.skip(each.seconds * (each.whole.size - tally.left.size))
            yield tally

    def _complete(self, tally: Tally, work: Work, sink: Sink | None) -> None:
        def step(block: Block) -> tuple[int, Part]:
            return block.stop, sink(block, work(block)) if sink else work(block)

        for stop, part in self._mapped(step, tally.left, tally.size, tally.seconds):
            tally.add(stop, part)

    def _mapped(self, function: Callable[[Block], Result], whole: Block, size: int, seconds: float) -> Iterator[Result]:
        blocks, is_serial = blocks_of(whole, size), self.threads == 1 or whole.size <= size or self.on_gpu
        results = map(function, blocks) if is_serial else self._threaded(function, blocks)
        for start, result in zip(range(whole.start, whole.stop, size), results, strict=True):
            self._progress.advance(seconds * min(size, whole.stop - start))
            yield result

    def _threaded(self, function: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
        self._pool = self._pool or ThreadPoolExecutor(self.threads, "infoscape")
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(self._pool.submit(function, item))
            if len(pending) > 4 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _require_gpu() -> None:
    with needing("cupy-cuda13x[ctk]", "device='cuda'"):
        from infoscape.engine.gpu import require_card
    require_card()


def _cluster(executor: Any, has_store: bool) -> "Cluster":
    with needing("distributed", "A Dask cluster"):
        from infoscape.engine.cluster import Cluster
    return Cluster(executor, has_store)
