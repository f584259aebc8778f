"""One measure over the subsets of several orders: what that needs, and the walk through it."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import comb
from typing import NamedTuple, Protocol, TypeVar

from infoscape.engine.budget import Demand
from infoscape.engine.evaluation import (
    Evaluate,
    direct_evaluator,
    lower_orders,
    pass_seconds,
    scratch_values,
    shared_evaluator,
)
from infoscape.engine.jobs import Job, Part, Pass, Work
from infoscape.engine.runner import Runner
from infoscape.engine.tables import EntropyTables
from infoscape.estimators.base import Estimates, Model
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import MOST_SUBSETS, Block

Result = TypeVar("Result")
Reduce = Callable[[Block, Estimates], Part]


class Reducer(Protocol):
    def of(self, whole: Block) -> Reduce:
        """The function for the blocks of one order. Several threads call it."""

    def merged(self, parts: Sequence[Part]) -> Part: ...


def reducing(evaluate: Evaluate, reduce: Reduce) -> Work:
    return lambda block: reduce(block, evaluate(block))


class Load(NamedTuple):
    """Subsets that a sweep asks its model for: their entropies, or `measure` on each."""

    whole: Block
    is_direct: bool
    seconds: float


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
        values, alone = (self.runner.scratch((self.whole.size,)) for _ in range(2))

        def keep(block: Block, estimates: Estimates) -> None:
            values[block.span] = estimates.values
            alone[block.span] = 0 if estimates.alone is None else estimates.alone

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

    @cached_property
    def _tables_held(self) -> list[set[int]]:
        """For each stage, the orders in memory: what it needs, and what it has at hand for later ones."""
        needs = [self._needs(whole) or set() for whole in self.wholes]
        held: list[set[int]] = []
        for index, whole in enumerate(self.wholes):
            at_hand = {whole.order, *(held[-1] if held else ())}
            held.append(needs[index] | (at_hand & set().union(*needs[index + 1 :])))
        return held

    @cached_property
    def passes(self) -> list[Pass]:
        passes = []
        for whole, held in zip(self.wholes, self._tables_held, strict=True):
            if self._needs(whole) is None:
                n_terms = self.measure.formula(whole.order, self.has_target).n_terms
                passes.append(Pass(whole, self.model.seconds(whole, n_terms), n_terms + whole.order))
            else:
                own = 0 if whole.order in held or whole.order in self.stored else self.model.seconds(whole, None)
                passes.append(Pass(whole, pass_seconds(whole.order) + own))
        return passes

    @cached_property
    def loads(self) -> list[Load]:
        """The model's share of the work. The rest is passes over tables."""
        n, direct = len(self.model.roles.members), [each for each in self.passes if self._needs(each.whole) is None]
        shared = {whole.order for whole in self.wholes if self._needs(whole) is not None}
        wholes = (Block.whole(n, k) for k in sorted(shared.union(*self._tables_held) - set(self.stored)))
        return [
            *(Load(each.whole, True, each.seconds) for each in direct),
            *(Load(whole, False, self.model.seconds(whole, None)) for whole in wholes),
        ]

    @property
    def tabled_seconds(self) -> float:
        """What it takes to fill the tables."""
        held = set[int]().union(*self._tables_held)
        return sum(whole.size * each for whole, is_direct, each in self.loads if not is_direct and whole.order in held)

    def demand(self) -> Demand:
        return self._demand

    @cached_property
    def _demand(self) -> Demand:
        n, subsets = len(self.model.roles.members), sum(whole.size for whole in self.wholes)
        if subsets > MOST_SUBSETS:
            return Demand(subsets, 0, 0)
        lower = set[int]().union(*self._tables_held) - set(self.stored) - {whole.order for whole in self.wholes}
        if (subsets := subsets + sum(comb(n, size) for size in lower)) > MOST_SUBSETS:
            return Demand(subsets, 0, 0)
        peak, seconds = 0, sum(load.whole.size * load.seconds for load in self.loads)
        for whole, held in zip(self.wholes, self._tables_held, strict=True):
            if (needs := self._needs(whole)) is not None:
                rows = 1 + self.has_target + self.model.counts_cells
                values = rows * sum(comb(n, size) for size in held - set(self.stored))
                values += scratch_values(self.measure.formula(whole.order, self.has_target), n, self.has_target)
                seconds += sum(comb(n, k) * pass_seconds(k) for k in needs if k > 2 and k - 1 in needs)
                peak, seconds = max(peak, values), seconds + whole.size * pass_seconds(whole.order)
        return Demand(subsets, 8 * peak, seconds, tables=8 * peak)

    def job(self, name: str, reducer: Reducer) -> Job:
        """One pass for each order."""
        return Job(name, self.passes, lambda first, runner: self.works(name, reducer, first, runner), reducer.merged)

    def works(self, name: str, reducer: Reducer, first: int, runner: Runner) -> Iterator[Work]:
        rest = Sweep(self.model, self.measure, self.wholes[first:], self.stored) if first else self
        evaluators = rest.evaluators(runner, name)
        return (reducing(next(evaluators), reducer.of(whole)) for whole in rest.wholes)

    def only_stage(self, runner: Runner) -> Stage:
        return next(self.stages(runner))

    def stages(self, runner: Runner) -> Iterator[Stage]:
        """For work that stays in this process. A stage that is kept keeps its tables."""
        if runner.is_watched:
            runner.expect(self.demand().seconds)
        evaluators = self.evaluators(runner)
        return (Stage(whole, next(evaluators), seconds, width, runner) for whole, seconds, width, _ in self.passes)

    def evaluators(self, runner: Runner, name: str | None = None) -> Iterator[Evaluate]:
        """Each order's lower tables are filled when it is reached. With a `name`, a store keeps the long ones."""
        self.model.share = runner.share
        model = runner.placed(self.model)
        tables = EntropyTables(model, dict(self.stored))
        for whole, held in zip(self.wholes, self._tables_held, strict=True):
            formula = self.measure.formula(whole.order, self.has_target)
            tables = tables.keeping(held | set(self.stored))
            if name and runner.store:
                runner.store.keep_tables({f"{name}-table-{order}" for order in held})
            for order in sorted(held - set(tables.stored)):
                tables.fill(order, runner, order == whole.order, name and f"{name}-table-{order}")
            if self._needs(whole) is None:
                yield direct_evaluator(model, formula)
            else:
                yield shared_evaluator(tables, formula, runner)
