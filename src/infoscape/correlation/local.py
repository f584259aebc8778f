"""Integrated correlation: the slope of a fitted curve, on the scale of Pearson's coefficient."""

from typing import NamedTuple

import numpy as np

from infoscape.correlation.networks import is_clearly_lower, seeds, trained
from infoscape.data.columns import Array, Column
from infoscape.data.scores import centred
from infoscape.estimators.samples import rounded

UNITS, ITERATIONS, FOLDS = 8, 200, 3
GAIN = 10
"""Outputs are magnified for training, since L-BFGS stops early on a loss far below 1."""
DECAY = 3
MOST_ROWS = 3000
POINTS, REACH = 200, 10
"""The points of a curve, and how many on each side give the slope at one."""
TRIMMED = 0.005
"""The share of rows at each end that lies outside a column's range."""
LINE_STANDARD_ERRORS = 3
KNOTS, BEND_LEVEL = 8, 0.1


class Curve(NamedTuple):
    x: Array
    fitted: Array
    correlation: Array

    @property
    def strength(self) -> float:
        return float(np.abs(self.correlation).mean())

    @property
    def monotonicity(self) -> float:
        return float(np.sign(self.correlation).mean())


class Scaled(NamedTuple):
    """A column with mean 0 and variance 1, once its wild values are pulled in."""

    values: Array
    column: Column
    low: float
    high: float
    origin: float
    unit: float

    @classmethod
    def of(cls, column: Column) -> "Scaled":
        levels, bits = centred(column.levels)
        values = levels[column.codes]
        low, high = np.quantile(values, [TRIMMED, 1 - TRIMMED])
        low, high = (low, high) if low < high else (levels[0], levels[-1])
        values = np.clip(values, low - (high - low), high + (high - low))
        mean, deviation, reach = values.mean(), values.std() or 1.0, 2**bits
        origin = column.levels[len(levels) // 2] + reach * mean
        ends = (np.array([low, high]) - mean) / deviation
        return cls(rounded((values - mean) / deviation), column, ends[0], ends[1], origin, reach * deviation)


def local_correlation(across: Scaled, along: Scaled, seed: int) -> Curve:
    """The fit is a network if that beats a line on held-out rows, a line if its slope beats noise, or else flat."""
    x, y, rng = across.column, along.column, np.random.default_rng(seed)
    grid = across.low + (across.high - across.low) * (np.arange(POINTS) + 0.5) / POINTS
    pearson = float(np.clip(np.mean(across.values * along.values), -1, 1))
    slope = pearson if abs(pearson) * np.sqrt(len(x.codes)) > LINE_STANDARD_ERRORS else 0.0
    fitted, slopes, variance = slope * grid, np.full(POINTS, slope), 1 - slope**2
    if len(x.levels) > 2 and len(y.levels) > 1:
        rows = _sampled_rows(x, y, rng)
        inputs, outputs = across.values[rows, None], along.values[rows, None]
        residuals = (outputs - slope * inputs)[:, 0]
        if _may_bend(inputs, residuals, grid):
            bent, errors = _cross_fitted(inputs, outputs, grid[:, None], rng)
            if is_clearly_lower(errors, residuals**2):
                fitted, slopes, variance = bent, _slopes(grid, bent), errors.mean()
    correlation = slopes / np.sqrt(np.maximum(slopes**2 + variance, np.finfo(float).tiny))
    return Curve(across.origin + across.unit * grid, along.origin + along.unit * fitted, correlation)


def _sampled_rows(x: Column, y: Column, rng: np.random.Generator) -> Array:
    """A sample that depends on the rows' values, not on their order."""
    keys = x.codes.astype(np.int64) * len(y.levels) + y.codes
    return keys.argsort()[rng.permutation(len(keys))[:MOST_ROWS]]


def _may_bend(inputs: Array, residuals: Array, grid: Array) -> bool:
    """A lenient F-test of a spline on a line's residuals. It spares most straight or empty pairs their networks."""
    from scipy.special import fdtrc

    shares = np.arange(1, KNOTS + 1) / (KNOTS + 1)
    knots = np.concatenate([np.quantile(grid, shares), np.quantile(inputs, shares)])
    basis = np.hstack([np.ones_like(inputs), inputs, np.maximum(inputs - knots, 0)])
    weights, _, rank, _ = np.linalg.lstsq(basis, residuals)
    explained, left, freedom = (
        np.sum((basis @ weights) ** 2),
        np.sum((residuals - basis @ weights) ** 2),
        len(basis) - rank,
    )
    return bool(explained > 0 and (left <= 0 or fdtrc(rank, freedom, explained * freedom / (rank * left)) < BEND_LEVEL))


def _cross_fitted(inputs: Array, outputs: Array, grid: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The mean curve of the folds' networks, and each row's squared error in the fold that left it out."""
    folds, errors, networks = np.arange(len(inputs)) % FOLDS, np.empty(len(inputs)), []
    # The noisier the rows, the smoother the curve. Neighbours in x tell the noise without a fit.
    decay = DECAY * np.mean(np.diff(outputs[np.argsort(inputs[:, 0], kind="stable"), 0]) ** 2) / 2
    for fold, seed in enumerate(seeds(rng, FOLDS)):
        is_held = folds == fold
        networks.append(trained(inputs[~is_held], GAIN * outputs[~is_held], [UNITS], ITERATIONS, seed, decay))
        errors[is_held] = (networks[-1](inputs[is_held]) / GAIN - outputs[is_held])[:, 0] ** 2
    return np.mean([network(grid)[:, 0] for network in networks], axis=0) / GAIN, errors


def _slopes(grid: Array, fitted: Array) -> Array:
    """Across a short window, since where a curve is flat the sign of a network's own slope is noise."""
    before, after = (np.clip(np.arange(POINTS) + shift, 0, POINTS - 1) for shift in (-REACH, REACH))
    return (fitted[after] - fitted[before]) / (grid[after] - grid[before])
