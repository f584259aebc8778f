"""Whether a set shows more than its own subsets and main effects explain."""

import math
from functools import cached_property

import numpy as np

from infoscape.data.binning import bin_dataset
from infoscape.data.columns import Column
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import with_missing_as_level
from infoscape.data.scores import centred, normal_scores
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Stage
from infoscape.estimators.base import Estimates
from infoscape.estimators.binned import automatic_bins
from infoscape.estimators.layouts import Variable
from infoscape.inference.evidence import chi_squared_score
from infoscape.inference.nulls import Null, moved
from infoscape.inference.replicates import repeated
from infoscape.kernels.interactions import additive_excess, log_linear_excess
from infoscape.lattice.ranks import Array, Block

CALIBRATIONS = 100
MOST_BINS = 5
"""Degrees of freedom multiply with the bins, so fewer find more."""


def has_top_term(dataset: Dataset, roles: Roles, order: int) -> bool:
    """Two variables have only their dependence, and a covariance matrix has only pairs."""
    return order + bool(roles.target) > 2 and not dataset.is_summary


class Irreducibility:
    """The test of a table's top-order term, for subsets of one order. It works on bins, whatever the estimator."""

    def __init__(self, dataset: Dataset, roles: Roles, order: int, gaps_are_levels: bool) -> None:
        """`dataset` is unweighted and not yet binned."""
        self._raw, self._roles, self._order = dataset, roles, order
        target = dataset.select(roles.target).columns
        self._is_additive = len(target) == 1 and target[0].kind == "continuous" and not target[0].n_missing
        axes = roles._replace(target=()) if self._is_additive else roles
        bins = [
            min(n_bins, MOST_BINS) if column.kind == "continuous" else max(n_bins, 3)
            for n_bins, column in zip(automatic_bins(dataset, axes, order), dataset.columns, strict=True)
        ]
        binned = bin_dataset(dataset, bins, "quantile")
        self._binned = with_missing_as_level(binned) if gaps_are_levels else binned

    def stage(self, whole: Block, runner: Runner) -> Stage:
        """Scores that rank subsets by their evidence of a top-order term."""
        tables = _Tables(self._raw, self._binned, self._roles, self._is_additive)

        def evaluate(block: Block) -> Estimates:
            statistic, freedom, rows = tables.excess(block.subsets())
            scores = chi_squared_score(statistic, np.maximum(freedom, 1))
            return Estimates(np.where(freedom > 0, scores, np.nan), np.nan_to_num(rows).astype(np.int64))

        return Stage(whole, evaluate, self.seconds, whole.order, runner)

    @property
    def seconds(self) -> float:
        return 1e-5 + 2e-9 * len(self._raw) * (self._order + 2) * (1 + 3 * self._is_additive)

    def test(self, subsets: Array, null: Null, seed: int, runner: Runner) -> tuple[Array, Array]:
        """For subsets of members: the top-order term in bits, less its chance level, and its p-value.

        The chi-squared law is matched to null copies of the data, which allows for sparse cells and for time.
        """
        used, subsets = np.unique(subsets, return_inverse=True)
        roles = self._roles._replace(members=tuple(np.array(self._roles.members)[used].tolist()))
        statistic, nominal, rows = _Tables(self._raw, self._binned, roles, self._is_additive).excess(subsets)

        def on_copy(rng: np.random.Generator, _: Runner) -> Array:
            moves = null.moves(rng, among=set(roles.columns))
            return _Tables(moved(self._raw, moves), moved(self._binned, moves), roles, self._is_additive).excess(
                subsets
            )[0]

        draws = np.array(list(repeated(on_copy, CALIBRATIONS, seed, len(subsets) * self.seconds, runner)))
        with np.errstate(invalid="ignore", divide="ignore"):
            chance, p_values = (_serial_law if null.is_serial else _exchangeable_law)(statistic, nominal, draws)
            return (statistic - chance) / (2 * math.log(2) * rows), np.where(nominal == 0, 1, p_values)


def _exchangeable_law(statistic: Array, nominal: Array, draws: Array) -> tuple[Array, Array]:
    """The chance level and the p-value, by chi-squared with its mean matched where the draws disagree with it."""
    from scipy.special import chdtrc

    mean = draws.mean(axis=0)
    mean = np.where(np.abs(mean - nominal) < 2 * np.sqrt(2 * nominal / len(draws)), nominal, mean)
    scale = np.maximum(1, mean / nominal)
    return mean, chdtrc(np.maximum(1, mean / scale), statistic / scale)


def _serial_law(statistic: Array, nominal: Array, draws: Array) -> tuple[Array, Array]:
    """The same for series, from quantiles of the cube root, since a few small shifts keep a real effect."""
    from scipy.special import ndtri, stdtr

    middle, upper = np.quantile(np.cbrt(draws), [0.5, 0.9], axis=0)
    spread = np.maximum((upper - middle) / ndtri(0.9), middle * np.sqrt(2 / (9 * nominal)))
    return middle**3, stdtr(len(draws) / 3, (middle - np.cbrt(statistic)) / spread)


class _Tables:
    def __init__(self, raw: Dataset, binned: Dataset, roles: Roles, is_additive: bool) -> None:
        self._raw, self._roles, self._is_additive = raw, roles, is_additive
        groups = [
            *((j,) for j in roles.members),
            *([roles.target] if roles.target and not is_additive else []),
            roles.given,
        ]
        variables = [Variable.of(binned.select(group).columns, len(binned)) for group in groups]
        self._codes = np.array([variable.codes for variable in variables], np.int32)
        self._levels = np.array([variable.levels for variable in variables])

    def excess(self, subsets: Array) -> Array:
        fixed = np.arange(len(self._roles.members), len(self._levels))
        axes = np.hstack([subsets, np.broadcast_to(fixed, (len(subsets), len(fixed)))])
        if not self._is_additive:
            return log_linear_excess(self._codes, self._levels, axes)
        # An interaction that one of the two scales removes is an artefact of the other, or of an outlier.
        own, ranked = (additive_excess(self._codes, self._levels, axes, *scale) for scale in self._scales)
        return np.minimum(own, ranked)

    @cached_property
    def _scales(self) -> list[tuple[Array, Array, Array]]:
        """The continuous columns in their own units, and as normal scores."""
        columns = self._raw.columns
        members = [j for j in self._roles.members if columns[j].kind == "continuous"]
        fixed = [j for j in self._roles.fixed if columns[j].kind == "continuous"]
        value_rows = np.full(len(self._levels), -1)
        value_rows[np.flatnonzero(np.isin(self._roles.members, members))] = len(fixed) + np.arange(len(members))
        return [
            (np.array([_standardised(columns[j], ranked) for j in fixed + members]), value_rows, np.arange(len(fixed)))
            for ranked in (False, True)
        ]


def _standardised(column: Column, ranked: bool) -> Array:
    is_finite = np.isfinite(column.levels[[0, -1]]).all()
    levels = centred(column.levels)[0] if is_finite and not ranked else normal_scores(column.counts())
    values = np.append(levels, 0)[column.codes]
    return values / (values.std() or 1)
