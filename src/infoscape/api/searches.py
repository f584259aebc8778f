"""Look for the best subsets where there are too many to visit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import comb
from typing import Any

import numpy as np

from infoscape.api.cohort_findings import PlannedCohort
from infoscape.api.findings import PlannedScan
from infoscape.api.notes import too_few_rows
from infoscape.api.preparation import announce
from infoscape.api.subset_jobs import BYTES_PER_HIT, PROBED_SUBSETS, Request, Setup, require_support
from infoscape.engine.budget import SURELY_FITS, Demand, require_fit
from infoscape.engine.ranking import SIGNS
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.engine.sweep import Sweep
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import MOST_ALONE, Estimator, Model
from infoscape.heuristics.searchers import Found, Searcher
from infoscape.heuristics.updates import Extensions, extensions_of
from infoscape.inference.evidence import Evidence
from infoscape.inference.families import Tail, familywise_p_values
from infoscape.inference.irreducibility import Irreducibility
from infoscape.inference.replicates import OVERHEAD_SECONDS, Replicates, at_least
from infoscape.lattice.ranks import MOST_SUBSETS, Array, Block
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

    Keywords that are not listed here mean what they do in `scan`.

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
    request, runner = Request.among(locals()), Runner(n_jobs, progress)
    searcher = Searcher(method, Searcher.restarts if restarts is None else restarts, sweeps, width)
    setup = request.setup(runner.share)
    if setup.skips_undersampled:
        n, order = len(setup.model.roles.members), setup.orders[-1]
        require_support(setup.model, Block(n, order, 0, min(comb(n, order), PROBED_SUBSETS)))
    if setup.cohort:
        usual_seconds = USUAL_SECONDS if restarts is None else np.inf
        return PlannedCohort(setup, setup.cohort).search(searcher, usual_seconds, runner)
    plan = PlannedSearch(setup, searcher)
    if restarts is None:
        plan.choose_effort()
    advice = "Use fewer restarts, orders or permutations, or a faster estimator."
    demand = require_fit(lambda _: plan.demand(), 1, runner.threads, advice)
    announce(setup.details.notes)
    with runner:
        runner.expect(demand.seconds)
        return plan.run(runner)


class PlannedSearch(PlannedScan):
    """A scan of the subsets that a search finds. Each null copy gets a search of its own."""

    def __init__(self, setup: Setup, searcher: Searcher) -> None:
        super().__init__(setup, [])
        self.searcher, self.orders, self._directions = searcher, setup.orders, setup.ranker.directions
        self.scanned: Sequence[Block] = ()
        """The orders that are visited in full."""

    def choose_effort(self) -> None:
        self.searcher = self.searcher.within(USUAL_SECONDS, partial(self._search_seconds, self.orders))
        wholes = (Block.whole(self._extensions.n, order) for order in self.orders)
        self.scanned = [whole for whole in wholes if self._is_worth_scanning(whole)]

    @property
    def seconds(self) -> float:
        """Of one search."""
        return self._search_seconds(self._searched) + Sweep(self.model, self.measure, self.scanned).demand().seconds

    def demand(self) -> Demand:
        n, (scored, _), once = self._extensions.n, self._extensions.work(self.searcher, self.orders), self.seconds
        held = BYTES_PER_HIT * min(scored, self.setup.top * sum(self.orders))
        held += 64 * n * (self.searcher.width if self.searcher.method == "beam" else self.searcher.restarts)
        return Demand(scored, held, once + self.permutations * (once + OVERHEAD_SECONDS))

    def run(self, runner: Runner) -> Hits:
        _ = self._null  # one that cannot be drawn fails before the search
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
    def _searched(self) -> list[int]:
        return sorted(set(self.orders) - {whole.order for whole in self.scanned})

    def _search_seconds(self, orders: Sequence[int], searcher: Searcher | None = None) -> float:
        return len(self._directions) * self._extensions.work(searcher or self.searcher, orders)[1]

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
        ranker = self.setup.ranker
        job = Sweep(extensions.model, self.measure, self.scanned).job("scanned", ranker)
        for whole, part in zip(self.scanned, runner.results(job), strict=True):
            for name, hits in ranker.ranking(part).hits.items():
                found[whole.order, name] = Found(whole.subsets(hits["index"]), whole.size)
        for name in self._directions if (orders := self._searched) else ():
            extend, rng = partial(self._scores, extensions, SIGNS[name], runner), np.random.default_rng(self.setup.seed)
            best = self.searcher.best(extend, extensions.n, orders, self.setup.top, rng, extensions.least_order)
            found |= {(order, name): each for order, each in zip(orders, best, strict=True)}
        return found

    def _scores(self, extensions: Extensions, sign: float, runner: Runner, bases: Array) -> Array:
        """Subsets compete as they do in a scan."""
        values, rows, alone = extensions(bases, runner)
        scores = sign * values * (rows if rows is not None and self.measure.is_dependence else 1)
        if self.setup.skips_undersampled and alone is not None:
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
