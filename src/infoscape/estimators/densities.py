"""A fitted Gaussianization as a density, and the divergence between two samples.

Arrays here have a row for each column of the table.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.scores import normal_scores
from infoscape.estimators.flows import Recipe, fit_flow
from infoscape.estimators.samples import Arrangement, is_determined, rounded, standardised, untied
from infoscape.estimators.steps import Linear, Step, backward, forward, marginal_divergence

MOST_PARTS = 20
TAIL_SHARE, TAIL_SLACK = 0.02, 1.5
"""This share of the rows, at each end, may spread this many times as far as a normal's would."""


class Density(NamedTuple):
    centres: Array
    scales: Array
    split: Linear
    """Puts the free columns first, then what they leave of the constant and exactly linear ones, which is 0."""
    free: Array
    steps: tuple[Step, ...]
    """They act on the free columns."""
    total_correlation: float
    is_cut_short: bool

    @classmethod
    def fit(cls, columns: Sequence[Column], recipe: Recipe) -> Self:
        values = np.array([column.levels[column.codes] for column in columns], float)
        centres = np.median(values, axis=1, keepdims=True)
        scales = np.array([[_deviation(line)] for line in values - centres])
        values, arrangement = (values - centres) / scales, Arrangement.of(columns)
        is_free = np.array([len(column.levels) > 1 for column in columns])
        dense = [j for j in arrangement.columns if columns[j].is_mostly_untied]
        is_free[dense] &= ~is_determined(values[dense])
        free = arrangement.columns[is_free[arrangement.columns]]
        # A lone column keeps its direction, so that its map increases.
        split = _split(values, free, arrangement.signs if len(free) > 1 else np.ones_like(arrangement.signs))
        if not len(free):
            return cls(centres, scales, split, free, (), 0.0, False)
        rng = np.random.default_rng(recipe.random_state)
        flow = fit_flow(
            untied(rounded(split.forward(values)[: len(free), arrangement.rows]), rng), recipe, rng, eager_layers=0
        )
        total = math.inf if any(not is_free[j] for j in dense if len(columns[j].levels) > 1) else flow.gain
        return cls(centres, scales, split, free, flow.steps, total, flow.is_cut_short)

    def forward(self, values: Array) -> Array:
        free, rest = np.split(self.split.forward((values - self.centres) / self.scales), [len(self.free)])
        return np.vstack([forward(self.steps, free), rest])

    def backward(self, normals: Array) -> Array:
        free, rest = np.split(normals, [len(self.free)])
        return self.split.backward(np.vstack([backward(self.steps, free), rest])) * self.scales + self.centres

    def log_density(self, values: Array) -> Array:
        """Of the free columns, in nats."""
        log_jacobian = np.full(values.shape[1], -np.log(self.scales[self.free]).sum())
        free = self.split.forward((values - self.centres) / self.scales)[: len(self.free)]
        normals = forward(self.steps, free, log_jacobian)
        return log_jacobian - (normals**2 + math.log(2 * math.pi)).sum(axis=0) / 2


def _deviation(centred: Array) -> float:
    reach = np.abs(centred).max()  # squares of the values themselves could overflow or vanish
    return float(reach * (centred / reach).std()) if reach else 1.0


def _split(values: Array, free: Array, signs: Array) -> Linear:
    rest, identity = np.setdiff1d(np.arange(len(values)), free), np.eye(len(values))
    means = values.mean(axis=1, keepdims=True)
    residuals = identity[rest]
    if len(rest) and len(free):
        residuals[:, free] = -np.linalg.lstsq((values - means)[free].T, (values - means)[rest].T)[0].T
    centre = np.zeros_like(means)  # free columns stay at their medians, which no wild value can drag away
    centre[rest] = residuals @ means
    return Linear(centre, np.vstack([(signs * identity)[free], residuals]))


def divergence(pooled: Sequence[Column], is_first: Array, recipe: Recipe) -> float:
    """KL(P || Q) in nats, for varying columns that hold the rows of P where `is_first`, and of Q elsewhere.

    A map that Gaussianizes Q leaves P as far from normal as P is from Q. The map's own error is measured on a half of
    Q that it did not see, and taken off.
    """
    arrangement, rng = Arrangement.of(pooled), np.random.default_rng(recipe.random_state)
    values, is_first = arrangement.apply(np.array([standardised(c) for c in pooled])), is_first[arrangement.rows]
    is_dense = np.array([pooled[j].is_mostly_untied for j in arrangement.columns])
    is_kept = np.ones(len(values), bool)
    is_kept[is_dense] = ~is_determined(values[is_dense])
    for rows in (is_first, ~is_first):
        dense = values[is_kept & is_dense][:, rows]
        if not np.ptp(dense, axis=1).all() or is_determined(dense - np.median(dense, axis=1, keepdims=True)).any():
            return math.inf
    # Equal rows are ordered by their sample, not by their position.
    order = np.argsort(~is_first, kind="stable")
    values = _tamed(untied(rounded(values[is_kept][:, order]), rng), min(is_first.sum(), (~is_first).sum()))
    first, second = np.split(values, [is_first.sum()], axis=1)
    halves = np.array_split(rng.permutation(second, axis=1), 2, axis=1)
    first, size, nats = rng.permutation(first, axis=1), min(first.shape[1], halves[1].shape[1]), 0.0
    for seen, unseen in (halves, halves[::-1]):
        scaling = _standardising(seen)
        steps = (scaling, *fit_flow(scaling.forward(seen), recipe, rng, eager_layers=0).steps)
        for sign, sample in ((1, first), (-1, unseen)):
            # More rows reveal more of the map's error, so both samples are judged in parts of about one size.
            parts = np.array_split(forward(steps, sample), round(sample.shape[1] / size), axis=1)
            nats += sign * float(np.mean([_from_normal(part, recipe, rng) for part in parts[:MOST_PARTS]]))
    return max(nats / 2, 0.0)


def _tamed(values: Array, n_rows: int) -> Array:
    """Pull in the far values of each column, in their order, or the square of one could outweigh all other rows."""
    ascending, scores, n_tail = np.sort(values), normal_scores(np.ones(values.shape[1])), math.ceil(TAIL_SHARE * n_rows)
    low, high = ascending[:, [n_tail]], ascending[:, [-1 - n_tail]]
    reach = TAIL_SLACK * (high - low) * (scores[:n_tail] / scores[n_tail] - 1) / 2
    ascending[:, :n_tail] = np.maximum(ascending[:, :n_tail], low - reach)
    ascending[:, -n_tail:] = np.minimum(ascending[:, -n_tail:], high + reach[:, ::-1])
    return np.take_along_axis(ascending, values.argsort().argsort(), axis=1)


def _standardising(values: Array) -> Linear:
    return Linear(values.mean(axis=1, keepdims=True), np.diag(1 / values.std(axis=1)))


def _from_normal(values: Array, recipe: Recipe, rng: np.random.Generator) -> float:
    values = _tamed(values, values.shape[1])  # a row can be far from the others without being so in any column
    return marginal_divergence(values) + fit_flow(_standardising(values).forward(values), recipe, rng).gain
