"""The estimator that measures dependence by removing it: rotation-based iterative Gaussianization."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.scores import normal_scores
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import MOST_ALONE, Estimates, Estimator, Model
from infoscape.estimators.flows import CUT_SHORT, Flow, Recipe, fewest_rows, fit_flow
from infoscape.estimators.knn import distinct_observations
from infoscape.estimators.layouts import Variable
from infoscape.estimators.moments import with_infinities
from infoscape.estimators.radii import ColumnForm, Columns, Local, RankedRows, column_forms, merged
from infoscape.estimators.samples import Arrangement, is_determined, rounded, standardised, untied
from infoscape.estimators.steps import marginal_divergence
from infoscape.kernels.schur import SINGULAR_BITS
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Block

ROWS_PER_DIMENSION = 25
MOST_RARE = 0.02
"""The share of rows in classes too small, past which discrete numbers are treated as rounded measurements."""
SINGULAR_NATS = SINGULAR_BITS * math.log(2)
"""What a column adds to a total correlation if others determine it. It cancels, or else `settle` makes it infinite."""


@dataclass(frozen=True)
class RBIG(Recipe, Estimator):
    """Turn the columns into independent normals, and add up the dependence that each layer removes.

    It reaches tens of columns, where neighbours and bins fail, but falls short on sharply curved dependence.

    Parameters
    ----------
    rotation
        "ica" alternates principal and independent components. "pca" and "random" use only those rotations.
    radial
        Only whiten and map the radius, which is right for elliptical data alone.
    max_layers
        The most layers. Fitting stops sooner, once ten layers gain no more than on shuffled columns.
    random_state
        Seeds the rotations, the shuffle and the spreading of ties.
    """

    def prepare(self, dataset: Dataset, roles: Roles, order: int) -> tuple[Estimator, Dataset]:
        return self, distinct_observations(dataset, roles)

    def model(self, dataset: Dataset, roles: Roles) -> Model:
        return FlowModel(dataset, roles, self)

    def supports(self, dataset: Dataset, roles: Roles, order: int) -> bool:
        return dataset.n_rows >= ROWS_PER_DIMENSION * (order + len(roles.fixed))


class FlowModel(Model):
    def __init__(self, dataset: Dataset, roles: Roles, recipe: Recipe) -> None:
        super().__init__(dataset, roles)
        self._recipe = recipe

    def seconds(self, block: Block, n_terms: int | None) -> float:
        cells = len(self.dataset) * (block.order + len(self.roles.fixed))
        return max(1, (n_terms or 0) - block.order) * (8e-3 + 1.5e-6 * cells)

    def settle(self, values: Array) -> Array:
        return with_infinities(values)

    def forms(self, block: Block, terms: Terms) -> Estimates:
        masks = self.roles.column_masks(terms.masks).tolist()
        values, n_rows = np.full((len(terms.weights), block.size), np.nan), np.empty(block.size, np.int64)
        for index, columns in enumerate(self.roles.columns_of(block.subsets()).tolist()):
            complete = self.dataset.select(columns).take(self.dataset.is_complete(columns))
            n_rows[index] = len(complete)
            if len(complete) < fewest_rows(len(columns)):
                continue
            rows = RankedRows(complete, 1, self.share)
            for place, form in enumerate(column_forms(range(len(columns)), masks, terms.weights)):
                values[place, index] = rows.local(form, self._balanced).nats.mean() / math.log(2)
        return Estimates(values, n_rows if self.dataset.has_gaps(self.roles.members) else None)

    def local(self, terms: Terms) -> Array:
        raise InfoscapeError(
            "RBIG gives no local values. Use KNN, or Gaussianizer.score_samples for each row's density."
        )

    def _balanced(self, rows: RankedRows, form: ColumnForm) -> Local:
        """Each entropy is the sum of its columns' own, which cancel, less a total correlation."""
        space = frozenset().union(*form)
        labels = _labels(rows.dataset, space)
        # Only a tied column that stands in for its copy is left over.
        surplus = merged(((j,), weight) for columns, weight in form.items() for j in columns)
        parts, sign = [columns for columns in form if columns != space], -form.get(space, 0)
        if not labels and not surplus and all(form[part] == sign for part in parts):
            nats = sign * self._among([rows.dataset.select(sorted(part)).columns for part in parts])
        else:
            nats = sum(weight * _counted(rows.dataset, column) for column, weight in surplus.items())
            nats -= sum(weight * self._total(rows.dataset, columns, labels) for columns, weight in form.items())
        return Local(np.full(len(rows.dataset), nats, float))

    def _total(self, dataset: Dataset, columns: Columns, labels: Columns) -> float:
        """A total correlation: that of the labels, plus that of the numbers with their class."""
        labels, numbers = columns & labels, dataset.select(sorted(columns - labels)).columns
        if not labels:
            return self._among([[column] for column in numbers])
        nats = sum(_counted(dataset, frozenset([j])) for j in labels) - _counted(dataset, labels)
        return nats + self._with_classes(numbers, _classes(dataset, labels)) if numbers else nats

    def _with_classes(self, numbers: Sequence[Column], classes: Array) -> float:
        """Within each class: how each column differs from all rows, and how the columns depend on each other."""
        if _share_below(classes, fewest_rows(len(numbers))) > MOST_ALONE:
            return math.nan
        nats = 0.0
        for label in np.flatnonzero(np.bincount(classes) >= fewest_rows(len(numbers))):
            inside = classes == label
            varying = [[part] for column in numbers if len((part := column.take(inside)).levels) > 1]
            nats += inside.mean() * (sum(_shift(column, inside) for column in numbers) + self._among(varying))
        return nats

    def _among(self, groups: Sequence[Sequence[Column]]) -> float:
        """The total correlation among groups of numeric columns; for two, their mutual information."""
        if len(groups) < 2:
            return 0.0
        rng = np.random.default_rng(self._recipe.random_state)
        blocks, n_shared = _blocks(groups, rng)
        blocks = [block if len(block) == 1 else self._fitted(block, rng).output for block in blocks]
        nats = self._fitted(np.vstack(blocks), rng, [len(block) for block in blocks]).gain
        if max(map(len, blocks)) > 1:
            # Rotations barely see a scale that the groups share. Their amplitudes do, and give a lower bound.
            amplitudes = np.array([np.sqrt(np.mean(block**2, axis=0)) for block in blocks])
            nats = max(nats, self._fitted(amplitudes, rng).gain)
        return nats + SINGULAR_NATS * n_shared

    def _fitted(self, values: Array, rng: np.random.Generator, sizes: Sequence[int] | None = None) -> Flow:
        flow = fit_flow(values, self._recipe, rng, sizes)
        if flow.is_cut_short:
            self.remarks = (CUT_SHORT,)
        return flow


