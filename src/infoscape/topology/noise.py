"""How large a step's drop and link get on independent columns."""

from math import comb, log

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.serial import memory_spans
from infoscape.data.shuffling import shuffled
from infoscape.errors import listing
from infoscape.topology.steps import Steps

SHUFFLES = 40


class SlopeTest:
    """Tests steps at a level that is shared among all the steps into the subsets of one order."""

    def __init__(self, steps: Steps, level: float, is_anchored: bool) -> None:
        self._steps, self._level, self._anchors = steps, level, int(is_anchored)
        self._is_chi_square = steps.has_chain_rule and not steps.land.estimator.needs_all_columns
        self._shuffled_limits: dict[int, Array] = {}
        self._spans = memory_spans(steps.land._dataset, steps.land._members)

    @property
    def notes(self) -> list[str]:
        names = [name for name, span in zip(self._steps.land.columns, self._spans, strict=True) if span > 1]
        return [f"{listing(names)} are autocorrelated, so their rows count for less in the tests."] * (len(names) > 1)

    def passes(self, sets: Array, added: Array, drops: Array | None, links: Array) -> Array:
        """Whether each added column depends on its set, and the drop is beyond noise.

        The drop from a single column is a conditional entropy, which has no noise level.
        """
        size = sets.shape[1]
        drop_limit, link_limit = self._chi_square(sets, added) if self._is_chi_square else self._shuffled(size)
        widening = self._widening(sets, added) if self._spans.max() > 1 else 1
        is_linked = links > link_limit * widening
        return is_linked if size == 1 or drops is None else is_linked & (drops > drop_limit * widening)

    def _widening(self, sets: Array, added: Array) -> Array:
        """Memory widens the noise only where two columns have it."""
        spans = np.sort(np.column_stack([self._spans[sets], self._spans[added]]), axis=1)[:, -2:]
        return np.where(spans[:, 0] > 1, np.sqrt(spans.prod(axis=1)), 1)

    def _share(self, size: int) -> float:
        n, order = self._steps.n - self._anchors, size + 1 - self._anchors
        # An anchored family gets half the level, as a pair does by being reached from both ends.
        return self._level / (order * comb(n, order) * (1 + self._anchors))

    def _chi_square(self, sets: Array, added: Array) -> tuple[Array, Array]:
        """On independent columns, 2N times a link, or the size of a drop, in nats is chi-square."""
        size, rows = sets.shape[1], self._steps.land.rows
        if not self._steps.counts_cells:
            drop_limit, link_limit = self._quantiles(np.array([1, size]), size) * rows / max(1, rows - size - 2)
            return drop_limit, link_limit
        levels = self._steps.levels.astype(float)
        cells, own = levels[sets].prod(axis=1), levels[added]
        williams = 1 + (cells + 1) * (own + 1) / (6 * rows)  # thinly filled cells raise the statistic
        drop_limit = self._quantiles((levels - 1)[sets].prod(axis=1) * own, size)
        return williams * drop_limit, williams * self._quantiles((cells - 1) * (own - 1), size)

    def _quantiles(self, freedoms: Array, size: int) -> Array:
        from scipy.special import chdtri

        distinct = np.unique(freedoms)
        limits = chdtri(np.maximum(distinct, 1), self._share(size))
        return limits[np.searchsorted(distinct, freedoms)] / (2 * self._steps.land.rows * log(self._steps.land.base))

    def _shuffled(self, size: int) -> Array:
        """Without a known law, the limits are prediction bounds from random steps on shuffled columns."""
        from scipy.special import stdtrit

        if size not in self._shuffled_limits:
            steps, dataset = self._steps, self._steps.land._dataset
            rng, draws = np.random.default_rng(steps.land.random_state), []
            for _ in range(SHUFFLES):
                apart = shuffled(dataset, [(j,) for j in range(len(dataset.columns))], rng)
                *members, added = rng.choice(steps.n, size + 1, replace=False)
                draws.append([estimate(apart, np.array(members), added) for estimate in (steps.drop, steps.link)])
            spread = np.std(draws, axis=0, ddof=1) * np.sqrt(1 + 1 / SHUFFLES)
            self._shuffled_limits[size] = np.mean(draws, axis=0) - stdtrit(SHUFFLES - 1, self._share(size)) * spread
        return self._shuffled_limits[size]
