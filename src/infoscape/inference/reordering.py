"""Ways to reorder rows that keep some of their structure. Each gives the place that every place draws from."""

import numpy as np

from infoscape.data.columns import Array

MOST_NEIGHBOURS = 8
BLOCKS = 12


class Groups:
    """Rows that may trade places, listed group after group, each in the table's order."""

    def __init__(self, labels: Array, is_present: Array) -> None:
        present = np.flatnonzero(is_present)
        self.rows = present[np.argsort(labels[present], kind="stable")]
        _, starts, self.group, self.sizes = np.unique(labels[self.rows], True, True, True)
        self.start, self.size = starts[self.group], self.sizes[self.group]

    def shuffle(self, rng: np.random.Generator) -> Array:
        if len(self.sizes) == 1:
            return rng.permutation(len(self.rows))
        return np.argsort(self.group + rng.random(len(self.rows)) / 2)

    def shift(self, rng: np.random.Generator) -> Array:
        # Small shifts stay in the draw: leaving them out would make the test too eager.
        places = np.arange(len(self.rows)) - self.start
        return self.start + (places + rng.integers(self.sizes)[self.group]) % self.size

    def reverse(self, rng: np.random.Generator) -> Array:
        """Each group, or not, by the toss of a coin. The ends of a series stay its ends."""
        places, is_reversed = np.arange(len(self.rows)), rng.random(len(self.sizes))[self.group] < 0.5
        return np.where(is_reversed, 2 * self.start + self.size - 1 - places, places)

    def shuffle_blocks(self, rng: np.random.Generator, values: Array) -> Array:
        """Blocks begin where the series rises through its mean, so they join as smoothly as the original did."""
        pieces = []
        for places in np.split(np.arange(len(values)), np.cumsum(self.sizes)[:-1]):
            is_high = values[places] > values[places].mean()
            rises = np.flatnonzero(is_high[1:] > is_high[:-1]) + 1
            head, *blocks = np.split(places, np.sort(rng.permutation(rises)[:BLOCKS]))
            pieces += [head, *(blocks[index] for index in rng.permutation(max(0, len(blocks) - 1))), *blocks[-1:]]
        return np.concatenate(pieces)


class Trend:
    """What a continuous column owes to the condition. Only the rest of it moves."""

    def __init__(self, scores: Array, axes: Array, strata: Array) -> None:
        sizes = np.maximum(1, np.bincount(strata))
        *features, own = (row - (np.bincount(strata, row) / sizes)[strata] for row in (*axes, *axes**2, scores))
        design = np.transpose(features)
        self.residuals = own - design @ np.linalg.lstsq(design, own)[0]
        self._fitted, self._ascending = scores - self.residuals, np.argsort(scores)

    def keeping(self, sources: Array) -> Array:
        """The order of the column's own values that follows the trend plus the moved residuals."""
        order = np.empty_like(sources)
        order[np.argsort(self._fitted + self.residuals[sources])] = self._ascending
        return order


def neighbourhoods(equal: Array, strata: Array, axes: Array) -> Array:
    """The rows that are `equal` in the whole condition, where there are enough. Others join near ones."""
    labels, sizes = equal.astype(np.int64), np.bincount(equal)
    if (is_rare := sizes[labels] < MOST_NEIGHBOURS // 2).any():
        labels[is_rare] = len(sizes) + _halved(strata[is_rare], axes[:, is_rare])
    return labels


def _halved(strata: Array, axes: Array) -> Array:
    """Halve each stratum along one axis after another, until every part is a handful of rows."""
    labels, depth = np.unique(strata, return_inverse=True)[1], 0
    tie_breaks = np.random.default_rng(0).permutation(len(labels))  # so that a sorted table groups as any other
    while (sizes := np.bincount(labels)).max() > MOST_NEIGHBOURS:
        places = np.empty(len(labels), np.int64)
        places[np.lexsort((tie_breaks, axes[depth % len(axes)], labels))] = np.arange(len(labels))
        places -= (np.cumsum(sizes) - sizes)[labels]
        is_upper = (2 * places >= sizes[labels]) & (sizes[labels] > MOST_NEIGHBOURS)
        labels, depth = np.unique(2 * labels + is_upper, return_inverse=True)[1], depth + 1
    return labels
