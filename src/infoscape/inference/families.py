"""P-values for the hits of a scan, from the same scan on null copies of the data.

Each copy leaves behind one extreme for each order and direction, and a few counts for each hit.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, product
from typing import NamedTuple

import numpy as np

from infoscape.engine.jobs import Part, joined
from infoscape.engine.ranking import SIGNS
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Reduce, Sweep
from infoscape.estimators.base import Estimates
from infoscape.inference.evidence import Evidence
from infoscape.inference.replicates import Replicates, at_least
from infoscape.lattice.arrays import beside, on_host
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Array, Block

PILOTS = 40
MOST_HELD = 200_000
NOISY_RATIO = 1.3
"""A pilot's width counts only where it passes the usual one by more than its own noise."""


class Tail(NamedTuple):
    """The hits of one order in one direction."""

    whole: Block
    direction: str
    indices: Array


Side = tuple[Block, str]
"""The subsets of an order, and a direction."""


class _Scale(NamedTuple):
    """Puts subsets on one scale. As a reducer, it keeps every score."""

    evidence: Evidence
    directions: Sequence[str]
    widths: dict[Side, tuple[Array, Array]]
    """The middle and the width of each subset's own null, where pilots have measured them."""

    def scores(self, side: Side, block: Block, estimates: Estimates) -> Array:
        scores = self.evidence.scores(block, estimates, SIGNS[side[1]])
        if (widths := self.widths.get(side)) is None:
            return scores
        middle, width = (beside(each[block.span], scores) for each in widths)
        return (scores - middle) / width

    def of(self, whole: Block) -> Reduce:
        return lambda block, estimates: [
            on_host(self.scores((whole, name), block, estimates)) for name in self.directions
        ]

    def merged(self, parts: Sequence[Part]) -> Part:
        return joined(parts)


class _Tracer(NamedTuple):
    """A reducer. For each tail it keeps the extreme score, each hit's score, and how many subsets reach each bar."""

    scale: _Scale
    tails: Sequence[Tail]
    bars: Sequence[Array]
    skips_undersampled: bool

    def of(self, whole: Block) -> Reduce:
        own = [(tail, bars) for tail, bars in zip(self.tails, self.bars, strict=True) if tail.whole is whole]
        return lambda block, estimates: [array for pair in own for array in self._trace(*pair, block, estimates)]

    def merged(self, parts: Sequence[Part]) -> Part:
        if len(parts) == 1:
            return parts[0]
        return [how.reduce(same) for how, same in zip(cycle((np.fmax, np.fmax, np.add)), zip(*parts, strict=True))]

    def _trace(self, tail: Tail, bars: Array, block: Block, estimates: Estimates) -> Part:
        scores = self.scale.scores((tail.whole, tail.direction), block, estimates)
        of_hits, is_here = (
            np.full(len(tail.indices), np.nan),
            (tail.indices >= block.start) & (tail.indices < block.stop),
        )
        of_hits[is_here] = on_host(scores[tail.indices[is_here] - block.start]) if is_here.any() else np.nan
        if self.skips_undersampled and estimates.alone is not None:
            scores[estimates.undersampled()] = np.nan
        high = np.sort(on_host(scores[scores >= bars.min(initial=np.inf)]))
        return [np.array([_largest(scores)]), of_hits, len(high) - np.searchsorted(high, bars)]


def _largest(scores: Array) -> float:
    """NaN does not count."""
    largest = float(scores.max())
    return float(np.where(np.isnan(scores), -np.inf, scores).max()) if np.isnan(largest) else largest


def _traces(parts: Iterable[Part]) -> tuple[Array, Part, Part]:
    """From a tracer's part for each order: the tails' extremes, their hits' scores, and their counts."""
    arrays = [array for part in parts for array in part]
    return np.concatenate(arrays[::3]), arrays[1::3], arrays[2::3]


def _tallied(parts: Sequence[Part]) -> Part:
    """Each copy keeps its row of extremes, and the counts add up."""
    extremes, *counts = zip(*parts, strict=True)
    return [np.concatenate(extremes), *map(np.add.reduce, counts)]


