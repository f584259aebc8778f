"""Repeat an estimate on many null copies of the data. Each copy has its own seed, so threads change nothing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from infoscape.engine.budget import MOST_SECONDS
from infoscape.engine.runner import Runner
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
    if count * seconds / runner.threads > MOST_SECONDS:
        raise InfoscapeError(f"{count:,} permutations would take over {MOST_SECONDS // 86400} days. Use fewer.")
    runner.expect(count * seconds)
    if seconds > LONG_SECONDS:
        yield from (action(np.random.default_rng([seed, index]), runner) for index in range(count))
        return

    def run(block: Block) -> list[Result]:
        serial = Runner(1, progress=False)
        return [action(np.random.default_rng([seed, index]), serial) for index in range(block.start, block.stop)]

    for results in runner.map(run, Block.whole(count, 1), seconds):
        yield from results


@dataclass(frozen=True)
class Replicates:
    estimator: Estimator
    model: Model
    """Of the data as observed."""
    null: Null
    count: int
    seed: int

    def models(self, action: Callable[[Model, Runner], Result], seconds: float, runner: Runner) -> Iterator[Result]:
        """The action on the model of each null copy. One takes `seconds`."""

        def on_copy(rng: np.random.Generator, inner: Runner) -> Result:
            return action(self.estimator.remodel(self.model, self.null.draw(self.model.dataset, rng)), inner)

        cells = len(self.model.dataset) * len(self.model.roles.columns)
        return repeated(on_copy, self.count, self.seed, seconds + 3e-9 * cells, runner)


def at_least(values: Array, observed: Array | float) -> Array:
    """Ties count, even if round-off parts them. So does a null value that could not be estimated."""
    with np.errstate(invalid="ignore"):
        return ~(values < observed) | np.isclose(values, observed, rtol=1e-9, atol=0)
