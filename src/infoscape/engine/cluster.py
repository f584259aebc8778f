"""Run a job's blocks on the workers of a Dask cluster, in batches that are worth a trip through its scheduler."""

import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any

import distributed

from infoscape.engine.jobs import Job, Part, Sink, Tally, blocks_of
from infoscape.engine.parcels import Janitor, Parcel, parcel_prefix, run_batch
from infoscape.errors import InfoscapeError
from infoscape.lattice.ranks import Block

BATCH_SECONDS = 2.0
MOST_BATCH_VALUES = 2**21
"""Where values come back instead of a reduction."""
BATCHES_PER_THREAD = 4
CENSUS_SECONDS = 2.0
CONNECTING_SECONDS = 10

_LOSSES = (distributed.KilledWorker, CancelledError, OSError)


class Cluster:
    def __init__(self, executor: Any, has_store: bool) -> None:
        """`executor` is a client, or the address of a scheduler."""
        if not isinstance(executor, str | distributed.Client) or getattr(executor, "asynchronous", False):
            raise InfoscapeError(f"executor must be a Dask Client or the address of a scheduler, not {executor!r}.")
        if getattr(executor, "status", "running") != "running":
            raise InfoscapeError("This Dask client is closed. Pass one that is connected.")
        self._executor, self._has_store = executor, has_store
        self._parcels, self._sent = list[str](), list[object]()
        self._pending: deque[tuple[Tally, Block, Any]] = deque()
        self._threads, self._counted = 1, -CENSUS_SECONDS
        self._ranks = count()

    @property
    def threads(self) -> int:
        """Workers come and go. While there are none, batches wait for the first."""
        if time.monotonic() - self._counted >= CENSUS_SECONDS:
            self._threads, self._counted = max(1, sum(self._client.nthreads().values())), time.monotonic()
        return self._threads

    def n_sharing(self, seconds: float) -> int:
        """How many workers take part in a sweep of this length. Each builds its own lower tables."""
        return max(1, min(len(self._client.nthreads()), int(seconds / BATCH_SECONDS)))

    def results(
        self, job: Job, tallies: Iterator[Tally], sink: Sink | None, advance: Callable[[float], None], device: str
    ) -> Iterator[Part]:
        try:
            for tally, batch, future in self._submitted(job, tallies, sink is None, device):
                if future is not None:
                    _take(tally, batch, future.result(), sink)
                    advance(tally.seconds * batch.size)
                if not tally.left.size:
                    yield tally.total()
        except _LOSSES as error:
            fix = "Repeat the call to resume it." if self._has_store else "With store=, it could resume."
            raise InfoscapeError(f"The cluster lost this job ({type(error).__name__}: {error}). {fix}") from error

    def close(self) -> None:
        self._pending.clear()
        if "_client" not in vars(self):
            return
        for name in self._parcels if self._client.status == "running" else ():
            with suppress(*_LOSSES, ValueError):
                self._client.unregister_worker_plugin(name)
        if isinstance(self._executor, str):
            self._client.close()

    @cached_property
    def _client(self) -> Any:
        if not isinstance(self._executor, str):
            return self._executor
        try:
            return distributed.Client(self._executor, timeout=CONNECTING_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InfoscapeError(f"Cannot reach a Dask scheduler at {self._executor!r}: {error}.") from error

    def _submitted(
        self, job: Job, tallies: Iterator[Tally], merges: bool, device: str
    ) -> Iterator[tuple[Tally, Block, Any]]:
        """Batches in order, each with its future, while later ones are under way. A finished pass has no future."""
        parcel, pending = None, self._pending
        for tally, batch in self._batches(job, tallies, merges):
            future = None
            if batch.size:
                parcel = parcel or self._send(job, device)
                arguments, rank = (parcel, tally.key, batch.start, batch.stop, tally.size, merges), next(self._ranks)
                future = self._client.submit(run_batch, *arguments, pure=False, priority=-rank)
            pending.append((tally, batch, future))
            while len(pending) > BATCHES_PER_THREAD * self.threads:
                yield pending.popleft()
        while pending:
            yield pending.popleft()

    def _batches(self, job: Job, tallies: Iterator[Tally], merges: bool) -> Iterator[tuple[Tally, Block]]:
        """They shrink towards the end of the job, so that the workers finish together."""
        later = sum(each.seconds * each.whole.size for each in job.passes)
        for tally in tallies:
            later, left = later - tally.seconds * job.passes[tally.key].whole.size, tally.left
            if not left.size:
                yield tally, left
            while left.size:
                share = (later + tally.seconds * left.size) / (BATCHES_PER_THREAD * self.threads)
                subsets = min(min(BATCH_SECONDS, share) / tally.seconds, left.size if merges else MOST_BATCH_VALUES)
                batch = left.part(left.start, left.start + tally.size * max(1, round(subsets / tally.size)))
                left = left.part(batch.stop, left.stop)
                yield tally, batch

    def _send(self, job: Job, device: str) -> str:
        if not self._parcels:
            self._client.register_plugin(Janitor())
        parcel = Parcel(job, self._sent, self._parcels[-1] if self._parcels else None, self._has_store, device)
        self._parcels.append(parcel_prefix(self._client.id) + uuid.uuid4().hex)
        try:
            self._client.register_plugin(parcel, name=self._parcels[-1])
        except OSError:  # a worker died as the parcel went round
            self._client.register_plugin(parcel, name=self._parcels[-1])
        except ImportError as error:
            raise InfoscapeError(f"A worker cannot run this job: {error}. Install infoscape on each.") from error
        return self._parcels[-1]


def _take(tally: Tally, batch: Block, parts: list[Part], sink: Sink | None) -> None:
    if sink is None:
        return tally.add(batch.stop, *parts)
    for block, part in zip(blocks_of(batch, tally.size), parts, strict=True):
        tally.add(block.stop, sink(block, part))
