"""Lower bounds that rescue nearest-neighbour estimates in many dimensions, where those fall short.

No function of two groups of columns shares more information than the groups do, so an estimate on a few
well-chosen functions is a bound, and needs far fewer rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from infoscape.data.columns import Array, Column, make_column
from infoscape.estimators.moments import Mixture, Scores
from infoscape.estimators.radii import ColumnForm, Columns, RankedRows, merged
from infoscape.kernels.neighbours import UNIT
from infoscape.kernels.schur import SINGULAR_BITS, listed_entropies

NOISE_NATS = 2.5
"""Over the root of the rows, this is about four standard errors of an estimate on independent columns."""
CANONICAL_LEVEL = 1e-3
MOST_INDICATORS = 50
ROWS_PER_DIMENSION = 3


def raised(rows: RankedRows, form: ColumnForm, direct: Array) -> tuple[Array, str | None]:
    """The local values of the best bound that beats the direct estimate, and its name; else the direct ones."""
    space = frozenset().union(*form)
    parts, sign = [columns for columns in form if columns != space], -form.get(space, 0)
    is_partition = sum(map(len, parts)) == len(space) and all(form[part] == sign for part in parts)
    if abs(sign) != 1 or not is_partition or len(space) < 3:
        return direct, None
    candidates: Iterator[tuple[str, Array]] = iter(())
    if len(parts) == 2:
        candidates = _mutual_information_bounds(rows, *sorted(parts, key=sorted))
    elif len(parts) == len(space):
        candidates = _copula_bound(rows, space, sign * direct)
    best, name, bar = direct, None, max(sign * direct.mean(), NOISE_NATS / np.sqrt(len(direct)))
    for candidate, local in candidates:
        if local.mean() > bar:
            best, name, bar = sign * local, candidate, local.mean()
    return best, name


def _copula_bound(rows: RankedRows, space: Columns, direct: Array) -> Iterator[tuple[str, Array]]:
    """With normal margins and a given covariance, the Gaussian has the least total correlation."""
    n_rows, size = len(direct), len(space)
    if all(c.kind == "continuous" and c.is_mostly_untied for c in rows.dataset.select(space).columns):
        scores = Scores(np.array([rows.scores(j) for j in sorted(space)]) / UNIT, np.zeros(size), None)
        masks = np.vstack([np.eye(size, dtype=bool), np.ones(size, bool)])
        of_part = partial(listed_entropies, subsets=np.arange(size)[None], masks=masks)
        *singles, joint = Mixture(scores, np.zeros(n_rows, np.int8), corrected=True).entropies(of_part)[:, 0]
        if joint > -SINGULAR_BITS / 2:
            yield "the Gaussian copula", direct - direct.mean() + (sum(singles) - joint) * np.log(2)


def _mutual_information_bounds(rows: RankedRows, left: Columns, right: Columns) -> Iterator[tuple[str, Array]]:
    numeric = [[j for j in sorted(side) if rows.dataset.columns[j].is_ordered] for side in (left, right)]
    if max(map(len, numeric)) < 2:
        return
    if all(numeric):
        amplitudes = [np.square([rows.scores(j) >> 8 for j in side], dtype=np.int64).sum(axis=0) for side in numeric]
        yield "the amplitudes of the two sides", _total_correlation(rows, [[_column(a)] for a in amplitudes])
    bases = [_orthonormal_basis(rows, side) for side in (left, right)]
    variates = _canonical_variates(*bases)
    if not variates:
        return
    sides = [
        [_column(pair[place]) for pair in variates] if side else list(rows.dataset.select(sorted(columns)).columns)
        for place, (side, columns) in enumerate(zip(numeric, (left, right), strict=True))
    ]
    n_pairs = len(variates)
    overfit = n_pairs * (sum(map(len, bases)) - n_pairs - 1) / (2 * len(rows.dataset))
    yield "canonical projections", _total_correlation(rows, sides) - overfit
    if n_pairs > 1 and all(numeric):
        # I(U;V) is at least the sum of I(u;v) over the pairs, less the total correlation within a side.
        within = max((_total_correlation(rows, [[column] for column in side]) for side in sides), key=np.mean)
        paired = sum(_total_correlation(rows, [[u], [v]]) for u, v in zip(*sides, strict=True))
        yield "pairs of canonical projections", paired - within * (within.mean() > 0) - overfit


def _column(values: Array) -> Column:
    return make_column(None, values, categorical=False, weights=None).as_numbers()


def _total_correlation(rows: RankedRows, groups: Sequence[Sequence[Column]]) -> Array:
    """Among groups of columns; for two, their mutual information."""
    dataset = replace(rows.dataset, columns=tuple(column for group in groups for column in group))
    bounds = np.cumsum([0, *map(len, groups)]).tolist()
    form = merged([*((part, 1) for part in map(range, bounds, bounds[1:])), (range(bounds[-1]), -1)])
    return RankedRows(dataset, rows.k, rows.share).shared_radius(form).nats


def _orthonormal_basis(rows: RankedRows, side: Columns) -> Array:
    """Rows that span the side's centred scores and class indicators."""
    features = [np.zeros(len(rows.dataset))]
    for position in sorted(side):
        column = rows.dataset.columns[position]
        if column.is_ordered:
            features.append(rows.scores(position) / UNIT)
        elif len(column.levels) <= MOST_INDICATORS:
            features += [column.codes == level for level in range(len(column.levels))]
    deviations = np.array(features) - np.mean(features, axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(deviations @ deviations.T)
    kept = variances > 1e-9 * variances[-1]
    return (axes[:, kept] / np.sqrt(variances[kept])).T @ deviations


def _canonical_variates(left: Array, right: Array) -> list[tuple[Array, Array]]:
    """The pairs whose correlation passes Bartlett's test."""
    from scipy.special import chdtrc

    (p, n_rows), q = left.shape, len(right)
    if not p or not q or n_rows < ROWS_PER_DIMENSION * (p + q):
        return []
    to_left, correlations, to_right = np.linalg.svd(left @ right.T, full_matrices=False)
    remaining = np.cumsum(-np.log(np.maximum(1 - correlations**2, np.finfo(float).eps))[::-1])[::-1]
    found = np.arange(len(correlations))
    p_values = chdtrc((p - found) * (q - found), (n_rows - (p + q + 3) / 2) * remaining)
    n_pairs = int(np.cumprod(p_values < CANONICAL_LEVEL).sum())
    # Rounding keeps equal rows tied, whatever their position did to the round-off.
    variates = (
        np.rint(side * np.sqrt(n_rows) * 2**20) for side in (to_left.T[:n_pairs] @ left, to_right[:n_pairs] @ right)
    )
    return list(zip(*variates, strict=True))
