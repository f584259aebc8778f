"""Binning: a map from a dataset to a dataset of few levels, which keeps its edges."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from infoscape.data.codes import code_type, translated
from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset
from infoscape.errors import InfoscapeError

STRATEGIES = ("quantile", "uniform", "infotopo")


def bin_dataset(dataset: Dataset, bins: Sequence[int], strategy: str, shared_range: bool = False) -> Dataset:
    """Bin each ordered column into at most its entry of `bins`. Labels are left as they are."""
    ordered = [column for column in dataset.columns if column.is_ordered and len(column.levels)]
    pooled = _pool(ordered, dataset.weights) if shared_range and ordered else None
    columns = []
    for column, n_bins in zip(dataset.columns, bins, strict=True):
        keeps_levels = len(column.levels) <= (0 if strategy == "infotopo" else n_bins)
        if column.is_ordered and not keeps_levels:
            column = _cut(column, *_bins_of_levels(column, pooled, dataset.weights, n_bins, strategy))
        columns.append(column)
    return dataset.with_columns(columns)


def _pool(columns: Sequence[Column], weights: Array | None) -> tuple[Array, Array]:
    levels, inverse = np.unique(np.concatenate([column.levels for column in columns]), return_inverse=True)
    return levels, np.bincount(inverse, np.concatenate([column.counts(weights) for column in columns]))


def _bins_of_levels(
    column: Column, pooled: tuple[Array, Array] | None, weights: Array | None, n_bins: int, strategy: str
) -> tuple[Array, Array]:
    """The bin of each level, and the levels that open a bin. `pooled` has the levels and counts of the whole table."""
    if strategy != "quantile":
        low, high = (pooled[0] if pooled else column.levels)[[0, -1]].tolist()
        return _numbered(_equal_width_slots(column, float(low), float(high), n_bins, strategy))
    if pooled:
        return _numbered(_equal_count_slots(pooled[1], n_bins)[np.searchsorted(pooled[0], column.levels)])
    if weights is None and column.edges is None and len(column.levels) == len(column.codes):
        return _untied_bins(len(column.codes), n_bins)
    return _numbered(_equal_count_slots(column.counts(weights), n_bins))


def _numbered(slots: Array) -> tuple[Array, Array]:
    opens_bin = np.zeros(len(slots), bool)
    opens_bin[1:] = slots[1:] > slots[:-1]
    firsts = opens_bin.nonzero()[0]
    return opens_bin.cumsum(dtype=code_type(len(firsts) + 1)), firsts


@lru_cache(maxsize=4)
def _untied_bins(n_rows: int, n_bins: int) -> tuple[Array, Array]:
    return _numbered(_equal_count_slots(np.ones(n_rows), n_bins))


def _cut(column: Column, bins: Array, firsts: Array) -> Column:
    below, above = column.levels.take(firsts - 1), column.levels.take(firsts)
    with np.errstate(invalid="ignore"):
        middle = below / 2 + above / 2
    codes, edges = translated(column.codes, bins, len(firsts) + 1), np.where(middle > below, middle, above)
    return Column(column.name, column.kind, codes, np.arange(len(firsts) + 1), column.is_label, edges)


def _equal_count_slots(counts: Array, n_bins: int) -> Array:
    """A value goes where the middle of its run of ties falls, so a rare second value keeps a bin."""
    reached = counts.cumsum(dtype=float)
    return np.floor((2 * reached - counts) * n_bins / (2 * reached[-1]))


def _equal_width_slots(column: Column, low: float, high: float, n_bins: int, strategy: str) -> Array:
    values = column.levels.astype(float)
    if not np.isfinite(high - low):
        raise InfoscapeError(
            f"The range of column {column.name!r} is infinite, so bins of equal width cannot cover it. "
            "Use strategy='quantile', or make the infinite cells missing."
        )
    if high == low:
        return np.zeros(len(values))
    if strategy == "infotopo":
        return np.ceil(((values - low) * (n_bins - 1)) / (high - low))
    # A value on an edge belongs above it in any units, so round-off must not push it below.
    round_off = min(8 * np.spacing(max(abs(low), abs(high))), (high - low) / (1000 * n_bins))
    return np.minimum(np.floor((values - low + round_off) / (high - low) * n_bins), n_bins - 1)
