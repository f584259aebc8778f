"""Many conditions as a few prognostic scores: what they predict about the target.

Given the right scores, the target is independent of the conditions, and so of any column that merely follows them.
The fit uses the very rows that it scores. That leaves the target uncorrelated with every term, so an error of the fit
makes a test stricter, where one on held-out rows would act as a confounder.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import combinations, islice, product

import numpy as np

from infoscape.data.columns import Array, Column, make_column
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.scores import centred, normal_scores, row_scores
from infoscape.data.serial import memory_spans

ROWS_PER_TERM = 20
MOST_TERMS = 400
SURE_LEVEL, LIKELY_LEVEL = 0.001, 0.2
"""For a term to decide what is predicted, and to enter the prediction, where many weak ones left out would confound."""
MOST_CELLS = 2**25
MOST_DEGREE = 12
STEPS = 11
STEP_DEGREE = 4
"""A step counts as about as smooth as a curve of this degree."""
MOST_CLASSES = 20
MOST_SCORES = 3
TAME_SHARE = 0.001
MARGIN = 2.5
"""By how much the root of a further score's chi-squared must pass what chance gives it."""


def prognostic_scores(dataset: Dataset, roles: Roles, strata: Array) -> list[Array]:
    """The best prediction within strata, then any that it leaves over, as of a spread or of a third class.

    `dataset` is unweighted.
    """
    conditions = dataset.select(roles.given).columns
    aspects = np.array([aspect for j in roles.target for aspect in _aspects(dataset.columns[j])], float)
    aspects = _orthonormal(aspects, strata)
    least = sum(1 + bool(column.n_missing) for column in conditions)
    terms = _centred(_terms(conditions, max(least, min(MOST_TERMS, MOST_CELLS // len(strata)))), strata)
    observations = _observations(dataset, roles)

    def basis(aspects: Array, level: float) -> Array:
        return _orthonormal(terms[_selected(terms, aspects, least, observations, level)], strata)

    scores: list[Array] = []
    while len(aspects) and len(scores) < MOST_SCORES and len(sure := basis(aspects, SURE_LEVEL)):
        turn, correlations, _ = np.linalg.svd(aspects @ sure.T)
        chance = math.sqrt(len(sure)) + math.sqrt(len(aspects) - 1)
        if scores and correlations[0] * math.sqrt(observations) < chance + MARGIN:
            break
        aspect = turn[:, 0] @ aspects
        fitted = basis(aspect[None], LIKELY_LEVEL)
        scores.append(fitted @ aspect @ fitted)
        explained = _orthonormal(_terms([make_column(0, scores[-1], False, None)], MOST_DEGREE + STEPS), strata)
        aspects = turn.T[1:] @ aspects
        aspects = _orthonormal(aspects - aspects @ explained.T @ explained, strata)
    return scores


def _selected(terms: Array, aspects: Array, least: int, observations: float, level: float) -> list[int]:
    """The first terms, then one by one those that add to the prediction."""
    from scipy.special import chdtri

    products, shared, unexplained = terms @ terms.T, aspects @ terms.T, np.ones((len(aspects), 1))
    floors, chosen = 1e-8 * products.diagonal() + 1e-20, []
    for step in range(min(len(terms), least + int(observations / ROWS_PER_TERM))):
        sizes = np.where(products.diagonal() > floors, products.diagonal(), np.inf)
        gains = observations * np.sum(shared**2 / np.maximum(unexplained, 1e-9), axis=0) / sizes
        best = step if step < least else int(gains.argmax())
        if step >= least and not gains[best] > chdtri(len(aspects), level):
            break
        chosen.append(best)
        unexplained -= shared[:, [best]] ** 2 / sizes[best]
        shared -= np.outer(shared[:, best], products[best] / sizes[best])
        products -= np.outer(products[best], products[best] / sizes[best])
    return chosen


def _observations(dataset: Dataset, roles: Roles) -> float:
    """Series are fewer observations than rows, and would otherwise take terms until none of the target is left."""
    spans = memory_spans(dataset, roles.fixed)
    return len(dataset) / float(min(spans[: len(roles.target)].max(), spans[len(roles.target) :].max()))


def _aspects(column: Column) -> list[Array]:
    """What there is to predict: the level and spread of a number, or else the commonest classes."""
    if column.kind == "continuous":
        scores = row_scores(column)
        return [scores, scores**2]
    return [column.codes == level for level in np.argsort(-column.counts(), kind="stable")[:MOST_CLASSES]]


def _terms(columns: Sequence[Column], count: int) -> Array:
    """Curves and steps of each column and products of two curves, the smoothest first."""
    places, degrees = range(len(columns)), range(1, MOST_DEGREE + 1)
    singles = [[(j, shape)] for j in places for shape in range(not columns[j].n_missing, MOST_DEGREE + STEPS + 1)]
    pairs = list(islice(combinations(places, 2), count))
    products = [[(i, first), (j, second)] for first, second in product(degrees, degrees) for i, j in pairs]
    listed = sorted(singles + products, key=_roughness)[:count]
    curve = cache(lambda j, shape: np.append(_curve(columns[j], shape), shape == 0)[columns[j].codes])
    values = np.ones((len(listed), len(columns[0].codes)))
    for row, term in zip(values, listed, strict=True):
        for factor in term:
            row *= curve(*factor)
    return values


def _roughness(term: Sequence[tuple[int, int]]) -> int:
    return math.prod(1 + (shape if shape <= MOST_DEGREE else STEP_DEGREE) for _, shape in term)


def _curve(column: Column, shape: int) -> Array:
    """For each level. Shape 0 sets gaps apart; then come the value, its square, cosines of its rank, and steps."""
    counts = column.counts()
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    if not shape:
        return np.zeros(len(counts))
    if shape > MOST_DEGREE:
        return 1.0 * (ranks > (shape - MOST_DEGREE) / (STEPS + 1))
    if shape > 2:
        return np.cos(np.pi * (shape - 2) * ranks)
    is_number = column.is_ordered and np.isfinite(column.levels[[0, -1]]).all()
    values = centred(column.levels)[0] if is_number else normal_scores(counts)
    values = np.clip(values, *np.interp([TAME_SHARE, 1 - TAME_SHARE], ranks, values))
    return (values / (np.abs(values).max() or 1)) ** shape


def _centred(rows: Array, strata: Array) -> Array:
    """In place, to spare memory."""
    sizes = np.maximum(1, np.bincount(strata))
    for row in rows:
        row -= (np.bincount(strata, row) / sizes)[strata]
    return rows


def _orthonormal(rows: Array, strata: Array) -> Array:
    """A basis for how the rows vary within strata."""
    rows = _centred(rows, strata)
    variances, axes = np.linalg.eigh(rows @ rows.T)
    kept = variances > 1e-10 * variances.max(initial=1)
    basis: Array = (axes[:, kept] / np.sqrt(variances[kept])).T @ rows
    return basis
