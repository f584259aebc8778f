"""Binning: a map from a dataset to a dataset of few levels, which keeps its edges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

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
            reference = pooled or (column.levels, column.counts(dataset.weights))
            column = _bin_column(column, *reference, n_bins, strategy)
        columns.append(column)
    return dataset.with_columns(columns)


def _pool(columns: Sequence[Column], weights: Array | None) -> tuple[Array, Array]:
    levels, inverse = np.unique(np.concatenate([column.levels for column in columns]), return_inverse=True)
    return levels, np.bincount(inverse, np.concatenate([column.counts(weights) for column in columns]))


def _bin_column(column: Column, levels: Array, counts: Array, n_bins: int, strategy: str) -> Column:
    """`levels` and `counts` describe the values that place the bins: the column's own, or the table's."""
    if strategy == "quantile":
        # A value goes where the middle of its run of ties falls, so a rare second value keeps a bin.
        doubled_midranks = 2.0 * np.cumsum(counts) - counts
        slots = np.floor(doubled_midranks * n_bins / (2.0 * counts.sum()))
        if levels is not column.levels:
            slots = slots[np.searchsorted(levels, column.levels)]
    else:
        slots = _equal_width_slots(column, float(levels[0]), float(levels[-1]), n_bins, strategy)
    opens_bin = np.diff(slots) > 0
    below, above = column.levels[:-1][opens_bin], column.levels[1:][opens_bin]
    with np.errstate(invalid="ignore"):
        middle = below / 2 + above / 2
    binned = column.recoded(np.cumsum(np.append(0, opens_bin)), np.arange(len(above) + 1))
    return replace(binned, edges=np.where(middle > below, middle, above))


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
