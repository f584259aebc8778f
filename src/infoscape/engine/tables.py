"""The entropies of all subsets of an order, kept because higher orders are built from them."""

import copy
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from infoscape.engine.jobs import Job, Part, Pass, Sink, blocks_of, summed
from infoscape.engine.runner import Runner
from infoscape.estimators.base import Estimates, Model
from infoscape.files.stores import Store
from infoscape.kernels.faces import relabelled_ranks
from infoscape.lattice.arrays import beside, on_host
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Array, Block, binomials

Places = Callable[[Block], Array | slice]
"""Where a block's values go along the last axis of a table."""

SHORTEST_RECORDED_SECONDS = 1.0
"""A lower order that takes less is simply computed again when a job resumes."""
MOST_SCATTERED_VALUES = 2**27
CHECKED_AT_ONCE = 2**18


class EntropyTables:
    """`stored[k]` has a column for each subset of order k, in the model's order of members."""

    def __init__(self, model: Model, stored: dict[int, Estimates] | None = None) -> None:
        self.model, self.stored = model, stored or {}
        self.n = len(model.roles.members)

    @cached_property
    def of_target(self) -> float:
        only_target = Terms(np.ones((1, 1), bool), np.ones((1, 1)))
        return float(self.model.forms(Block.of_nothing(self.n), only_target).values[0, 0])

    def keeping(self, orders: set[int]) -> "EntropyTables":
        """A copy, since blocks of an earlier order may still be reading the others."""
        kept = copy.copy(self)
        kept.stored = {order: table for order, table in self.stored.items() if order in orders}
        return kept

    def fill(self, order: int, runner: Runner, keep_alone: bool, name: str | None = None) -> None:
        """With a `name`, a long table goes into the runner's store, so that it need not be filled twice."""
        model, whole = self.model, Block.whole(self.n, order)
        seconds, n_rows = model.seconds(whole, None), 1 + bool(model.roles.target)
        if name and runner.store and not runner.on_gpu and whole.size * seconds >= SHORTEST_RECORDED_SECONDS:
            table, sink = _recorded(runner.store, name, (n_rows + model.counts_cells, whole.size), whole, _span, False)
            job = Job.of_one_pass(name, Pass(whole, seconds), lambda block: [_stacked(model, block)], summed)
            next(runner.results_here(job, sink, runner.store))
        else:
            table = runner.scratch((n_rows + (keep_alone and model.counts_cells), whole.size))

            def compute(block: Block) -> None:
                estimates = model.entropies(block)
                table[:n_rows, block.span] = beside(estimates.values, table)
                if len(table) > n_rows and estimates.alone is not None:
                    table[n_rows, block.span] = beside(estimates.alone, table)

            runner.run(compute, whole, seconds)
        self.stored[order] = Estimates(table[:n_rows], alone=table[n_rows] if len(table) > n_rows else None)

    def of_block(self, block: Block) -> Estimates:
        stored = self.stored.get(block.order)
        return self.model.entropies(block) if stored is None else stored.part(block.span)


def entropies_in_column_order(model: Model, order: int, runner: Runner) -> tuple[Array, float]:
    """The entropies of an order ranked as the dataset orders its columns, and the mean share of lone rows."""
    whole, name, n_rows = Block.whole(len(model.roles.members), order), f"entropy-{order}", model.dataset.n_rows
    # Scattered writes would thrash a file that outgrows memory, or hold up a GPU. A store has one order for any device.
    if whole.size > MOST_SCATTERED_VALUES if runner.store else runner.on_gpu:
        model = model.in_column_order()

    def work(placed: Model, block: Block) -> Part:
        values, _, alone = placed.entropies(block)
        return [on_host(values[0]), np.array([0 if alone is None else round(float(alone.sum()) * n_rows)])]

    places = _column_places(model, order)
    if runner.store:
        table, sink = _recorded(runner.store, name, (whole.size,), whole, places, is_result=True)
    else:
        table = np.empty(whole.size)
        sink = _writer(table, places)
    passes = [Pass(whole, model.seconds(whole, None))]
    job = Job(name, passes, lambda _, where: iter([partial(work, where.placed(model))]), summed)
    (total,) = runner.results(job, sink)
    return table, int(total[-1][0]) / n_rows / whole.size


def _stacked(model: Model, block: Block) -> Array:
    values, _, alone = model.entropies(block)
    return np.vstack([values, alone]) if model.counts_cells and alone is not None else values


def _span(block: Block) -> slice:
    return block.span


def _column_places(model: Model, order: int) -> Places:
    labels = np.argsort(np.argsort(model.roles.members))
    if np.all(np.diff(labels) > 0):
        return _span
    table = binomials(len(labels), order)
    return lambda block: relabelled_ranks(labels, table, block.first(), block.size)


def _writer(table: Array, places: Places) -> Sink:
    def write(block: Block, part: Part) -> Part:
        table[places(block) if table.ndim == 1 else (..., places(block))] = part[0]
        return part[1:]

    return write


def _recorded(
    store: Store, name: str, shape: tuple[int, ...], whole: Block, places: Places, is_result: bool
) -> tuple[Array, Sink]:
    """A table in a store, checked as far as it is filled, and a sink that adds each block to its checksum."""
    table = store.table(name, shape, is_result)
    if entry := store.recall(name):
        filled = blocks_of(whole.part(0, int(entry[0][1])), CHECKED_AT_ONCE)
        if summed([[_checksum(table[..., places(block)])] for block in filled])[0] != entry[1]:
            raise store.damaged_table(name)
    write = _writer(table, places)
    return table, lambda block, part: [_checksum(part[0]), *write(block, part)]


def _checksum(values: Array) -> Array:
    """The wrapping sum of their bits, which no order or grouping changes."""
    return np.array([values.view(np.uint64).sum()], np.uint64)
