"""The invertible steps of a Gaussianization. Arrays here have a row for each column of the table."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.scores import normal_scores
from infoscape.kernels.curves import through_curves

NOT_WANTED = np.empty(0)
"""In place of an array to which a step would add each row's log Jacobian."""
LEAST_GAP = 2.0**-40
"""Knots are kept at least this share of their size apart."""
TINY = np.finfo(float).tiny


class Linear(NamedTuple):
    centre: Array
    matrix: Array

    def forward(self, values: Array, log_jacobian: Array = NOT_WANTED) -> Array:
        if len(log_jacobian):
            log_jacobian += self.log_determinant()
        mapped = self.matrix @ values
        mapped -= self.matrix @ self.centre
        return mapped

    def backward(self, values: Array) -> Array:
        return np.linalg.solve(self.matrix, values) + self.centre

    def log_determinant(self) -> float:
        return float(np.linalg.slogdet(self.matrix)[1])


class Marginal(NamedTuple):
    """An increasing curve for each column."""

    sources: Array
    targets: Array

    def forward(self, values: Array, log_jacobian: Array = NOT_WANTED) -> Array:
        return through_curves(np.ascontiguousarray(values), self.sources, self.targets, log_jacobian)

    def backward(self, values: Array) -> Array:
        return Marginal(self.targets, self.sources).forward(values)


class Radial(NamedTuple):
    """A curve on the log of each row's distance from the origin."""

    curve: Marginal

    def forward(self, values: Array, log_jacobian: Array = NOT_WANTED) -> Array:
        logs = _log_radii(values)
        stretches = (self.curve.forward(logs, log_jacobian) - logs)[0]
        if len(log_jacobian):
            log_jacobian += len(values) * stretches
        return values * np.exp(stretches)

    def backward(self, values: Array) -> Array:
        return Radial(Marginal(self.curve.targets, self.curve.sources)).forward(values)


Step = Linear | Marginal | Radial


def forward(steps: Sequence[Step], values: Array, log_jacobian: Array = NOT_WANTED) -> Array:
    for step in steps:
        values = step.forward(values, log_jacobian)
    return values


def backward(steps: Sequence[Step], values: Array) -> Array:
    for step in reversed(steps):
        values = step.backward(values)
    return values


class Grid(NamedTuple):
    """The ranks at which curves have knots: evenly spread on the normal scale, so that they are dense in the tails."""

    ranks: Array
    scores: Array
    shares: Array
    """Of the rows, in each segment."""
    offset: float
    """The mean of the shares times the log widths of the segments, on a sample of a standard normal."""
    overfit: float
    """The nats by which one fitted curve flatters its own rows."""


@lru_cache(maxsize=32)
def grid_for(n_rows: int) -> Grid:
    from scipy.special import digamma

    scores = normal_scores(np.ones(n_rows))
    lower = np.searchsorted(scores, np.linspace(scores[0], 0, round(1.5 * n_rows ** (1 / 3)), endpoint=False))
    ranks = np.unique([lower, n_rows - 1 - lower])
    counts = np.diff(ranks)
    shares = counts / counts.sum()
    offset = shares @ (np.log(np.diff(scores[ranks])) + digamma(counts) - np.log(counts))
    return Grid(ranks, scores[ranks], shares, float(offset), len(counts) / (2 * n_rows))


def fit_marginal(values: Array, is_eager: bool = False) -> tuple[Marginal, float]:
    """Curves that make each column standard normal, and the nats of entropy that this adds to the columns."""
    grid = grid_for(values.shape[1])
    knots = _knots(values, grid)
    gains = grid.offset - np.log(np.diff(knots)) @ grid.shares
    means = values.mean(axis=1)
    deviations = np.sqrt(np.maximum(np.vecdot(values, values) / values.shape[1] - means**2, TINY))
    # A curve that gains less than it overfits harms new rows, so such a column is just standardised.
    is_straight = (gains + np.log(deviations) < grid.overfit) & (not is_eager)
    knots[is_straight] = (means[:, None] + deviations[:, None] * grid.scores)[is_straight]
    images, inner = np.tile(grid.scores, (len(knots), 1)), max(1, len(grid.scores) // 4)
    curves = Marginal(_extended(knots, inner), _extended(images, inner))
    return curves, float(np.where(is_straight, -np.log(deviations), gains).sum())


def marginal_divergence(values: Array) -> float:
    """The nats by which the columns, one by one, diverge from a standard normal."""
    return fit_marginal(values)[1] + float(np.vdot(values, values) / values.shape[1] - len(values)) / 2


def fit_radial(white: Array) -> Radial:
    """The map that gives the radius the chi law of a standard normal's."""
    from scipy.special import chdtri, ndtr

    grid = grid_for(white.shape[1])
    logs = _knots(_log_radii(white), grid)[0], np.log(chdtri(len(white), ndtr(-grid.scores))) / 2
    # Beyond the data radii are only scaled, since a power of them could overflow.
    return Radial(Marginal(*(np.r_[points[0] - 1, points, points[-1] + 1][None] for points in logs)))


def _log_radii(values: Array) -> Array:
    return np.log(np.maximum(np.einsum("ji,ji->i", values, values), TINY))[None] / 2


def _knots(values: Array, grid: Grid) -> Array:
    knots = np.sort(values)[:, grid.ranks]
    least = LEAST_GAP * np.maximum(np.abs(knots[:, 1:]), math.sqrt(TINY))
    knots[:, 1:] += np.cumsum(np.maximum(least - np.diff(knots), 0), axis=1)
    return knots


def _extended(points: Array, inner: int) -> Array:
    """Beyond the data a curve goes on at its mean slope over `inner` segments, since the last one's is noise."""
    return np.column_stack([2 * points[:, 0] - points[:, inner], points, 2 * points[:, -1] - points[:, -1 - inner]])