class Family:
    def __init__(
        self, replicates: Replicates, measure: Measure, tails: Sequence[Tail], skip_undersampled: bool
    ) -> None:
        """The tails ascend in order."""
        self._replicates, self._tails, self._skips = replicates, tails, skip_undersampled
        self._sweep = Sweep(replicates.model, measure, list(dict.fromkeys(tail.whole for tail in tails)))
        self._directions = list(dict.fromkeys(tail.direction for tail in tails))

    @staticmethod
    def n_sweeps(replicates: Replicates, wholes: Sequence[Block]) -> int:
        """How often the p-values visit every subset."""
        return 2 + replicates.count + PILOTS * _needs_pilots(replicates, wholes)

    def p_values(self, runner: Runner) -> list[dict[str, Array]]:
        """For each tail, the columns p_value, p_familywise and q_value."""
        tracer = _Tracer(self._scale(runner), self._tails, [np.empty(0)] * len(self._tails), self._skips)
        _, bars, _ = _traces(runner.results(self._sweep.job("bars", tracer)))
        tracer = tracer._replace(bars=bars)
        own_extremes, _, own_reaching = _traces(runner.results(self._sweep.job("observed", tracer)))

        def summary(parts: Sequence[Part]) -> Part:
            extremes, of_hits, reaching = _traces(parts)
            counts = (np.array([at_least(*pair), n]) for *pair, n in zip(of_hits, bars, reaching, strict=True))
            return [extremes[None], *counts]

        extremes, *counts = self._replicates.tally("copies", self._sweep, tracer, summary, _tallied, runner)
        columns, n_scans = [], self._replicates.count + 1
        for index, familywise in enumerate(familywise_p_values(np.vstack([own_extremes, extremes]), bars)):
            beaten, reaching = counts[index] + 1
            single = np.minimum(1, len(self._directions) * beaten / n_scans)
            familywise = np.maximum(familywise, single)
            false_share = len(bars) * reaching / n_scans / np.maximum(1, own_reaching[index])
            q_values = np.clip(_least_below(false_share, bars[index]), single, familywise)
            columns.append({"p_value": single, "p_familywise": familywise, "q_value": q_values})
        return columns

    def _scale(self, runner: Runner) -> _Scale:
        """A few subsets with wide nulls, such as slow series, would set the extreme for all. Pilot copies find them."""
        replicates, sweep = self._replicates, self._sweep
        scale = _Scale(Evidence(replicates.estimator, replicates.model, sweep.measure), self._directions, {})
        if not _needs_pilots(replicates, sweep.wholes):
            return scale

        def summary(parts: Sequence[Part]) -> Part:
            return [np.nan_to_num(scores[None], posinf=0, neginf=0) for part in parts for scores in part]

        pilot = replace(replicates, count=PILOTS, seed=replicates.seed + 1)
        copies = pilot.tally("pilots", sweep, scale, summary, joined, runner)
        sides = product(sweep.wholes, self._directions)
        return scale._replace(widths=dict(zip(sides, map(_middle_and_width, copies), strict=True)))


def _needs_pilots(replicates: Replicates, wholes: Sequence[Block]) -> bool:
    has_known_law = replicates.model.shares_entropies or replicates.model.counts_cells
    return (replicates.null.has_memory or not has_known_law) and 1 < sum(whole.size for whole in wholes) <= MOST_HELD


def _middle_and_width(copies: Array) -> tuple[Array, Array]:
    """From quantiles, since a copy that happens to keep a real effect must not count against it."""
    middle, upper = np.quantile(copies, [0.5, 0.85], axis=0)
    usual = np.median(upper - middle)
    return middle, np.maximum(upper - middle, NOISY_RATIO * usual) if usual > 0 else np.ones(len(middle))


def familywise_p_values(extremes: Array, bars: Sequence[Array]) -> list[Array]:
    """`extremes` has a row for each scan, the observed one included, and a column for each tail.

    Tails are compared once each is standardised by its own column, with quantiles that a true effect cannot move.
    """
    finite = np.clip(extremes, -1e300, 1e300)
    middle, upper = np.quantile(finite, [0.5, 0.9], axis=0)
    spread = np.where(upper > middle, upper - middle, 1)
    with np.errstate(over="ignore"):
        overall = np.sort(((extremes - middle) / spread).max(axis=1))
        standard = [(bar - centre) / scale for bar, centre, scale in zip(bars, middle, spread, strict=True)]
    return [(len(overall) - np.searchsorted(overall, scores - 1e-9)) / len(overall) for scores in standard]


def _least_below(rates: Array, scores: Array) -> Array:
    """A hit's q-value is the least false share of any list that holds it."""
    ascending = np.argsort(scores)
    least = np.empty(len(rates))
    least[ascending] = np.minimum.accumulate(rates[ascending])
    return least
