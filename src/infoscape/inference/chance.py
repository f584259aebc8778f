"""The level that a measure reaches by chance."""

from collections.abc import Sequence

import numpy as np

from infoscape.data.dataset import Dataset, Roles
from infoscape.data.shuffling import is_too_heavy_to_expand, shuffled
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep
from infoscape.engine.values import block_of_columns
from infoscape.estimators.base import Estimator
from infoscape.inference.nulls import Null, moved
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Array

MOST_SHUFFLES = 20
USUAL_SECONDS = 0.5
MOST_SECONDS = 10.0


def are_series(dataset: Dataset, members: Sequence[int]) -> bool:
    return dataset.weights is None and Null(dataset, Roles(tuple(members)), "auto").has_memory


def chance_levels(
    estimator: Estimator,
    dataset: Dataset,
    roles: Roles,
    measure: Measure,
    subsets: Array,
    is_serial: bool,
    seed: int,
    runner: Runner,
) -> Array:
    """The mean value of each subset once its columns, the target and the condition are shuffled apart.

    Series are shifted instead, which keeps their memory. The estimated work sets the number of shuffles.
    The result is NaN if even one would take too long.
    """
    if not len(subsets):
        return np.empty(0)
    members = np.array(roles.members) if estimator.needs_all_columns else np.unique(subsets)
    if is_too_heavy_to_expand(dataset) and len(subsets) > 1:
        # The cells of a frequency table multiply with each column, so each subset is drawn alone.
        return np.concatenate(
            [
                chance_levels(estimator, dataset, roles, measure, subset[None], is_serial, seed, runner)
                for subset in subsets
            ]
        )
    dataset, roles = dataset.narrowed(roles._replace(members=tuple(members.tolist())))
    subsets = np.searchsorted(members, subsets)
    model = estimator.model(dataset, roles)
    n_terms = measure.formula(subsets.shape[1], bool(roles.target)).n_terms
    seconds = len(subsets) * model.seconds(block_of_columns(model, subsets), n_terms)
    if seconds > MOST_SECONDS and n_terms > 100:
        return np.full(len(subsets), np.nan)
    seconds += 5e-8 * len(dataset) * len(roles.columns)
    groups = [*((member,) for member in roles.members), *filter(None, (roles.target, roles.given))]
    rng, draws = np.random.default_rng(seed), []
    for _ in range(int(np.clip(USUAL_SECONDS / seconds, 1, MOST_SHUFFLES))):
        model = estimator.model((_shifted if is_serial else shuffled)(dataset, groups, rng), roles)
        draws.append(Sweep(model, measure, [block_of_columns(model, subsets)]).only_stage(runner).collect().values)
    levels: Array = np.mean(draws, axis=0)
    return levels


def _shifted(dataset: Dataset, groups: Sequence[Sequence[int]], rng: np.random.Generator) -> Dataset:
    """Each group keeps to its own stretch of the circle, since a few draws cannot afford two that nearly line up."""
    n_rows = len(dataset)
    shifts = (rng.permutation(len(groups)) + rng.random(len(groups)) / 2) * n_rows / len(groups)
    rows = (np.roll(np.arange(n_rows), int(shift)) for shift in shifts)
    return moved(dataset, {j: own for group, own in zip(groups, rows, strict=True) for j in group})
