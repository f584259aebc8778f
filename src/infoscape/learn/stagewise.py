"""Weights for the subsets' log-ratios, fitted one step at a time on their leave-one-out values."""

import numpy as np

from infoscape.data.columns import Array
from infoscape.engine.runner import Runner
from infoscape.kernels.labelled import alignments
from infoscape.learn.candidates import PADDING, Candidates

PRIOR_ROWS = 2.0
LARGEST_STEP = 0.05
ORDER_DISCOUNT = 0.85
"""Each further column must earn its place, or a real subset would be chosen with its luckiest partners."""
LEADERS = 32
STEPS_PER_ROUND = 16
MOST_ROUNDS = 100
LEAST_GAIN = 0.05
"""Of the log-likelihood, in nats."""
LEAST_STANDARD_ERRORS = 2.0


def softmax(scores: Array) -> Array:
    """Scores have a row for each class."""
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


class Stagewise:
    def __init__(self, pool: Candidates, classes: Array, runner: Runner) -> None:
        self._pool, self._levels, self._classes, self._runner = pool, pool.levels, classes, runner
        self._rows, totals = np.arange(len(classes)), np.bincount(classes)
        self.priors = totals / len(classes)
        # A cell's own total is the same for every class, so the softmax cancels it.
        self._logs = np.log1p(np.arange(totals.max() + 1)[:, None] / (PRIOR_ROWS * self.priors))
        self._scores = np.tile(np.log(self.priors)[:, None], len(classes))

    def weights(self) -> Array:
        """A weight for each candidate. A round ranks them all once, and then steps among the leaders."""
        weights = np.zeros(len(self._pool.subsets))
        for _ in range(MOST_ROUNDS):
            before = weights.sum()
            self._round(self._ranked(np.arange(len(weights)), softmax(self._scores))[:LEADERS], weights)
            if weights.sum() == before:
                break
        return weights

    def log_ratios(self, index: int) -> Array:
        """A candidate's log-ratios by class and cell, centred over the classes."""
        ratios = self._ratios(self._counts(index)[1])
        return ratios - ratios.mean(axis=0)

    def _round(self, leaders: Array, weights: Array) -> None:
        for _ in range(STEPS_PER_ROUND):
            if not len(leaders):
                return
            predicted = softmax(self._scores)
            leaders = self._ranked(leaders, predicted)
            ratios = self._leave_one_out(leaders[0])
            if step := self._step(ratios, predicted):
                weights[leaders[0]] += step
                self._scores += step * ratios
            else:
                leaders = leaders[1:]

    def _counts(self, index: int) -> tuple[Array, Array]:
        subset = self._pool.subsets[index]
        subset = subset[subset != PADDING]
        cells, span = np.ravel_multi_index(self._pool.codes[subset], self._levels[subset]), self._levels[subset].prod()
        return cells, np.bincount(self._classes * span + cells, minlength=len(self.priors) * span).reshape(-1, span)

    def _ratios(self, counts: Array) -> Array:
        return self._logs[counts, np.arange(len(counts))[:, None]]

    def _leave_one_out(self, index: int) -> Array:
        cells, counts = self._counts(index)
        ratios = self._ratios(counts).take(cells, axis=1)
        ratios[self._classes, self._rows] = self._logs[counts[self._classes, cells] - 1, self._classes]
        return ratios

    def _ranked(self, indices: Array, predicted: Array) -> Array:
        """These candidates, by how well they line up with the residuals."""
        residuals = np.ascontiguousarray(-predicted.T)
        residuals[self._rows, self._classes] += 1
        subsets, fits = self._pool.subsets[indices], np.empty(len(indices))

        def align(part: slice) -> None:
            fits[part] = alignments(self._pool.codes, self._levels, subsets[part], self._classes, self._logs, residuals)

        self._runner.share(align, len(fits), 1e-9 * (residuals.size + 4 * len(residuals)))
        return indices[np.argsort(-fits * ORDER_DISCOUNT ** (subsets != PADDING).sum(axis=1), kind="stable")]

    def _step(self, ratios: Array, predicted: Array) -> float:
        """Half a Newton step on the log-likelihood, or 0 if its slope is slight or rests on too few rows."""
        centred = ratios - np.einsum("cr,cr->r", ratios, predicted)
        own = centred[self._classes, self._rows]
        slope, curvature = own.sum(), np.einsum("cr,cr,cr->", centred, centred, predicted)
        if slope <= LEAST_STANDARD_ERRORS * np.sqrt(np.sum(own**2)) or slope**2 <= 2 * curvature * LEAST_GAIN:
            return 0.0
        return float(min(slope / (2 * curvature), LARGEST_STEP))
