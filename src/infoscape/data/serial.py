"""Whether rows are exchangeable, or remember those before them as a time series does."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from infoscape.data.columns import MISSING, Array, Column
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.scores import row_scores

LAGS = 5
LEVEL = 0.002
EAGER_LEVEL = 0.05
MOST_ROWS_JUDGED = 20_000
MOST_CLASSES = 20
FAR_LAG = 4
STANDARD_ERRORS = 3
ROWS_PER_LAG = 10
MOST_COLUMNS_CUT = 32
MOST_CUTS = 5
JUMP_ROWS = 20
JUMP_ERRORS = 5


def unshuffleable(dataset: Dataset, roles: Roles, strata: Array) -> list[int]:
    """The autocorrelated members, unless at most one side of each comparison is, which leaves a shuffle valid.

    A table that is merely sorted by a column looks autocorrelated in all that depends on that column, so the others
    are judged within its classes. That column need not be in the table.
    """
    if roles.target and not _autocorrelated(dataset, roles.target, strata, []):
        return []
    keys = roles.target or [j for j in roles.members if is_sorted(dataset.columns[j])][:1]
    classes = _within(dataset.select(keys).columns, strata)
    found = _autocorrelated(dataset, [j for j in roles.members if j not in keys], classes, keys)
    if roles.target and (predictor := _sorting_predictor(dataset, roles, strata, found)) is not None:
        found.remove(predictor)
    if len(found) > 1 and (runs := _hidden_classes(dataset, found[:MOST_COLUMNS_CUT], classes, keys)) is not None:
        found = _autocorrelated(dataset, found, runs, keys)
    return found if len(found) + bool(keys) > 1 else []


def memory_spans(dataset: Dataset, members: tuple[int, ...]) -> Array:
    """For each member, how many rows make one observation: Bartlett's sum of squared autocorrelations, or 1.

    Only series count, and only where `unshuffleable` finds that two sides have memory.
    """
    spans = np.ones(len(members))
    if dataset.is_summary or dataset.weights is not None or len(dataset) < FAR_LAG * ROWS_PER_LAG:
        return spans
    if not (series := {j for j in members if _wanders(dataset.columns[j])}):
        return spans
    drifting = set(unshuffleable(dataset, Roles(members), np.zeros(len(dataset), np.int64)))
    return (
        np.array([_span(dataset.columns[j]) if j in drifting else 1 for j in members]) if series & drifting else spans
    )


def _sorting_predictor(dataset: Dataset, roles: Roles, strata: Array, drifting: Sequence[int]) -> int | None:
    """The member that the table is sorted by, if that is all the memory that the target has."""
    key = next((j for j in (*roles.target, *drifting) if is_sorted(dataset.columns[j])), None)
    if key is None or key in roles.target:
        return None
    classes = _within([dataset.columns[key]], strata)
    return None if _autocorrelated(dataset, roles.target, classes, [key], EAGER_LEVEL) else key


def _hidden_classes(dataset: Dataset, positions: Sequence[int], classes: Array, keys: Sequence[int]) -> Array | None:
    """`classes` split into a few runs of rows, if columns jump together between those and have no memory within."""
    runs = classes[:MOST_ROWS_JUDGED].astype(np.int64)
    values = np.array([_residuals(dataset.columns[j], runs, []) for j in positions])
    bounds = [0, len(runs)]
    for _ in range(MOST_CUTS):
        gains = np.concatenate([_gains(values[:, start:stop]) for start, stop in pairwise(bounds)])
        cut = int(gains.argmax()) + 1
        if min(abs(cut - bound) for bound in bounds) < JUMP_ROWS:
            break
        if sum(map(_jumps_midway, values[:, cut - JUMP_ROWS : cut + JUMP_ROWS])) < 2:
            break
        bounds, runs = sorted([*bounds, cut]), 2 * runs + (np.arange(len(runs)) >= cut)
        if not _autocorrelated(dataset, positions, runs, keys, EAGER_LEVEL):
            return runs
    return None


def _jumps_midway(window: Array) -> bool:
    before, after = window.reshape(2, -1)
    error = math.sqrt((before.var() + after.var()) / len(before))
    miss = abs(int(_gains(window[None]).argmax()) + 1 - len(before))
    return miss <= 1 and bool(abs(after.mean() - before.mean()) > JUMP_ERRORS * error)


def _gains(values: Array) -> Array:
    """For a cut after each row: the sum of squares that it explains."""
    n_rows = values.shape[1]
    sums, before = np.cumsum(values - values.mean(axis=1, keepdims=True), axis=1), np.arange(1, n_rows + 1)
    gains: Array = np.square(sums).sum(axis=0) * n_rows / np.maximum(1, before * (n_rows - before))
    return gains


def _wanders(column: Column) -> bool:
    """Rows of a series are further apart at a longer lag. Rows that are merely sorted into groups are not."""
    ranks = column.codes[:MOST_ROWS_JUDGED].astype(float)
    origins = ranks[:-FAR_LAG]
    excess = np.abs(ranks[FAR_LAG:] - origins) - np.abs(ranks[1 : len(origins) + 1] - origins)
    return bool(excess.sum() > STANDARD_ERRORS * math.sqrt(np.square(excess).sum()))


def _span(column: Column) -> float:
    scores = row_scores(column, MOST_ROWS_JUDGED)
    power = np.abs(np.fft.rfft(scores - scores.mean(), 2 * len(scores))) ** 2
    covariances = np.fft.irfft(power)[: len(scores) // ROWS_PER_LAG]
    return float(2 * np.sum((covariances / covariances[0]) ** 2) - 1)


def is_sorted(column: Column) -> bool:
    """Whether it only rises or only falls, or holds each of its classes in one run."""
    if 2 * column.n_missing > len(column.codes):
        return False
    steps = np.diff(column.codes[column.codes != MISSING].astype(np.int64))
    is_grouped = len(column.levels) == 1 + np.count_nonzero(steps) < len(steps) / 2
    return len(column.levels) > 1 and bool(is_grouped or steps.min(initial=0) >= 0 or steps.max(initial=0) <= 0)


def _within(columns: Sequence[Column], strata: Array) -> Array:
    for column in columns:
        size = len(column.levels) + 1
        classes = min(size, MOST_CLASSES, 2 + len(strata) // 20) if column.kind == "continuous" else size
        own = (column.codes.astype(np.int64) + 1) * classes // size
        strata = np.unique(strata.astype(np.int64) * classes + own, return_inverse=True)[1]
    return strata


def _autocorrelated(
    dataset: Dataset, positions: Sequence[int], classes: Array, keys: Sequence[int], level: float = LEVEL
) -> list[int]:
    from scipy.special import chdtri

    bar = chdtri(LAGS, level / max(1, len(positions)))
    classes = classes[:MOST_ROWS_JUDGED]
    slopes = [_residuals(column, classes, []) for column in dataset.select(keys).columns if column.kind == "continuous"]
    return [j for j in positions if _portmanteau(_residuals(dataset.columns[j], classes, slopes)) > bar]


def _residuals(column: Column, classes: Array, slopes: Sequence[Array]) -> Array:
    """Normal scores, less the mean of their class and their share of each slope. Gaps are 0."""
    values, present = row_scores(column, len(classes)), column.codes[: len(classes)] != MISSING
    values -= (np.bincount(classes, values) / np.maximum(1, np.bincount(classes, present)))[classes]
    for slope in slopes:
        values -= slope * (values * present @ slope) / (slope * present @ slope or 1)
    return values.round(9) * present  # so that round-off in a constant class is not a pattern


def _portmanteau(residuals: Array) -> float:
    """The squared autocovariances at the first lags, each over its own variance, which rare values cannot fool."""
    total = 0.0
    for lag in range(1, min(LAGS + 1, len(residuals))):
        products = residuals[lag:] * residuals[:-lag]
        total += products.sum() ** 2 / (np.square(products).sum() or 1)
    return total
