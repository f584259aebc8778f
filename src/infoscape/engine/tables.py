"""The entropies of all subsets of an order, kept because higher orders are built from them."""

from functools import cached_property

import numpy as np

from infoscape.engine.runner import Runner
from infoscape.estimators.base import Estimates, Model
from infoscape.kernels.faces import relabelled_ranks
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Array, Block, binomials


class EntropyTables:
    """`stored[k]` has a column for each subset of order k, in the model's order of members."""

    def __init__(self, model: Model, stored: dict[int, Estimates] | None = None) -> None:
        self.model, self.stored = model, stored or {}
        self.n = len(model.roles.members)

    @cached_property
    def of_target(self) -> float:
        only_target = Terms(np.ones((1, 1), bool), np.ones((1, 1)))
        return float(self.model.forms(Block.of_nothing(self.n), only_target).values[0, 0])

    def fill(self, order: int, runner: Runner, keep_alone: bool) -> None:
        whole = Block.whole(self.n, order)
        values = np.empty((1 + bool(self.model.roles.target), whole.size))
        alone = np.empty(whole.size) if keep_alone and self.model.counts_cells else None

        def compute(block: Block) -> None:
            estimates = self.model.entropies(block)
            values[:, block.span] = estimates.values
            if alone is not None:
                alone[block.span] = estimates.alone

        runner.run(compute, whole, self.model.seconds(whole, None))
        self.stored[order] = Estimates(values, alone=alone)

    def of_block(self, block: Block) -> Estimates:
        stored = self.stored.get(block.order)
        return self.model.entropies(block) if stored is None else stored.part(block.span)


def entropies_in_column_order(model: Model, order: int, runner: Runner) -> tuple[Array, float]:
    """The entropies of an order ranked as the dataset orders its columns, and the mean share of lone rows."""
    labels = np.argsort(np.argsort(model.roles.members))
    is_relabelled = bool(np.any(np.diff(labels) < 0))
    whole = Block.whole(len(labels), order)
    values, table = np.empty(whole.size), binomials(len(labels), order)

    def compute(block: Block) -> float:
        estimates = model.entropies(block)
        ranks = relabelled_ranks(labels, table, block.first(), block.size) if is_relabelled else block.span
        values[ranks] = estimates.values[0]
        return 0.0 if estimates.alone is None else float(estimates.alone.sum())

    return values, sum(runner.map(compute, whole, model.seconds(whole, None))) / whole.size
