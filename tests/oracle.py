"""Slow, literal twins of the package's routines. Nothing here imports it."""

import math
from collections import Counter
from itertools import combinations

import numpy as np
from scipy.integrate import quad
from scipy.special import digamma, ndtri
from scipy.stats import rankdata


def counted_entropy(table, columns, correction=None):
    counts = Counter(tuple(row[j] for j in columns) for row in table.tolist())
    total = len(table)
    return (_cell_term(total, correction) - sum(_cell_term(c, correction) for c in counts.values())) / total


def _cell_term(count, correction):
    if correction in (None, "miller_madow"):
        return (count * math.log(count) - 0.5 * bool(correction)) / math.log(2)
    limit = {"grassberger": 1.0, "schurmann": 0.8}[correction]
    integral = quad(lambda t: t ** (count - 1) / (1 + t), 0, limit, epsabs=1e-13)[0]
    return count * (digamma(count) + (-1) ** count * integral) / math.log(2)


def share_alone(table, columns):
    counts = Counter(tuple(row[j] for j in columns) for row in table.tolist())
    return sum(count == 1 for count in counts.values()) / len(table)


def gaussian_entropy(table, columns, corrected=False):
    if not columns:
        return 0.0
    rows, size = len(table), len(columns)
    log_determinant = np.linalg.slogdet(np.atleast_2d(np.cov(table[:, list(columns)].T)))[1]
    if corrected:
        log_determinant -= sum(digamma((rows - i) / 2) + math.log(2 / (rows - 1)) for i in range(1, size + 1))
    return (size * math.log(2 * math.pi * math.e) + log_determinant) / (2 * math.log(2))


def normal_scores(table):
    return ndtri(rankdata(table, axis=0) / (len(table) + 1))


def distances(points, strata):
    """In the maximum norm. Rows of different strata are infinitely far apart."""
    apart = np.abs(points[:, None].astype(float) - points[None]).max(axis=2, initial=0)
    return np.where(strata[:, None] == strata[None], apart, np.inf)


def radii(apart, k):
    reach = np.clip(np.isfinite(apart).sum(axis=1) - 1, 1, k)
    return np.sort(apart, axis=1)[np.arange(len(apart)), reach]


def rows_inside(apart, radius):
    """Closer than the radius, or tied. Each row counts itself."""
    return ((apart < radius[:, None]) | (apart == 0)).sum(axis=1)


def neighbour_entropy(points, labels, space, k):
    """An entropy function, good for balanced forms, whose radius is shared over `space`.

    `labels` are the columns of `points` that are classes.
    """

    def apart(columns):
        classes = np.unique(points[:, [j for j in columns if j in labels]], axis=0, return_inverse=True)[1]
        return distances(points[:, [j for j in columns if j not in labels]], classes)

    radius = radii(apart(space), k)
    return lambda columns: -digamma(rows_inside(apart(columns), radius)).mean() / math.log(2)


def measure(name, entropy, subset, target=(), given=()):
    """A measure from its textbook definition. `entropy` takes a tuple of columns."""

    def h(*variables):
        return entropy((*(column for variable in variables for column in variable), *given)) - entropy(given)

    def mutual(left, right):
        return h(*left) + h(*right) - h(*left, *right)

    def faces(variables):
        return [variables[:j] + variables[j + 1 :] for j in range(len(variables))]

    def common(variables):
        sizes = range(1, len(variables) + 1)
        return sum((-1) ** (size + 1) * h(*part) for size in sizes for part in combinations(variables, size))

    def total(variables):
        return sum(h(variable) for variable in variables) - h(*variables)

    def dual(variables):
        return h(*variables) - sum(h(*variables) - h(*face) for face in faces(variables))

    members, y = [(column,) for column in subset], [tuple(target)]
    joined = members + y if target else members
    left, right = (members, y) if target else (members[:1], members[-1:])
    return {
        "entropy": lambda: h(*joined),
        "energy": lambda: sum(h(variable) for variable in joined),
        "co_information": lambda: common(joined),
        "total_correlation": lambda: total(joined),
        "dual_total_correlation": lambda: dual(joined),
        "o_information": lambda: total(joined) - dual(joined),
        "s_information": lambda: total(joined) + dual(joined),
        "information_volume": lambda: h(*joined) - common(joined),
        "mutual_information": lambda: mutual(left, right),
        "information_correlation": lambda: math.sqrt(max(0, 1 - 4 ** -round(mutual(left, right), 13))),
        "information_quality_ratio": lambda: mutual(left, right) / h(*joined) if h(*joined) > 1e-12 else 0,
        "synergy": lambda: mutual(members, y) - max(mutual(face, y) for face in faces(members)),
        "redundancy": lambda: min(mutual([member], y) for member in members),
        "redundancy_synergy_index": lambda: mutual(members, y) - sum(mutual([member], y) for member in members),
        "o_information_gradient": lambda: total(joined) - dual(joined) - total(members) + dual(members),
    }[name]()
