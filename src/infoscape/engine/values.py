"""The value of one subset, and lists of subsets as column positions."""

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
    order, model.share = len(model.roles.members), runner.share
    formula = measure.formula(order, bool(model.roles.target))
    if formula.n_terms <= max(MOST_LISTED_TERMS, 4 * order) or not model.shares_entropies:
        return direct_evaluator(model, formula)(Block.of_everything(order))
    sweep = Sweep(model, measure, [Block.whole(order, order)], stored)
    advice = f"Use fewer columns, or a measure with fewer terms than {measure.name}, such as total_correlation."
    require_fit(lambda _: sweep.demand(), order, runner.threads, advice)
    stage = sweep.only_stage(runner)
    return stage.evaluate(stage.whole)


def local_values_of_all_members(model: Model, measure: Measure, runner: Runner) -> Array:
    """A value for each stored row. A maximum or a divisor is that of the means, so these average to the measure."""
    formula, model.share = measure.formula(len(model.roles.members), bool(model.roles.target)), runner.share
    local = model.local(formula.terms)
    means, faces = np.average(local, axis=1, weights=model.dataset.weights), 1 + bool(formula.divisor)
    best = local[faces + np.argmax(means[faces:])] if formula.maximum else None
    return model.settle(formula.combine(local[0], best, means[1] if formula.divisor else None))


def block_of_columns(model: Model, subsets: Array) -> Block:
    """A chosen list, from subsets given as column positions."""
    members = np.zeros(len(model.dataset.columns), np.int64)
    members[list(model.roles.members)] = np.arange(len(model.roles.members))
    return Block.of(len(model.roles.members), members[subsets])


def columns_of_block(model: Model, block: Block, indices: Array | None = None) -> Array:
    """Subsets of a block as ascending column positions."""
    return np.sort(np.array(model.roles.members)[block.subsets(indices)], axis=1)
