"""A formula's values for a block: from shared tables of entropies, or subset by subset."""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import numpy as np

from infoscape.engine.runner import Runner
from infoscape.engine.tables import EntropyTables
from infoscape.estimators.base import Estimates, Model
from infoscape.kernels.faces import over_faces, over_members
from infoscape.lattice.arrays import beside
from infoscape.lattice.forms import Form, Formula, Layer
from infoscape.lattice.ranks import Array, Block, binomials

Evaluate = Callable[[Block], Estimates]

SMALL_TABLE = 2**15


def direct_evaluator(model: Model, formula: Formula) -> Evaluate:
    terms = formula.terms

    def evaluate(block: Block) -> Estimates:
        estimates = model.forms(block, terms)
        with np.errstate(invalid="ignore"):  # infinite forms that cancel have no value
            return estimates._replace(values=model.settle(formula.from_terms(estimates.values)))

    return evaluate


def shared_evaluator(tables: EntropyTables, formula: Formula, runner: Runner) -> Evaluate:
    """`tables` must hold the orders that `lower_orders` lists."""
    linear = _FormOverLattice(tables, formula.linear, formula.order, runner)
    divisor = _FormOverLattice(tables, formula.divisor, formula.order, runner) if formula.divisor else None
    rivals = None
    if formula.maximum:
        size, form = formula.maximum
        rival, below = _FormOverLattice(tables, form, size, runner), tables.stored[size].values
        rivals = _tabulated(lambda block: rival(block, below[:, block.span]), Block.whole(tables.n, size), runner)

    def evaluate(block: Block) -> Estimates:
        estimates, maximum = tables.of_block(block), None
        if formula.maximum and rivals is not None:
            maximum = beside(gather(rivals, formula.maximum.size, block, take_maximum=True), estimates.values)
        top = estimates.values
        values = formula.combine(linear(block, top), maximum, divisor(block, top) if divisor else None)
        return estimates._replace(values=tables.model.settle(values))

    return evaluate


def lower_orders(formula: Formula) -> set[int]:
    """The orders below its own whose entropies a formula needs."""
    sizes = {layer.size for layer in (*formula.linear, *(formula.divisor or ()))} - {0, formula.order}
    return sizes | ({formula.maximum.size} if formula.maximum else set())


def scratch_values(formula: Formula, n: int, has_target: bool) -> int:
    """How many values `shared_evaluator` holds beside the tables."""
    sizes = lower_orders(formula) - {1}
    copies = 3 if len(sizes) > 1 else 2 * has_target
    return copies * max((comb(n, size) for size in sizes), default=0)


def pass_seconds(order: int) -> float:
    """Roughly what a pass over the faces of one subset takes."""
    return (3 + order / 4) * 1e-9


def _tabulated(compute: Callable[[Block], Array], whole: Block, runner: Runner) -> Array:
    """Block by block, since a table may be larger than memory."""
    if whole.size <= SMALL_TABLE:
        return compute(whole)
    table = runner.scratch((whole.size,))

    def keep(block: Block) -> None:
        table[block.span] = beside(compute(block), table)

    runner.run(keep, whole, pass_seconds(whole.order))
    return table


def gather(values: Array, size: int, block: Block, take_maximum: bool = False) -> Array:
    """Sum or maximise values of single members, or of faces, over each subset of a block."""
    if not isinstance(values, np.ndarray):
        from infoscape.engine.gpu import gather_on_card

        return gather_on_card(values, size, block, take_maximum)
    if size == 1:
        return over_members(values, block.first(), block.size, take_maximum)
    return over_faces(values, binomials(block.n, block.order), block.first(), block.size, take_maximum)


class _Scaled(NamedTuple):
    """A factor kept apart from its array, which spares a copy of a large table."""

    factor: float
    values: Array


def _layers(form: Form, size: int, entropies: Array) -> list[_Scaled]:
    return [_Scaled(form[layer], row) for y, row in enumerate(entropies) if (layer := Layer(size, bool(y))) in form]


def _weighted(form: Form, size: int, entropies: Array) -> _Scaled | None:
    parts = _layers(form, size, entropies)
    if len(parts) < 2:
        return parts[0] if parts else None
    return _Scaled(1.0, parts[0].factor * parts[0].values + parts[1].factor * parts[1].values)


class _FormOverLattice:
    """A linear form at one order, as: a constant + the subset's own term + sums over its members and faces."""

    def __init__(self, tables: EntropyTables, form: Form, order: int, runner: Runner) -> None:
        self.form, self.order = form, order
        self.constant = form[Layer(0, True)] * tables.of_target if Layer(0, True) in form else 0.0
        self.lower: dict[int, _Scaled] = {}
        for size in sorted({layer.size for layer in form} - {0, order}):
            # Deeper layers are folded upwards, so that one pass over the faces sums them all.
            below = self.lower.pop(size - 1, None) if size > 2 else None
            self.lower[size] = self._layer(tables.stored[size].values, below, Block.whole(tables.n, size), runner)
        assert set(self.lower) <= {1, order - 1}, "a form's layers above the first must be consecutive"

    def _layer(self, entropies: Array, below: _Scaled | None, whole: Block, runner: Runner) -> _Scaled:
        size, times_counted = whole.order, self.order - whole.order + 1

        def own(span: slice) -> _Scaled:
            weighted = _weighted(self.form, size, entropies[:, span])
            assert weighted is not None
            return weighted

        def compute(block: Block) -> Array:
            factor, values = own(block.span)
            if below is None:
                return factor * values
            faces = beside(gather(below.values, size - 1, block), values)
            return faces * below.factor / times_counted + factor * values

        if below is None and not (Layer(size) in self.form and Layer(size, True) in self.form):
            return own(whole.span)
        return _Scaled(1.0, _tabulated(compute, whole, runner))

    def __call__(self, block: Block, entropies: Array) -> Array:
        # In place, since these passes are a good part of a quick scan.
        gathered = ((factor, gather(values, size, block)) for size, (factor, values) in self.lower.items())
        parts = [_times(factor, beside(sums, entropies)) for factor, sums in gathered]
        for factor, values in _layers(self.form, self.order, entropies):
            if parts and abs(factor) == 1:
                (np.add if factor > 0 else np.subtract)(parts[0], values, out=parts[0])
            else:
                parts.append(factor * values)
        total, *others = parts or [np.zeros_like(entropies[0])]
        for other in others:
            total += other
        if self.constant:
            total += self.constant
        return total


def _times(factor: float, fresh: Array) -> Array:
    return fresh if factor == 1 else np.multiply(fresh, factor, out=fresh)
