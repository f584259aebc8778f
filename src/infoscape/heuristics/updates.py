"""A measure on each base joined by each member: by updates where the estimator allows them, and otherwise afresh."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from infoscape.engine.evaluation import direct_evaluator
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep
from infoscape.engine.tables import EntropyTables
from infoscape.estimators.base import Estimates, Model
from infoscape.estimators.counting import CountModel
from infoscape.estimators.gaussian_model import GaussianModel
from infoscape.estimators.layouts import stacked_codes
from infoscape.heuristics.pools import joined, outside
from infoscape.heuristics.searchers import Searcher
from infoscape.kernels.extensions import counted_extensions, gaussian_extensions
from infoscape.lattice.forms import Form, Formula
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Array, Block

MOST_TABLE_CELLS = 2**26
BASE_SECONDS = 4e-6
"""What a searcher spends on each base besides its scores."""


def extensions_of(model: Model, measure: Measure) -> "Extensions":
    """From here on the model may serve only this measure."""
    if isinstance(model, GaussianModel):
        terms = measure.formula(measure.least_order, bool(model.roles.target)).terms
        model.needs_offsets = not terms.is_balanced
        return (_GaussianExtensions if model.shares_entropies else Extensions)(model, measure)
    most_levels = max(len(model.dataset.columns[j].levels) for j in model.roles.members)
    if isinstance(model, CountModel) and len(model.dataset) * most_levels <= MOST_TABLE_CELLS:
        return _CountedExtensions(model, measure)
    return Extensions(model, measure)


class Extensions:
    def __init__(self, model: Model, measure: Measure) -> None:
        self.model, self.measure, self.n = model, measure, len(model.roles.members)
        self._timings: dict[int, float] = {}

    def __call__(self, bases: Array, runner: Runner) -> Estimates:
        """Arrays with a row for each base and a column for each member. Those of a base's own members mean nothing."""
        formula = self._formula(bases.shape[1] + 1)

        def compute(block: Block) -> Estimates:
            return self._estimates(bases[block.span], formula)

        whole, width = Block.whole(len(bases), 1), self.n * formula.n_terms // 8
        parts = list(runner.map(compute, whole, self.seconds(formula.order), width))
        if len(parts) == 1:
            return parts[0]
        return Estimates._make(None if each[0] is None else np.concatenate(each) for each in zip(*parts, strict=True))

    def ordered_as(self, members: Sequence[int], bases: Array, runner: Runner) -> Estimates:
        """The same where the bases and the results index `members`, which the model may hold in another order."""
        slots = np.argsort(self.model.roles.members)[np.argsort(np.argsort(members))]
        return Estimates._make(a if a is None else a[:, slots] for a in self(np.sort(slots[bases], axis=1), runner))

    @cached_property
    def least_order(self) -> int:
        """The first order at which the measure is not 0 by definition."""
        order = self.measure.least_order
        while not (formula := self._formula(order)).linear and not formula.maximum:
            order += 1
        return order

    def seconds(self, order: int) -> float:
        """Roughly what one base takes."""
        if order not in self._timings:
            self._timings[order] = self._seconds(order)
        return self._timings[order]

    def work(self, searcher: Searcher, orders: Sequence[int]) -> tuple[int, float]:
        """Roughly the scores and the seconds of one search."""
        bases = searcher.n_bases(self.n, orders, self.least_order) if orders else {}
        return self.n * sum(bases.values()), sum(count * self.seconds(order) for order, count in bases.items())

    def _seconds(self, order: int) -> float:
        neighbours = joined(np.tile(np.arange(order - 1), (self.n - order + 1, 1)), np.arange(order - 1, self.n))
        return Sweep(self.model, self.measure, [Block.of(self.n, neighbours)]).demand().seconds

    def _formula(self, order: int) -> Formula:
        return self.measure.formula(order, bool(self.model.roles.target))

    def _estimates(self, bases: Array, formula: Formula) -> Estimates:
        wanted = outside(bases, self.n)

        def spread(listed: Array) -> Array:
            array = np.zeros(wanted.shape)
            array[wanted] = listed
            return array

        return Estimates._make(None if a is None else spread(a) for a in self._afresh(bases, wanted, formula))

    def _afresh(self, bases: Array, wanted: Array, formula: Formula) -> Estimates:
        rows, members = np.nonzero(wanted)
        return direct_evaluator(self.model, formula)(Block.of(self.n, joined(bases[rows], members)))


