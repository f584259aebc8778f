"""Gaussian entropies of numeric columns within the strata that labels form."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.estimators.blas import blas_for
from infoscape.kernels.extensions import LEAST_SHARE
from infoscape.kernels.schur import SINGULAR_BITS, SINGULAR_SHARE, Moments, listed_entropies

UNIT_NORMAL_BITS = 0.5 * math.log2(2 * math.pi * math.e)
FEWEST_FACES_BY_INVERSE = 64


class Scores(NamedTuple):
    """Numeric columns on the estimator's scale."""

    values: Array
    """A row for each column."""
    offsets: Array
    """The bits that bring each column's entropy back to its own units."""
    weights: Array | None


class Mixture:
    """One Gaussian for each stratum."""

    def __init__(self, scores: Scores, strata: Array, corrected: bool) -> None:
        self.scores = scores
        counts = np.bincount(strata, scores.weights)
        self.shares = counts[counts > 0] / counts.sum()
        self.label_entropy = float(-self.shares @ np.log2(self.shares))
        self._rows: Sequence[Array | slice] = [slice(None)]
        if len(self.shares) > 1:
            self._rows = np.split(np.argsort(strata, kind="stable"), np.cumsum(np.bincount(strata)[counts > 0])[:-1])
        varies = (scores.values != scores.values[:, :1]).any(axis=1)
        offsets, penalties = scores.offsets + UNIT_NORMAL_BITS, -SINGULAR_BITS * varies
        with blas_for(*scores.values.shape):
            products = [deviations @ deviations.T for deviations in self._deviations(weighted=True)]
        self.parts = [
            Moments(
                np.divide(own, max(1, count - 1), out=own), offsets, penalties, corrections(count, len(own), corrected)
            )
            for count, own in zip(counts[counts > 0], products, strict=True)
        ]

    def _deviations(self, weighted: bool) -> Iterator[Array]:
        for rows in self._rows:
            values, weights = self.scores.values[:, rows], self.scores.weights
            # Moving to the first row leaves a constant at exactly zero, which its mean might not.
            values = values - values[:, :1]
            means = values.mean(axis=1) if weights is None else values @ weights[rows] / weights[rows].sum()
            values -= means[:, None]
            yield values * np.sqrt(weights[rows]) if weighted and weights is not None else values

    def entropies(self, of_part: Callable[[Moments], Array]) -> Array:
        """The entropy of the labels, plus the mean over strata of the numeric columns' entropy."""
        total = of_part(self.parts[0])
        if len(self.parts) == 1:
            return total
        singular = np.rint(total / SINGULAR_BITS)
        total *= self.shares[0]
        for share, part in zip(self.shares[1:], self.parts[1:], strict=True):
            entropies = of_part(part)
            # Columns that collapse in some strata only have no density to compare.
            total += np.where(np.rint(entropies / SINGULAR_BITS) == singular, share * entropies, np.nan)
        return total + self.label_entropy

    def surprises(self, columns: Array) -> Array:
        """Each row's -log density in these columns and the labels, less its mean."""
        surprises = np.empty(self.scores.values.shape[1])
        strata = zip(self._rows, self.shares, self.parts, self._deviations(weighted=False), strict=True)
        for rows, share, part, deviations in strata:
            covariance = part.covariance[np.ix_(columns, columns)]
            scales = np.sqrt(np.diag(covariance))
            scales[scales == 0] = 1
            precision = np.linalg.pinv(covariance / scales / scales[:, None], SINGULAR_SHARE, hermitian=True)
            standard = deviations[columns] / scales[:, None]
            surprises[rows] = (standard * (precision @ standard)).sum(axis=0) / (2 * math.log(2)) - math.log2(share)
        return surprises - np.average(surprises, weights=self.scores.weights)


def masked_entropies(moments: Moments, subsets: Array, masks: Array) -> Array:
    """As `listed_entropies`. The faces of a wide subset share one inverse, unless it is nearly singular."""
    n_left_out = masks.shape[1] - masks.sum(axis=1)
    is_face, is_smaller = n_left_out == 1, n_left_out > 1
    if min(masks.shape[1], np.count_nonzero(is_face)) < FEWEST_FACES_BY_INVERSE:
        return listed_entropies(moments, subsets, masks)
    (wholes,), faces = listed_entropies(moments, subsets, np.ones_like(masks[:1])), masks[is_face]
    entropies = np.tile(wholes, (len(masks), 1))
    entropies[is_smaller] = listed_entropies(moments, subsets, masks[is_smaller])
    for index, columns in enumerate(subsets):
        if (own := _given_the_others(moments, columns)) is None:
            entropies[is_face, index] = listed_entropies(moments, columns[None], faces)[:, 0]
        else:
            entropies[is_face, index] -= own[faces.argmin(axis=1)]
    return entropies


def _given_the_others(moments: Moments, columns: Array) -> Array | None:
    """Each column's entropy given all the others, or None if the inverse would lose too many digits."""
    varies = moments.covariance[columns, columns] > 0
    varying = columns[varies]
    covariance = moments.covariance[np.ix_(varying, varying)]
    scales = np.sqrt(covariance.diagonal())
    try:
        with blas_for(*covariance.shape):
            inflation = np.linalg.inv(covariance / scales / scales[:, None]).diagonal()
    except np.linalg.LinAlgError:
        return None
    if not np.all((inflation > 0) & (inflation < 1 / LEAST_SHARE)):
        return None
    bits, correction = moments.penalties[columns], moments.corrections[len(varying) - 1]
    bits[varies] = np.log2(scales) - np.log2(inflation) / 2 + moments.offsets[varying] + correction
    return bits


def with_infinities(values: Array) -> Array:
    """Turn what singular columns left uncancelled in a measure into the infinity that it stands for."""
    if not values.size or -SINGULAR_BITS / 2 < values.min() <= values.max() < SINGULAR_BITS / 2:
        return values
    return np.where(np.abs(values) > SINGULAR_BITS / 2, np.copysign(np.inf, values), values)


def corrections(count: Any, n_columns: int, corrected: bool) -> Array:
    """Minus the expected error of each conditional log-variance, from its chi-squared law. Counts may form a column."""
    from scipy.special import digamma

    freedom = count - 1 - np.arange(n_columns + 1)
    bias = digamma(np.maximum(freedom, 1) / 2) + np.log(2 / np.maximum(1, count - 1)) if corrected else 0.0
    return np.where(freedom >= 1, -bias / (2 * math.log(2)), np.nan)
