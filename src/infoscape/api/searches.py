"""Look for the best subsets where there are too many to visit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import comb
from typing import Any

import numpy as np

from infoscape.api.cohort_findings import PlannedCohort
from infoscape.api.cohorts import cohort_of, settled_direction
from infoscape.api.findings import PlannedScan
from infoscape.api.notes import too_few_rows
from infoscape.api.preparation import Table, announce, table_question
from infoscape.api.subset_jobs import BYTES_PER_HIT, PROBED_SUBSETS, bound_model, checked_orders, require_support
from infoscape.engine.budget import SURELY_FITS, Demand, require_fit
from infoscape.engine.ranking import DIRECTIONS, SIGNS
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.engine.sweep import Sweep
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import MOST_ALONE, Estimator, Model
from infoscape.estimators.choice import chosen
from infoscape.heuristics.searchers import Found, Searcher
from infoscape.heuristics.updates import Extensions, extensions_of
from infoscape.inference.evidence import Evidence
from infoscape.inference.families import Tail, familywise_p_values
from infoscape.inference.irreducibility import Irreducibility
from infoscape.inference.nulls import NULLS, Null
from infoscape.inference.replicates import OVERHEAD_SECONDS, Replicates, at_least
from infoscape.lattice.measures import measure_named
from infoscape.lattice.ranks import MOST_SUBSETS, Array, Block
from infoscape.results.details import checked_base
from infoscape.results.scans import Hits

USUAL_SECONDS = 30.0
"""Unless the user sets them, restarts are cut until one search takes about this long."""
WORTH_OF_CERTAINTY = 4
"""With that automatic effort, an order is scanned if that takes at most this many times as long as searching it."""


def search(
    data: Any,
    measure: str,
    orders: int | Iterable[int],
    *,
    method: str = "annealing",
    restarts: int | None = None,
    sweeps: int = Searcher.sweeps,
    width: int = Searcher.width,
    top: int = 10,
    direction: str = "auto",
    target: Any = None,
    given: Any = None,
    columns: Any = None,
    subject: Any = None,
    groups: Any = None,
    covariate: Any = None,
    censored: Any = None,
    permutations: int | None = None,
    null: str = "auto",
    estimator: Estimator | str = "auto",
    base: float = 2,
    categorical: Any = None,
    weights: Any = None,
    missing: str = "available",
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> Hits:
    """Look for the subsets with the best values of a measure, without visiting them all.

    Keywords that are not listed here are those of `scan`.

    Parameters
    ----------
    method
        "annealing", "beam" or "greedy".
    restarts
        The chains of annealing, or the starts of a greedy search. By default 32, or fewer if those would be slow,
        and an order that can be scanned about as quickly is scanned.
    sweeps
        How often annealing redraws each member of a chain.
    width
        How many subsets a beam carries to the next order.
    permutations
        Repeat the whole search on this many null copies of the data, and compare each hit with the best of each.
        A cohort is searched in half of its subjects, and tested by permuting the others.
    """
    definition, base = measure_named(measure), checked_base(base)
    check_choice("direction", direction, ("auto", *DIRECTIONS))
    check_choice("null", null, NULLS)
    searcher = Searcher(method, Searcher.restarts if restarts is None else restarts, sweeps, width)
    seed, count = whole_number("random_state", random_state, 0), whole_number("permutations", permutations or 0, 0)
    top, runner = whole_number("top", top), Runner(n_jobs, progress)
    cohort = cohort_of(
        data, categorical, weights, subject=subject, groups=groups, covariate=covariate, censored=censored
    )
    table = cohort.table if cohort else Table.of(data, categorical, weights)
    direction = settled_direction(direction, cohort)
    explicit = chosen(estimator, table.dataset)
    asked = None if columns is None else table.dataset.lookup.positions(columns)
    question = (
        cohort.question(missing, asked, target, given, seed)
        if cohort
        else table_question(table, missing, asked, target, given)
    )
    if count:
        question.expand_rows()
    sizes = checked_orders(question, definition, orders)
    model, details = bound_model(question, explicit, definition, sizes[-1], base, is_cohort=bool(cohort))
    if explicit is None:
        n = len(model.roles.members)
        require_support(model, Block(n, sizes[-1], 0, min(comb(n, sizes[-1]), PROBED_SUBSETS)))
    if cohort:
        return PlannedCohort(
            cohort, details, model, definition, sizes, top, direction, explicit is None, permutations, null, seed
        ).search(searcher, USUAL_SECONDS if restarts is None else np.inf, runner)
    chosen_null = Null(question.rows_of(model.dataset), model.roles, null) if count else None
    plan = PlannedSearch(
        *(question, details, model, definition, [], top, direction, explicit is None, False, count, chosen_null, seed),
        searcher=searcher,
        orders=sizes,
    )
    if restarts is None:
        plan.choose_effort()
    advice = "Use fewer restarts, orders or permutations, or a faster estimator."
    demand = require_fit(lambda _: plan.demand(), 1, runner.threads, advice)
    announce(details.notes)
    with runner:
        runner.expect(demand.seconds)
        return plan.run(runner)


@dataclass(kw_only=True)
class PlannedSearch(PlannedScan):
    """A scan of the subsets that a search finds. Each null copy gets a search of its own."""

    searcher: Searcher
    orders: Sequence[int]
    scanned: Sequence[Block] = ()
    """The orders that are visited in full."""

    def choose_effort(self) -> None:
        while self.searcher.restarts > 2 and self._search_seconds(self.orders) > USUAL_SECONDS:
            self.searcher = replace(self.searcher, restarts=self.searcher.restarts // 2)
        wholes = (Block.whole(self._extensions.n, order) for order in self.orders)
        self.scanned = [whole for whole in wholes if self._is_worth_scanning(whole)]

    @property
    def seconds(self) -> float:
        """Of one search."""
        return self._search_seconds(self._searched) + Sweep(self.model, self.measure, self.scanned).demand().seconds

    def demand(self) -> Demand:
        n = self._extensions.n
        scored = n * sum(self.searcher.n_bases(n, self.orders, self._extensions.least_order).values())
        held = BYTES_PER_HIT * min(scored, self.top * sum(self.orders))
        held += 64 * n * (self.searcher.width if self.searcher.method == "beam" else self.searcher.restarts)
        return Demand(scored, held, self.seconds + self.permutations * (self.seconds + OVERHEAD_SECONDS))

    def run(self, runner: Runner) -> Hits:
        found = self._found(self._extensions, runner)
        self.wholes = []
        for order in self.orders:
            subsets = np.unique(np.concatenate([found[order, name].subsets for name in self._directions]), axis=0)
            if not len(subsets):
                raise InfoscapeError(too_few_rows(self.model.dataset.names(self.model.roles.members[:order])))
            self.wholes.append(Block.of(self._extensions.n, subsets))
        in_full = ", ".join(str(whole.order) for whole in self.scanned)
        words = f"{self.searcher}" + (f" (in full at order {in_full})" if in_full else "")
        n_scored = sum(whole.size for whole in self.scanned)
        n_scored += sum(found[order, name].n_scored for order in self._searched for name in self._directions)
        return replace(super().run(runner), n_subsets=n_scored, search=words if self._searched else None)

    @cached_property
    def _extensions(self) -> Extensions:
        return extensions_of(self.model, self.measure)

    @property
    def _directions(self) -> list[str]:
        return [name for name in SIGNS if self.direction in (name, "both")]

    @property
    def _searched(self) -> list[int]:
        return sorted(set(self.orders) - {whole.order for whole in self.scanned})

    def _search_seconds(self, orders: Sequence[int]) -> float:
        extensions = self._extensions
        counts = self.searcher.n_bases(extensions.n, orders, extensions.least_order) if orders else {}
        return len(self._directions) * sum(count * extensions.seconds(order) for order, count in counts.items())

    def _is_worth_scanning(self, whole: Block) -> bool:
        demand = Sweep(self.model, self.measure, [whole]).demand()
        fits = demand.subsets <= MOST_SUBSETS and demand.bytes <= SURELY_FITS
        return fits and demand.seconds <= WORTH_OF_CERTAINTY * self._search_seconds([whole.order])

    @cached_property
    def _tested_for_interaction(self) -> dict[Block, Irreducibility]:
        """None: that test knows nothing of the search."""
        return {}

    def _found(self, extensions: Extensions, runner: Runner) -> dict[tuple[int, str], Found]:
        """What is found for each order and direction."""
        found, extensions.model.share = {}, runner.share
        for stage in Sweep(extensions.model, self.measure, self.scanned).stages(runner):
            whole = stage.whole
            for name, hits in self._ranked(stage).hits.items():
                found[whole.order, name] = Found(whole.subsets(hits["index"]), whole.size)
        for name in self._directions if (orders := self._searched) else ():
            extend, rng = partial(self._scores, extensions, SIGNS[name], runner), np.random.default_rng(self.seed)
            best = self.searcher.best(extend, extensions.n, orders, self.top, rng, extensions.least_order)
            found |= {(order, name): each for order, each in zip(orders, best, strict=True)}
        return found

    def _scores(self, extensions: Extensions, sign: float, runner: Runner, bases: Array) -> Array:
        """Subsets compete as they do in a scan."""
        values, rows, alone = extensions(bases, runner)
        scores = sign * values * (rows if rows is not None and self.measure.is_dependence else 1)
        if self.skips_undersampled and alone is not None:
            scores[alone > MOST_ALONE] = np.nan
        return scores

    def _p_values(self, replicates: Replicates, tails: Sequence[Tail], runner: Runner) -> list[dict[str, Array]]:
        evidence, n = Evidence(replicates.estimator, self.model, self.measure), self._extensions.n

        def scores(model: Model, subsets: Array, direction: str, inner: Runner) -> Array:
            if not len(subsets):
                return np.empty(0)
            stage = Sweep(model, self.measure, [Block.of(n, subsets)]).only_stage(inner)
            return np.concatenate(list(stage.map(partial(evidence.scores, sign=SIGNS[direction]))))

        def extremes(model: Model, inner: Runner) -> list[float]:
            found = self._found(extensions_of(model, self.measure), inner)
            return [_highest(scores(model, found[whole.order, name].subsets, name, inner)) for whole, name, _ in tails]

        bars = [scores(self.model, tail.whole.subsets(tail.indices), tail.direction, runner) for tail in tails]
        table = np.array([list(map(_highest, bars)), *replicates.models(extremes, self.seconds, runner)])
        columns = []
        for of_tail, bar, familywise in zip(table.T, bars, familywise_p_values(table, bars), strict=True):
            single = at_least(of_tail[:, None], bar).mean(axis=0)
            columns.append({"p_value": single, "p_familywise": np.maximum(familywise, single)})
        return columns


def _highest(scores: Array) -> float:
    return float(np.fmax.reduce(scores, initial=-np.inf))
