"""One measure over the subsets of several orders: what that needs, and the walk through it."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from math import comb
from typing import NamedTuple, TypeVar

import numpy as np

from infoscape.engine.budget import Demand
from infoscape.engine.evaluation import (
    Evaluate,
    direct_evaluator,
    lower_orders,
    pass_seconds,
    scratch_values,
    shared_evaluator,
)
from infoscape.engine.runner import Runner
from infoscape.engine.tables import EntropyTables
from infoscape.estimators.base import Estimates, Model
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import MOST_SUBSETS, Block

Result = TypeVar("Result")


class Stage(NamedTuple):
    """The subsets of one order, ready to be evaluated."""

    whole: Block
    evaluate: Evaluate
    seconds: float
    width: int
    runner: Runner

    def map(self, reduce: Callable[[Block, Estimates], Result]) -> Iterator[Result]:
        """Reduce each block on the thread that evaluated it."""
        return self.runner.map(lambda block: reduce(block, self.evaluate(block)), self.whole, self.seconds, self.width)

    def collect(self) -> Estimates:
        """Every subset's value, and its share of lone rows if the model gives that."""
        values, alone = np.empty(self.whole.size), np.zeros(self.whole.size)

        def keep(block: Block, estimates: Estimates) -> None:
            values[block.span] = estimates.values
            if estimates.alone is not None:
                alone[block.span] = estimates.alone

        deque(self.map(keep), maxlen=0)
        return Estimates(values, alone=alone)


class Sweep:
    def __init__(
        self, model: Model, measure: Measure, wholes: Sequence[Block], stored: dict[int, Estimates] | None = None
    ) -> None:
        """`wholes` ascend in order. `stored` holds entropies that are already known."""
        self.model, self.measure, self.wholes, self.stored = model, measure, wholes, stored or {}
        self.has_target = bool(model.roles.target)

    def _needs(self, whole: Block) -> set[int] | None:
        """The lower orders to keep for these subsets, or None if they are evaluated one by one."""
        if whole.chosen is not None or not self.model.shares_entropies:
            return None
        return lower_orders(self.measure.formula(whole.order, self.has_target))

    def _tables_held(self) -> list[set[int]]:
        """For each stage, the orders in memory: what it needs, and what it has at hand for later ones."""
        needs = [self._needs(whole) or set() for whole in self.wholes]
        held: list[set[int]] = []
        for index, whole in enumerate(self.wholes):
            at_hand = {whole.order, *(held[-1] if held else ())}
            held.append(needs[index] | (at_hand & set().union(*needs[index + 1 :])))
        return held

    def _cost(self, whole: Block, is_stored: bool) -> tuple[float, int]:
        """The seconds that one subset takes, and the values that it holds."""
        if self._needs(whole) is None:
            n_terms = self.measure.formula(whole.order, self.has_target).n_terms
            return self.model.seconds(whole, n_terms), n_terms + whole.order
        return pass_seconds(whole.order) + (0 if is_stored else self.model.seconds(whole, None)), 1

    def demand(self) -> Demand:
        subsets = sum(whole.size for whole in self.wholes)
        if subsets > MOST_SUBSETS:
            return Demand(subsets, 0, 0)
        n, known = len(self.model.roles.members), set(self.stored)
        peak, seconds = 0, 0.0
        for whole, held in zip(self.wholes, self._tables_held(), strict=True):
            if (largest := max((comb(n, size) for size in held), default=0)) > MOST_SUBSETS:
                return Demand(largest, 0, 0)
            values = sum(comb(n, size) for size in held - set(self.stored)) * (1 + self.has_target)
            seconds += sum(comb(n, k) * self.model.seconds(Block.whole(n, k), None) for k in held - known)
            known |= held
            if (needs := self._needs(whole)) is not None:
                values += scratch_values(self.measure.formula(whole.order, self.has_target), n, self.has_target)
                values += 2 * whole.size * (whole.order in held and self.model.counts_cells)
                seconds += sum(comb(n, k) * pass_seconds(k) for k in needs if k > 2 and k - 1 in needs)
            seconds += whole.size * self._cost(whole, whole.order in known)[0]
            peak = max(peak, values)
        lower = known - set(self.stored) - {whole.order for whole in self.wholes}
        return Demand(subsets + sum(comb(n, size) for size in lower), 8 * peak, seconds)

    def only_stage(self, runner: Runner) -> Stage:
        return next(self.stages(runner))

    def stages(self, runner: Runner) -> Iterator[Stage]:
        """Each stage must be used up before the next is asked for, since tables are dropped along the way."""
        if runner.is_watched:
            runner.expect(self.demand().seconds)
        self.model.share = runner.share
        tables = EntropyTables(self.model, dict(self.stored))
        for whole, held in zip(self.wholes, self._tables_held(), strict=True):
            formula = self.measure.formula(whole.order, self.has_target)
            for order in set(tables.stored) - held - set(self.stored):
                del tables.stored[order]
            for order in sorted(held - set(tables.stored)):
                tables.fill(order, runner, keep_alone=order == whole.order)
            is_shared = self._needs(whole) is not None
            evaluate = shared_evaluator(tables, formula, runner) if is_shared else direct_evaluator(self.model, formula)
            yield Stage(whole, evaluate, *self._cost(whole, whole.order in tables.stored), runner)
            del evaluate
