"""Whether a set shows more than its own subsets and main effects explain."""

import math
from dataclasses import replace

import numpy as np

from infoscape.data.binning import bin_dataset
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import with_missing_as_level
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Stage
from infoscape.estimators.base import Estimates
from infoscape.estimators.binned import automatic_bins
from infoscape.inference.contingency import Tables
from infoscape.inference.evidence import chi_squared_score
from infoscape.inference.nulls import Null
from infoscape.inference.replicates import repeated
from infoscape.lattice.ranks import Array, Block

CALIBRATIONS = 100
PROMISING = 0.2
"""A table with a lower p-value is tested again on finer bins, which can only raise it."""
WELL_FILLED_ROWS = 20
MOST_BINS = 5
"""Degrees of freedom multiply with the bins, so fewer find more."""
MOST_CLASSES = 10
"""A target with more numbers than this is taken for a score or a count."""


def has_top_term(dataset: Dataset, roles: Roles, order: int) -> bool:
    """Two variables have only their dependence, and a covariance matrix has only pairs."""
    return order + bool(roles.target) > 2 and not dataset.is_summary


class Irreducibility:
    """The test of a table's top-order term, for subsets of one order. It works on bins, whatever the estimator."""

    def __init__(self, dataset: Dataset, roles: Roles, order: int, gaps_are_levels: bool) -> None:
        """`dataset` is unweighted and not yet binned."""
        dataset = _with_score_as_number(dataset, roles.target)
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
        tables = Tables(self._raw, self._binned, self._roles, self._is_additive)

        def evaluate(block: Block) -> Estimates:
            statistic, freedom, rows, _ = tables.excess(block.subsets())
            scores = chi_squared_score(statistic, np.maximum(freedom, 1))
            return Estimates(np.where(freedom > 0, scores, np.nan), np.nan_to_num(rows).astype(np.int64))

        return Stage(whole, evaluate, self.seconds, whole.order, runner)

    @property
    def seconds(self) -> float:
        return 1e-5 + 2e-9 * len(self._raw) * (self._order + 2) * (1 + 3 * self._is_additive)

    def test(self, subsets: Array, null: Null, seed: int, runner: Runner) -> tuple[Array, Array]:
        """For subsets of members: the top-order term in bits, less its chance level, and its p-value.

        The chi-squared law is matched to null copies of the data, which allows for sparse cells and for time.
        Well-filled tables of exchangeable rows follow it as it is.
        """
        used, subsets = np.unique(subsets, return_inverse=True)
        roles = self._roles._replace(members=tuple(np.array(self._roles.members)[used].tolist()))
        tables = Tables(self._raw, self._binned, roles, self._is_additive)
        statistic, nominal, rows, emptiest = tables.excess(subsets)
        is_blurred = any(self._raw.columns[j].kind == "continuous" for j in roles.given)
        is_plain = not (self._is_additive or null.has_memory or is_blurred)
        doubtful = np.flatnonzero(~(is_plain & (emptiest >= WELL_FILLED_ROWS)))

        def on_copy(rng: np.random.Generator, _: Runner) -> Array:
            return tables.moved(null.moves(rng, among=set(roles.columns))).excess(subsets[doubtful])[0]

        draws = np.tile(nominal, (CALIBRATIONS, 1))
        if len(doubtful):
            draws[:, doubtful] = list(repeated(on_copy, CALIBRATIONS, seed, len(doubtful) * self.seconds, runner))
        law = _serial_law if null.is_serial else _exchangeable_law

        def look_again(block: Block) -> None:
            for index in promising[block.span]:
                statistic[index] = min(statistic[index], tables.refined_statistic(subsets[index]))

        with np.errstate(invalid="ignore", divide="ignore"):
            promising = np.flatnonzero(law(statistic, nominal, draws)[1] < PROMISING)
            runner.run(look_again, Block.whole(len(promising), 1), 100 * self.seconds)
            chance, p_values = law(statistic, nominal, draws)
            return (statistic - chance) / (2 * math.log(2) * rows), np.where(nominal == 0, 1, p_values)


def _with_score_as_number(dataset: Dataset, target: tuple[int, ...]) -> Dataset:
    """The odds of each value of a sum are no product of its parts' effects, but its mean is their sum."""
    column = dataset.columns[target[0]] if len(target) == 1 else None
    if column is None or column.kind != "discrete" or len(column.levels) <= MOST_CLASSES:
        return dataset
    return dataset.with_columns(replace(own, kind="continuous") if own is column else own for own in dataset.columns)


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
