"""Work in the one form that threads, a cluster and a store all take: passes of blocks, whose results merge."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from infoscape.files.stores import Store
from infoscape.lattice.ranks import Array, Block

if TYPE_CHECKING:
    from infoscape.engine.runner import Runner

Part = list[Array]
"""What one block, or a run of blocks, reduces to."""
Work = Callable[[Block], Part]
Merge = Callable[[Sequence[Part]], Part]
"""From the parts of consecutive runs, that of their union. No grouping of the runs may change a bit of it."""
Sink = Callable[[Block, Part], Part]
"""Writes a block's bulk into a table of the calling process, and returns what is left to merge."""

CHECKPOINT_SECONDS = 0.5
MOST_RECORDING_SHARE = 0.05
MOST_UNMERGED_PARTS = 256
SMALL_BYTES = 2**20


class Pass(NamedTuple):
    whole: Block
    seconds: float
    """Roughly what one subset takes."""
    width: int = 1
    """How many values one subset holds."""
    fewest: int = 1
    """The subsets that a block needs to be worth starting."""


class Job(NamedTuple):
    """It is pickled for a cluster's workers, so `works` must not hold a runner or anything large that it can derive."""

    name: str
    """It tells the job from the others in a store."""
    passes: Sequence[Pass]
    works: Callable[[int, "Runner"], Iterator[Work]]
    """The function for each pass from a given one on. It is prepared where the blocks run."""
    merged: Merge

    @classmethod
    def of_one_pass(cls, name: str, only: Pass, work: Work, merged: Merge) -> "Job":
        return cls(name, [only], lambda *_: iter([work]), merged)


class Cursor:
    """The functions of a job's passes. What one pass derives serves the next, if they are asked for in turn."""

    def __init__(self, job: Job) -> None:
        self.job, self._key = job, -2
        self._work: Work | None = None

    def at(self, key: int, runner: "Runner") -> Work:
        if key != self._key or self._work is None:
            is_next, self._work = key == self._key + 1 and self._work is not None, None
            if not is_next:
                self._works = self.job.works(key, runner)
            self._key, self._work = key, next(self._works)
        return self._work


class Heap:
    """Parts that are merged seldom enough to cost little, and often enough to stay small."""

    def __init__(self, merged: Merge, parts: Iterable[Part] = ()) -> None:
        self._merged, self._parts, self._room = merged, list[Part](), SMALL_BYTES
        for part in parts:
            self.add(part)

    def add(self, part: Part) -> None:
        self._parts.append(part)
        self._room -= _bytes(part)
        if self._room < 0 or len(self._parts) > MOST_UNMERGED_PARTS:
            self._room = SMALL_BYTES + _bytes(self.total())

    def total(self) -> Part:
        self._parts = [self._merged(self._parts)]
        return self._parts[0]


class Tally:
    """How far a pass has come, and what its blocks so far reduce to. A store keeps both, with the size of a block."""

    def __init__(self, job: Job, key: int, size: int, store: Store | None) -> None:
        self.key, self.size, self.seconds = key, size, job.passes[key].seconds
        self.left = job.passes[key].whole
        """The subsets still to do."""
        self._name, self._store, self._heap = entry_name(job, key), store, Heap(job.merged)
        self._due = time.monotonic() + CHECKPOINT_SECONDS
        if store and (entry := store.recall(self._name)):
            self.size, stop = entry[0].tolist()
            self.left = self.left.part(stop, self.left.stop)
            self._heap.add(entry[1:])

    def add(self, stop: int, part: Part) -> None:
        """Take the part of the subsets up to `stop`."""
        self._heap.add(part)
        self.left = self.left.part(stop, self.left.stop)
        if self._store and ((start := time.monotonic()) >= self._due or not self.left.size):
            self._store.record(self._name, [np.array([self.size, stop]), *self.total()])
            self._due = start + max(CHECKPOINT_SECONDS, (time.monotonic() - start) / MOST_RECORDING_SHARE)

    def total(self) -> Part:
        return self._heap.total()


def entry_name(job: Job, key: int) -> str:
    return job.name if len(job.passes) == 1 else f"{job.name}.{key}"


def blocks_of(whole: Block, size: int) -> Iterator[Block]:
    return (whole.part(start, start + size) for start in range(whole.start, whole.stop, size))


def summed(parts: Sequence[Part]) -> Part:
    """For whole numbers."""
    return [np.add.reduce(same) for same in zip(*parts, strict=True)]


def joined(parts: Sequence[Part]) -> Part:
    return [np.concatenate(same) for same in zip(*parts, strict=True)]


def _bytes(part: Part) -> int:
    return sum(array.nbytes for array in part)