def _blocks(groups: Sequence[Sequence[Column]], rng: np.random.Generator) -> tuple[list[Array], int]:
    """Each group's values without the columns that others determine, and how many of those another group does."""
    columns = [column for group in groups for column in group]
    arrangement = Arrangement.of(columns)
    values = arrangement.apply(np.array([standardised(column) for column in columns]))
    owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])[arrangement.columns]
    is_dense = np.array([columns[j].is_mostly_untied for j in arrangement.columns])
    is_kept = np.ones(len(values), bool)
    for owner in range(len(groups)):
        is_own = is_dense & (owners == owner)
        is_kept[is_own] = ~is_determined(values[is_own])
    is_shared = is_determined(values[is_kept & is_dense])
    is_kept[is_kept & is_dense] = ~is_shared
    values, owners = untied(rounded(values[is_kept]), rng), owners[is_kept]
    return [values[owners == owner] for owner in dict.fromkeys(owners.tolist())], int(is_shared.sum())


def _shift(column: Column, inside: Array) -> float:
    """The divergence of a column in some rows from the same column in all."""
    counts = column.counts().astype(np.int64)
    within = np.bincount(column.codes[inside], minlength=len(counts))
    codes = np.repeat(np.arange(len(counts)), within)
    # A class's rows are spread evenly over the ranks that their tie takes up.
    places = (np.arange(len(codes)) - (np.cumsum(within) - within)[codes] + 0.5) / within[codes]
    ranks = (np.cumsum(counts) - counts)[codes] + places * counts[codes] - 0.5
    scores = np.interp(ranks, np.arange(len(inside)), normal_scores(np.ones(len(inside))))
    by_chance = 1 / len(scores) - 1 / len(inside)  # from a mean and a variance
    return marginal_divergence(scores[None]) - by_chance


def _labels(dataset: Dataset, space: Columns) -> Columns:
    """The columns that form classes. Discrete numbers are among them, unless that leaves classes too small."""
    counted = frozenset(j for j in space if dataset.columns[j].kind != "continuous")
    least = fewest_rows(len(space - counted)) if space - counted else 2
    if _share_below(_classes(dataset, counted), least) <= MOST_RARE:
        return counted
    return frozenset(j for j in space if not dataset.columns[j].is_ordered)


def _classes(dataset: Dataset, labels: Columns) -> Array:
    return Variable.of(dataset.select(sorted(labels)).columns, len(dataset)).codes


def _share_below(classes: Array, least: int) -> float:
    sizes = np.bincount(classes)
    return sizes[sizes < least].sum() / len(classes)


def _counted(dataset: Dataset, labels: Columns) -> float:
    """An entropy from counts, with Miller and Madow's correction."""
    shares = np.unique(_classes(dataset, labels), return_counts=True)[1] / len(dataset)
    return float(-shares @ np.log(shares) + (len(shares) - 1) / (2 * len(dataset)))
