"""Gaussian entropies of subsets, which may hold labels and gaps."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.estimators.base import Estimates, Model
from infoscape.estimators.layouts import Variable
from infoscape.estimators.moments import Mixture, Scores, corrections, masked_entropies, with_infinities
from infoscape.kernels.complete_rows import complete_counts, complete_entropies
from infoscape.kernels.schur import Moments, run_entropies
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Block

if TYPE_CHECKING:
    from infoscape.estimators.gaussian import Gaussian


class GaussianModel(Model):
    """Plain members, which are complete numbers, share one covariance. Each mix of the others needs its own."""

    def __init__(self, dataset: Dataset, roles: Roles, estimator: "Gaussian") -> None:
        self._estimator = estimator
        self._is_label = np.array([not column.is_ordered for column in dataset.columns])
        awkward = {j for j in roles.members if self._is_label[j] or dataset.columns[j].n_missing}
        super().__init__(dataset, roles._replace(members=tuple(sorted(roles.members, key=awkward.__contains__))))
        # The cap in `_capped_joint` depends on a label's role, so entropies with one cannot be shared.
        self.shares_entropies = not awkward
        self._n_plain = len(roles.members) - len(awkward)
        self._plain = [*self.roles.members[: self._n_plain], *(j for j in roles.fixed if not self._is_label[j])]
        self._shared: dict[tuple[int, ...], Mixture] = {}
        self.unshuffled: GaussianModel | None = None

    def seconds(self, block: Block, n_terms: int | None) -> float:
        width = block.order + len(self.roles.fixed)
        levels = (len(self.dataset.columns[j].levels) for j in self.roles.fixed if self._is_label[j])
        strata = min(len(self.dataset), math.prod(levels))
        if n_terms is None and self.shares_entropies:
            return (8 + width) * 1e-9 * (strata + bool(self.roles.target))
        mixes = sum(math.comb(block.n - self._n_plain, size) for size in range(1, block.order + 1))
        fresh = min(block.size, mixes) / block.size * self._seconds_of_mix(width, strata)
        if not self.needs_offsets:
            fresh = min(fresh, self._seconds_alone(width))
        return fresh + (100 * width + (n_terms or 2) * strata * (10 * width + width**3 / 5)) * 1e-9

    def _is_quicker_alone(self, order: int) -> Array:
        """By a subset's number of plain members: whether too few others share its mix to pay for one covariance."""
        width = order + len(self.roles.fixed)
        most = self._seconds_of_mix(width, 1) / self._seconds_alone(width)
        return np.array([n < order and math.comb(self._n_plain, n) < most for n in range(order + 1)])

    def _seconds_of_mix(self, width: int, strata: int) -> float:
        return 2e-4 * strata + 2e-8 * len(self.dataset) * width

    def _seconds_alone(self, width: int) -> float:
        """For a subset that gets its own covariance from `complete_entropies`, if that kernel applies."""
        applies = self.dataset.weights is None and not self._is_label[list(self.roles.columns)].any()
        return 1e-6 + len(self.dataset) * width * (4 + width / 8) * 1e-9 if applies else math.inf

    def settle(self, values: Array) -> Array:
        return with_infinities(values)

    def entropies(self, block: Block) -> Estimates:
        is_run = block.chosen is None and self.shares_entropies
        return self.entropies_by(_of_part, block) if is_run else super().entropies(block)

    def entropies_by(self, of_part: Callable[[Moments, int, Block], Array], block: Block) -> Estimates:
        """`of_part` gives one stratum's entropies, each subset joined by a number of the last columns."""

        def run(fixed: tuple[int, ...]) -> Array:
            labels = tuple(j for j in fixed if self._is_label[j])
            return self.shared_mixture(labels).entropies(lambda part: of_part(part, len(fixed) - len(labels), block))

        joint = run(self.roles.given)[None]
        if self.roles.target:
            joint = np.vstack([joint, run(self.roles.fixed)])
        if len(numeric := tuple(j for j in self.roles.target if not self._is_label[j])) < len(self.roles.target):
            np.maximum(run(numeric + self.roles.given) if numeric else joint[0], joint[1], out=joint[1])
        return Estimates(joint - self.given_entropy.item() if self.roles.given else joint)

    def forms(self, block: Block, terms: Terms) -> Estimates:
        members, masks = block.subsets(), self.roles.column_masks(terms.masks)
        columns = self.roles.columns_of(members)
        joint, rows = np.empty((len(masks), block.size)), np.empty(block.size, np.int64)
        with_offsets = not terms.is_balanced
        is_alone = self._is_quicker_alone(block.order)[(members < self._n_plain).sum(axis=1)] & (not with_offsets)
        if is_alone.any():
            joint[:, is_alone], rows[is_alone] = self._joint_alone(columns[is_alone], masks)
        # Awkward members come last, so subsets with the same ones have them in the same slots.
        others = np.flatnonzero(~is_alone)
        for group in _equal_rows(np.where(members < self._n_plain, -1, members)[others]):
            joint[:, others[group]], rows[others[group]] = self._capped_joint(
                columns[others[group]], masks, with_offsets
            )
        return Estimates(terms.sum(joint), rows if self.dataset.has_gaps(self.roles.members) else None)

    def local(self, terms: Terms) -> Array:
        columns, masks = np.array(self.roles.columns), self.roles.column_masks(terms.masks)
        is_label = self._is_label[columns]
        scores = self._scores(columns[~is_label], slice(None))
        surprises = np.array(
            [
                self._mixture(scores, columns[mask & is_label], slice(None)).surprises(np.flatnonzero(mask[~is_label]))
                for mask in masks
            ]
        )
        means = self.forms(Block.of_everything(len(self.roles.members)), terms).values
        return means + terms.sum(surprises)

    @cached_property
    def given_entropy(self) -> Array:
        return self._joint(np.array([self.roles.given]), np.ones((1, len(self.roles.given)), bool))[0]

    def _joint_alone(self, columns: Array, masks: Array) -> tuple[Array, Array]:
        used, places = np.unique(columns, return_inverse=True)
        chosen, places = self.dataset.select(used).columns, places.reshape(columns.shape)
        codes = np.array([column.codes for column in chosen], np.int32)
        rows = complete_counts(codes, places)
        biases = corrections(rows[:, None], columns.shape[1], self._estimator.bias_correction)
        joint = complete_entropies(codes, self._estimator._scales(chosen, rows), places, masks, biases)
        return np.where(rows < 2, np.nan, joint), rows

    def _capped_joint(self, columns: Array, masks: Array, with_offsets: bool = True) -> tuple[Array, int]:
        """Adding labels cannot lower an entropy, although well-separated Gaussians would have it so."""
        is_droppable = self._is_label[columns[0]]
        is_droppable[len(is_droppable) - len(self.roles.given) :] = False
        if not is_droppable.any():
            return self._joint(columns, masks, with_offsets)
        both = np.vstack([masks, masks & ~is_droppable])
        joint, rows = self._joint(columns, both, with_offsets)
        return np.maximum(joint[: len(masks)], joint[len(masks) :]), rows

    def _joint(self, columns: Array, masks: Array, with_offsets: bool = True) -> tuple[Array, int]:
        """The entropy of each mask of each row of `columns`, which all have the same labels and the same gaps."""
        example, joint = columns[0], np.full((len(masks), len(columns)), np.nan)
        is_label, rows = self._is_label[example], self.dataset.is_complete(example)
        n_rows = int(rows.sum() if self.dataset.weights is None else self.dataset.weights[rows].sum())
        if n_rows < 2:
            return joint, n_rows
        is_plain = rows.all() and set(example[is_label]) <= set(self.roles.fixed)
        if is_plain:
            places = self.plain_places[columns[:, ~is_label]]
        else:
            used, places = np.unique(columns[:, ~is_label], return_inverse=True)
            scores = self._scores(used, rows, with_offsets)
        places = np.ascontiguousarray(places).reshape(len(columns), -1)
        for group in _equal_rows(masks[:, is_label]):
            labels = tuple(example[is_label & masks[group[0]]].tolist())
            mixture = self.shared_mixture(labels) if is_plain else self._mixture(scores, labels, rows)
            numeric = np.ascontiguousarray(masks[group][:, ~is_label])
            joint[group] = mixture.entropies(partial(masked_entropies, subsets=places, masks=numeric))
        return joint, n_rows

    @cached_property
    def _plain_scores(self) -> Scores:
        if self.unshuffled is None or not self.needs_offsets:
            return self._scores(self._plain, slice(None), self.needs_offsets)
        return self._scores(self._plain, slice(None), False)._replace(offsets=self.unshuffled._plain_scores.offsets)

    @cached_property
    def plain_places(self) -> Array:
        places = np.zeros(len(self.dataset.columns), np.int64)
        places[self._plain] = np.arange(len(self._plain))
        return places

    def shared_mixture(self, labels: tuple[int, ...]) -> Mixture:
        if labels not in self._shared:
            self._shared[labels] = self._mixture(self._plain_scores, labels, slice(None))
        return self._shared[labels]

    def _mixture(self, scores: Scores, labels: Iterable[int], rows: Array | slice) -> Mixture:
        strata = Variable.of([self.dataset.columns[j] for j in labels], len(self.dataset))
        return Mixture(scores, strata.codes[rows], self._estimator.bias_correction)

    def _scores(self, positions: Iterable[int], rows: Array | slice, with_offsets: bool = True) -> Scores:
        columns = [self.dataset.columns[j] for j in positions]
        weights = None if self.dataset.weights is None else self.dataset.weights[rows]
        values = np.empty((len(columns), len(self.dataset.columns[0].codes[rows])))
        offsets, ones = np.zeros(len(columns)), np.ones(values.shape[1], np.int64)
        for place, column in enumerate(columns):
            codes = column.codes[rows]
            is_untied = weights is None and len(column.levels) == len(codes) == len(column.codes)
            counts = ones if is_untied else np.bincount(codes, weights, len(column.levels)).astype(np.int64)
            self._estimator._scaled(column, counts).take(codes, out=values[place], mode="clip")
            offsets[place] = self._estimator._offset(column, counts) if with_offsets else 0
        return Scores(values, offsets, weights)


def _of_part(moments: Moments, n_fixed: int, block: Block) -> Array:
    return run_entropies(moments, n_fixed, block.first(), block.size)


def _equal_rows(array: Array) -> list[Array]:
    """The indices of each set of equal rows."""
    if (array == array[:1]).all():
        return [np.arange(len(array))] if len(array) else []
    ordered = np.lexsort(array.T)
    return np.split(ordered, np.flatnonzero((array[ordered[1:]] != array[ordered[:-1]]).any(axis=1)) + 1)
