"""Repeat an estimate on many null copies of the data. Each copy has its own seed, so threads change nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np

from infoscape.engine.budget import MOST_SECONDS
from infoscape.engine.jobs import Heap, Job, Merge, Part, Pass, Work
from infoscape.engine.runner import GPU_CORES, Runner
from infoscape.engine.sweep import Reducer, Sweep
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Estimator, Model
from infoscape.inference.nulls import Null
from infoscape.lattice.ranks import Array, Block

Result = TypeVar("Result")

OVERHEAD_SECONDS = 5e-4
LONG_SECONDS = 0.25


def repeated(
    action: Callable[[np.random.Generator, Runner], Result], count: int, seed: int, seconds: float, runner: Runner
) -> Iterator[Result]:
    """Threads share the repeats if each is short, and the blocks within a repeat if it is long."""
    seconds += OVERHEAD_SECONDS
    _expect(count, seconds, runner)
    if seconds > LONG_SECONDS:
        yield from (action(np.random.default_rng([seed, index]), runner) for index in range(count))
        return

    def run(block: Block) -> list[Result]:
        serial = Runner(1, progress=False)
        return [action(np.random.default_rng([seed, index]), serial) for index in range(block.start, block.stop)]

    for results in runner.map(run, Block.whole(count, 1), seconds):
        yield from results


def _expect(count: int, seconds: float, runner: Runner) -> None:
    if count * seconds / (GPU_CORES if runner.on_gpu else runner.threads) > MOST_SECONDS and not runner.cluster:
        raise InfoscapeError(f"{count:,} permutations would take over {MOST_SECONDS // 86400} days. Use fewer.")
    runner.expect(count * seconds)


@dataclass(frozen=True)
class Replicates:
    estimator: Estimator
    model: Model
    """Of the data as observed."""
    null: Null
    count: int
    seed: int

    def copy(self, rng: np.random.Generator) -> Model:
        return self.estimator.remodel(self.model, self.null.draw(self.model.dataset, rng))

    def models(self, action: Callable[[Model, Runner], Result], seconds: float, runner: Runner) -> Iterator[Result]:
        """The action on the model of each null copy, in this process. One takes `seconds`."""
        seconds += self._drawing_seconds
        return repeated(lambda rng, inner: action(self.copy(rng), inner), self.count, self.seed, seconds, runner)

    def tally(
        self,
        name: str,
        sweep: Sweep,
        reducer: Reducer,
        summary: Callable[[Sequence[Part]], Part],
        merged: Merge,
        runner: Runner,
    ) -> Part:
        """Repeat a sweep on each copy, as a job. `summary` makes a copy's part from those of its orders."""
        seconds, n_orders = sweep.demand().seconds + self._drawing_seconds + OVERHEAD_SECONDS, len(sweep.wholes)
        _expect(self.count, seconds, runner)
        device = runner.device  # the functions below must not hold the runner

        def works_of(index: int, first: int, inner: Runner) -> Iterator[Work]:
            copy = Sweep(self.copy(np.random.default_rng([self.seed, index])), sweep.measure, sweep.wholes)
            return copy.works(f"{name}-{index}", reducer, first, inner)

        def in_blocks(first: int, inner: Runner) -> Iterator[Work]:
            for index in range(first // n_orders, self.count):
                yield from works_of(index, max(0, first - index * n_orders), inner)

        def whole_copy(index: int) -> Part:
            job = Job(name, sweep.passes, partial(works_of, index), reducer.merged)
            return summary(list(Runner(1, progress=False, device=device).results(job)))

        def whole_copies(block: Block) -> Part:
            return merged([whole_copy(index) for index in range(block.start, block.stop)])

        if runner.settled(f"{name}-are-long", seconds > LONG_SECONDS):
            parts = runner.results(Job(name, sweep.passes * self.count, in_blocks, reducer.merged))
            return Heap(merged, (summary(list(islice(parts, n_orders))) for _ in range(self.count))).total()
        return next(
            runner.results(Job.of_one_pass(name, Pass(Block.whole(self.count, 1), seconds), whole_copies, merged))
        )

    @property
    def _drawing_seconds(self) -> float:
        return 3e-9 * len(self.model.dataset) * len(self.model.roles.columns)


def at_least(values: Array, observed: Array | float) -> Array:
    """Ties count, even if round-off parts them. So does a null value that could not be estimated."""
    with np.errstate(invalid="ignore"):
        return ~(values < observed) | np.isclose(values, observed, rtol=1e-9, atol=0)
