"""The tables of subsets, and what each holds beyond the model that lacks its top-order term."""

import copy
import math
from collections.abc import Mapping, Sequence

import numpy as np

from infoscape.data.columns import Column
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.scores import centred, normal_scores
from infoscape.estimators.layouts import Variable
from infoscape.inference.nulls import moved
from infoscape.kernels.interactions import (
    COUNT_TOLERANCE,
    SQUARES_TOLERANCE,
    additive_excess,
    deviance,
    fit_margins,
    log_linear_excess,
)
from infoscape.lattice.ranks import Array

ROWS_PER_PARAMETER = 6
MOST_FINE_CELLS = 2**20


class Tables:
    """The members, the target and the condition as the kernels take them."""

    def __init__(self, raw: Dataset, binned: Dataset, roles: Roles, is_additive: bool) -> None:
        self._raw, self._n_members = raw, len(roles.members)
        target = [roles.target] if roles.target and not is_additive else []
        self._axes = [*((j,) for j in roles.members), *target, roles.given]
        self._binned, variables = binned, [_joined(binned, axis) for axis in self._axes]
        self._codes = np.array([variable.codes for variable in variables], np.int32)
        self._levels = np.array([variable.levels for variable in variables])
        self._sloped = [j for j in roles.fixed + roles.members if is_additive and raw.columns[j].kind == "continuous"]
        """The continuous columns, the target first."""
        places = {j: place for place, j in enumerate(self._sloped)}
        self._n_fixed = len(places.keys() & roles.fixed)
        self._value_rows = np.array([*(places.get(j, -1) for j in roles.members), -1])
        self._scales = [
            np.array([_standardised(raw.columns[j], ranked) for j in self._sloped]) for ranked in (False, True)
        ]

    def moved(self, moves: Mapping[int, Array]) -> "Tables":
        tables, binned = copy.copy(self), moved(self._binned, moves)
        tables._codes, tables._levels = self._codes.copy(), self._levels.copy()
        for place, axis in enumerate(self._axes):
            if not moves.keys().isdisjoint(axis):
                tables._codes[place], tables._levels[place] = _joined(binned, axis)
        tables._scales = [values.copy() for values in self._scales]
        for place, position in enumerate(self._sloped):
            for values in tables._scales if position in moves else ():
                values[place] = values[place].take(moves[position])
        return tables

    def excess(self, subsets: Array) -> Array:
        return self._excess(self._with_fixed(subsets), self._scales)

    def refined_statistic(self, subset: Array) -> float:
        """The statistic of one subset against the simpler model on finer bins, or infinity if there are none.

        A column that follows another tells where in its bin that one lies, so a plain effect can pass for a joint one.
        """
        (axes,) = self._with_fixed(subset[None])
        rows = np.flatnonzero((self._codes[axes] >= 0).all(axis=0))
        if (fine := self._finer(axes, len(subset), len(rows))) is None:
            return math.inf
        levels, every = np.array([axis.levels for axis in fine]), np.arange(len(axes))
        keys = np.ravel_multi_index([axis.codes[rows] for axis in fine], levels)
        counts: Array = np.bincount(keys, minlength=levels.prod()).astype(float)
        if self._sloped:
            scales = [values.copy() for values in self._scales]
            for target in (values[0] for values in scales):
                means = np.bincount(keys, target[rows], len(counts)) / np.maximum(counts, 1)
                misfits = means.copy()
                fit_margins(counts, misfits, levels, every, True, SQUARES_TOLERANCE)
                target[rows] -= (means - misfits)[keys]
            return float(self._excess(axes[None], scales)[0, 0])
        fitted: Array = np.ones(len(counts))
        fit_margins(counts, fitted, levels, every, False, COUNT_TOLERANCE)
        homes = np.ravel_multi_index(np.ix_(*map(_homes, fine, self._codes[axes])), self._levels[axes]).ravel()
        counts, fitted = (np.bincount(homes, cells, self._levels[axes].prod()) for cells in (counts, fitted))
        fit_margins(counts, fitted, self._levels, axes, False, COUNT_TOLERANCE)
        return deviance(counts, fitted)

    def _with_fixed(self, subsets: Array) -> Array:
        fixed = np.arange(self._n_members, len(self._levels))
        return np.hstack([subsets, np.broadcast_to(fixed, (len(subsets), len(fixed)))])

    def _excess(self, axes: Array, scales: Sequence[Array]) -> Array:
        if not self._sloped:
            return log_linear_excess(self._codes, self._levels, axes)
        # An interaction that one of the two scales removes is an artefact of the other, or of an outlier.
        own, ranked = (
            additive_excess(self._codes, self._levels, axes, values, self._value_rows, self._n_fixed)
            for values in scales
        )
        return np.minimum(own, ranked)

    def _finer(self, axes: Array, order: int, n_rows: int) -> list[Variable] | None:
        """The axes with their bins split as finely as the rows can fit the simpler model."""
        pairs = [[(self._raw.columns[j], self._binned.columns[j]) for j in self._axes[axis]] for axis in axes]
        if all(binned.edges is None for own in pairs for _, binned in own):
            return None
        # Finer bins cost power. A number needs them more than a class does, since it can have less noise.
        steps = math.sqrt(n_rows) / (1 if self._sloped else 2)
        while steps > 4:
            fine = [Variable.of([_split(*pair, steps) for pair in own], len(self._raw)) for own in pairs]
            cells = math.prod(axis.levels for axis in fine)
            if (
                cells <= MOST_FINE_CELLS
                and sum(cells / axis.levels for axis in fine[:order]) * ROWS_PER_PARAMETER <= n_rows
            ):
                return fine
            steps *= 0.8
        return None


def _split(raw: Column, binned: Column, steps: float) -> Variable:
    """Bins cut further at equal steps of the normal scores, since most of what a bin hides lies in the tails."""
    if binned.edges is None:
        return Variable(binned.codes, len(binned.levels))
    scores = normal_scores(raw.counts())
    cuts = np.append((scores - scores[0]) / np.ptp(scores) * steps * 0.999, 0).astype(np.int64)[raw.codes]
    both = Variable.of([Variable(binned.codes, len(binned.levels)), Variable(cuts, math.ceil(steps))], len(cuts))
    return both._replace(codes=np.where(binned.codes < 0, -1, both.codes))


def _homes(fine: Variable, coarse: Array) -> Array:
    """The coarse level of each fine one."""
    homes, is_present = np.zeros(fine.levels, np.int64), coarse >= 0
    homes[fine.codes[is_present]] = coarse[is_present]
    return homes


def _joined(binned: Dataset, positions: tuple[int, ...]) -> Variable:
    return Variable.of([binned.columns[j] for j in positions], len(binned))


def _standardised(column: Column, ranked: bool) -> Array:
    is_finite = np.isfinite(column.levels[[0, -1]]).all()
    levels = centred(column.levels)[0] if is_finite and not ranked else normal_scores(column.counts())
    values = np.append(levels, 0)[column.codes]
    return values / (values.std() or 1)
