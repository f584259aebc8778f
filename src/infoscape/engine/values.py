"""Values without a ranking: of one subset, of a chosen list, or of a whole order."""

import numpy as np

from infoscape.engine.budget import require_fit
from infoscape.engine.evaluation import direct_evaluator
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep
from infoscape.estimators.base import Estimates, Model
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Array, Block

MOST_LISTED_TERMS = 4096


def estimate_all_members(
    model: Model, measure: Measure, runner: Runner, stored: dict[int, Estimates] | None = None
) -> Estimates:
    """The measure on the one subset that holds every member of the model."""
    order = len(model.roles.members)
    formula = measure.formula(order, bool(model.roles.target))
    if formula.n_terms <= max(MOST_LISTED_TERMS, 4 * order) or not model.shares_entropies:
        return direct_evaluator(model, formula)(Block.of(order, np.arange(order)[None]))
    sweep = Sweep(model, measure, [Block.whole(order, order)], stored)
    advice = f"Use fewer columns, or a measure with fewer terms than {measure.name}, such as total_correlation."
    runner.expected_seconds = require_fit(lambda _: sweep.demand(), order, runner.threads, advice).seconds
    stage = next(sweep.stages(runner))
    return stage.evaluate(stage.whole)


def block_of_columns(model: Model, subsets: Array) -> Block:
    """A chosen list, from subsets given as column positions."""
    members = np.zeros(len(model.dataset.columns), np.int64)
    members[list(model.roles.members)] = np.arange(len(model.roles.members))
    return Block.of(len(model.roles.members), members[subsets])


def columns_of_block(model: Model, block: Block, indices: Array | None = None) -> Array:
    """Subsets of a block as ascending column positions."""
    return np.sort(np.array(model.roles.members)[block.subsets(indices)], axis=1)


def all_values(
    model: Model, measure: Measure, whole: Block, runner: Runner, stored: dict[int, Estimates] | None = None
) -> Array:
    values = np.empty(whole.size)

    def keep(block: Block, estimates: Estimates) -> None:
        values[block.span] = estimates.values

    for stage in Sweep(model, measure, [whole], stored).stages(runner):
        list(stage.map(keep))
    return values
