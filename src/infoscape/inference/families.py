"""P-values for the hits of a scan, from the same scan on null copies of the data.

Each copy leaves behind one extreme for each order and direction, and a few counts for each hit.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from infoscape.engine.ranking import SIGNS
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Stage, Sweep
from infoscape.estimators.base import Estimates, Model
from infoscape.inference.evidence import Evidence
from infoscape.inference.replicates import Replicates, at_least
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


class _Trace(NamedTuple):
    """What one scan leaves of one tail."""

    extreme: float
    of_hits: Array
    """The score of each hit."""
    reaching: Array
    """How many subsets reach each hit's observed score."""


class Family:
    def __init__(
        self, replicates: Replicates, measure: Measure, tails: Sequence[Tail], skip_undersampled: bool
    ) -> None:
        self._replicates, self._measure, self._tails, self._skips = replicates, measure, tails, skip_undersampled
        self._wholes = list(dict.fromkeys(tail.whole for tail in tails))
        self._evidence = Evidence(replicates.estimator, replicates.model, measure)
        self._widths: dict[tuple[Block, str], tuple[Array, Array]] = {}

    def p_values(self, runner: Runner) -> list[dict[str, Array]]:
        """For each tail, the columns p_value, p_familywise and q_value."""
        model, count = self._replicates.model, self._replicates.count + 1
        seconds = Sweep(model, self._measure, self._wholes).demand().seconds
        has_known_law = model.shares_entropies or model.counts_cells
        if (self._replicates.null.has_memory or not has_known_law) and 1 < sum(
            w.size for w in self._wholes
        ) <= MOST_HELD:
            self._measure_widths(seconds, runner)
        bars = [trace.of_hits for trace in self._scan(model, runner, [np.empty(0)] * len(self._tails))]
        observed = self._scan(model, runner, bars)
        extremes = [[trace.extreme for trace in observed]]
        beaten, reaching = [np.ones(len(bar)) for bar in bars], [np.ones(len(bar)) for bar in bars]
        for traces in self._replicates.models(lambda null, inner: self._scan(null, inner, bars), seconds, runner):
            extremes.append([trace.extreme for trace in traces])
            for index, trace in enumerate(traces):
                beaten[index] += at_least(trace.of_hits, bars[index])
                reaching[index] += trace.reaching
        sides = len({tail.direction for tail in self._tails})
        columns = []
        for index, familywise in enumerate(familywise_p_values(np.array(extremes), bars)):
            single = np.minimum(1, sides * beaten[index] / count)
            familywise = np.maximum(familywise, single)
            false_share = len(bars) * reaching[index] / count / np.maximum(1, observed[index].reaching)
            q_values = np.clip(_least_below(false_share, bars[index]), single, familywise)
            columns.append({"p_value": single, "p_familywise": familywise, "q_value": q_values})
        return columns

    def _measure_widths(self, seconds: float, runner: Runner) -> None:
        """A few subsets with wide nulls, such as slow series, would set the extreme for all. Pilot copies find them."""

        def all_scores(model: Model, inner: Runner) -> dict[tuple[Block, str], Array]:
            scores = {}
            for stage in Sweep(model, self._measure, self._wholes).stages(inner):
                for direction in {tail.direction for tail in self._tails}:
                    parts = stage.map(partial(self._evidence.scores, sign=SIGNS[direction]))
                    scores[stage.whole, direction] = np.nan_to_num(np.concatenate(list(parts)), posinf=0, neginf=0)
            return scores

        pilot = replace(self._replicates, count=PILOTS, seed=self._replicates.seed + 1)
        copies = list(pilot.models(all_scores, seconds, runner))
        for key in copies[0]:
            # Quantiles, since a copy that happens to keep a real effect must not count against it.
            middle, upper = np.quantile([copy[key] for copy in copies], [0.5, 0.85], axis=0)
            usual = np.median(upper - middle)
            self._widths[key] = (
                middle,
                np.maximum(upper - middle, NOISY_RATIO * usual) if usual > 0 else np.ones(len(middle)),
            )

    def _scores(self, tail: Tail, block: Block, estimates: Estimates) -> Array:
        scores = self._evidence.scores(block, estimates, SIGNS[tail.direction])
        if (widths := self._widths.get((tail.whole, tail.direction))) is None:
            return scores
        return (scores - widths[0][block.span]) / widths[1][block.span]

    def _scan(self, model: Model, runner: Runner, bars: Sequence[Array]) -> list[_Trace]:
        traces = []
        for stage in Sweep(model, self._measure, self._wholes).stages(runner):
            traces += self._trace(
                stage, [pair for pair in zip(self._tails, bars, strict=True) if pair[0].whole is stage.whole]
            )
        return traces

    def _trace(self, stage: Stage, tails: Sequence[tuple[Tail, Array]]) -> list[_Trace]:
        of_hits = [np.empty(len(tail.indices)) for tail, _ in tails]

        def reduce(block: Block, estimates: Estimates) -> list[tuple[float, Array]]:
            parts, unsupported = [], estimates.undersampled() if self._skips else None
            for (tail, bars), found in zip(tails, of_hits, strict=True):
                scores = self._scores(tail, block, estimates)
                is_here = (tail.indices >= block.start) & (tail.indices < block.stop)
                found[is_here] = scores[tail.indices[is_here] - block.start]
                if unsupported is not None:
                    scores[unsupported] = np.nan
                high = np.sort(scores[scores >= bars.min(initial=np.inf)])
                parts.append((np.fmax.reduce(scores, initial=-np.inf), len(high) - np.searchsorted(high, bars)))
            return parts

        traces = [_Trace(-np.inf, found, np.zeros(len(bars))) for found, (_, bars) in zip(of_hits, tails, strict=True)]
        for parts in stage.map(reduce):
            traces = [
                _Trace(max(trace.extreme, extreme), trace.of_hits, trace.reaching + reaching)
                for trace, (extreme, reaching) in zip(traces, parts, strict=True)
            ]
        return traces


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