class _CountedExtensions(Extensions):
    model: CountModel

    def _seconds(self, order: int) -> float:
        n_rows, n_terms = len(self.model.dataset), self._formula(order).n_terms
        cells = min(n_rows, self._typical_levels ** min(order + len(self.model.roles.fixed), 40))
        return BASE_SECONDS + 1e-9 * (
            self.n * (50 + n_rows + n_terms * (10 + cells)) + n_rows * n_terms * (3 + order / 2)
        )

    @cached_property
    def _typical_levels(self) -> float:
        return float(np.mean([member.levels for member in self.model.counted.members]))

    @cached_property
    def _columns(self) -> tuple[Array, Array, Array]:
        members, target, given, weights, _ = self.model.counted
        counts = np.ones(len(given.codes), np.int64) if weights is None else weights
        return *stacked_codes([*members, target, given]), counts

    @cached_property
    def _has_gaps(self) -> Array:
        has_gaps: Array = self._columns[0][: self.n].min(axis=1) < 0
        return has_gaps

    def _estimates(self, bases: Array, formula: Formula) -> Estimates:
        if len(self.model.dataset) * formula.n_terms > MOST_TABLE_CELLS:
            return super()._estimates(bases, formula)
        terms, cell_terms = formula.terms, self.model.counted.terms
        # The slots are the base, the target, the condition and the new member. The condition alone ends the list.
        masks = np.vstack([terms.masks, np.zeros(formula.order + 1, bool)])
        masks = np.column_stack([masks[:, :-2], masks[:, -1], np.ones(len(masks), bool), masks[:, -2]])
        slots = np.column_stack([bases, np.tile([self.n, self.n + 1], (len(bases), 1))])
        sums, alone, rows = counted_extensions(*self._columns, slots, masks, self._has_gaps, cell_terms)
        with np.errstate(invalid="ignore", divide="ignore"):
            joint = (sums[-1] - sums) / (cell_terms.scale * rows)
            values = formula.from_terms(terms.sum(joint.reshape(len(masks), -1))).reshape(rows.shape)
            return Estimates(values, None if self.model.shares_entropies else rows, np.where(rows, alone / rows, 1))


class _GaussianExtensions(Extensions):
    """Updates give a subset and its faces, which with single members is all that most measures need."""

    model: GaussianModel

    def _seconds(self, order: int) -> float:
        if not _is_shallow(self._formula(order)):
            return super()._seconds(order)
        roles = self.model.roles
        width, strata = order + len(roles.fixed), len(self.model.shared_mixture(self._labels(roles.fixed)).parts)
        each = 30 + width**2 / 4 + 10 * order * bool(roles.target)
        return BASE_SECONDS + 1e-9 * self.n * each * (strata + bool(roles.target))

    def _estimates(self, bases: Array, formula: Formula) -> Estimates:
        if not _is_shallow(formula):
            return super()._estimates(bases, formula)
        with np.errstate(invalid="ignore"):
            values = self._updated(bases, formula)
        values[np.arange(len(bases))[:, None], bases] = 0
        if (doubtful := ~np.isfinite(values)).any():
            values[doubtful] = self._afresh(bases, doubtful, formula).values
        return Estimates(values)

    def _updated(self, bases: Array, formula: Formula) -> Array:
        entropies = self._entropies(bases)

        def parts(size: int, with_target: bool) -> Array:
            """The entropies of the subsets with `size` members, along the first axis."""
            if size == formula.order:
                return entropies[with_target][:1]
            if size:
                return entropies[with_target][1:]
            return np.array([self._of_target])

        def summed(size: int, with_target: bool) -> Array:
            if size == 1 and formula.order > 2:
                singles = self._singles[int(with_target)]
                return singles[bases].sum(axis=1, keepdims=True) + singles
            return own[0] if len(own := parts(size, with_target)) == 1 else own.sum(axis=0)

        linear = np.zeros(entropies[0].shape[1:])
        for layer, weight in formula.linear.items():
            linear += weight * summed(*layer)
        if not formula.maximum:
            return linear
        size, form = formula.maximum
        if size > 1:
            return formula.combine(linear, np.max(sum(w * parts(*layer) for layer, w in form.items()), axis=0), None)
        rivals = self._of_singles(form)
        best = rivals[bases].max(axis=1, keepdims=True, initial=-np.inf)
        return formula.combine(linear, np.maximum(best, rivals), None)

    def _of_singles(self, form: Form) -> Array:
        return np.sum(
            [
                w * (self._singles[int(y)] if size else np.full(self.n, self._of_target))
                for (size, y), w in form.items()
            ],
            axis=0,
        )

    def _entropies(self, bases: Array) -> list[Array]:
        """The kernel's layers without the target and with it, conditional as in `GaussianModel.entropies`."""
        _, target, given = self.model.roles
        joint = [self._joint(fixed, bases) for fixed in ([given, target + given] if target else [given])]
        if labels := self._labels(target):
            numeric = tuple(j for j in target if j not in labels)
            np.maximum(self._joint(numeric + given, bases) if numeric else joint[0], joint[1], out=joint[1])
        for layers in joint if given else ():
            layers[:1] -= self.model.given_entropy
            layers[1:] -= self.model.given_entropy * (1 if target else bases.shape[1] + 1)
        return joint

    def _joint(self, fixed: tuple[int, ...], bases: Array) -> Array:
        labels, summed = self._labels(fixed), not self.model.roles.target
        places = self.model.plain_places[[j for j in fixed if j not in labels]]
        mixture = self.model.shared_mixture(labels)
        layers = mixture.entropies(partial(gaussian_extensions, fixed=places, bases=bases, n=self.n, summed=summed))
        if summed and labels:  # each face holds the labels
            layers[1] += bases.shape[1] * mixture.label_entropy
        return layers

    def _labels(self, columns: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(j for j in columns if not self.model.dataset.columns[j].is_ordered)

    @cached_property
    def _singles(self) -> Array:
        return self.model.entropies(Block.whole(self.n, 1)).values

    @cached_property
    def _of_target(self) -> float:
        return EntropyTables(self.model).of_target


def _is_shallow(formula: Formula) -> bool:
    return all(size < 2 or size >= formula.order - 1 for size, _ in formula.linear)
