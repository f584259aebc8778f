"""The partial information decomposition for two sources."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from infoscape.api.arguments import positions_in
from infoscape.api.estimation import Estimation
from infoscape.api.quantities import Options
from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.tables import RawTable, check_indexes, raw_columns
from infoscape.engine.values import estimate_all_members, local_values_of_all_members
from infoscape.errors import InfoscapeError, check_choice
from infoscape.estimators.layouts import Variable
from infoscape.results.decompositions import Decomposition
from infoscape.results.details import details_of

REDUNDANCIES = {"mmi": "minimum mutual information", "williams_beer": "Williams-Beer"}


def partial_information(
    x1: Any, x2: Any, target: Any, given: Any = None, *, redundancy: str = "mmi", **options: Unpack[Options]
) -> Decomposition:
    """Split I(x1, x2; target | given) into redundancy, a unique part for each source, and synergy.

    Other keywords are those of `measure`.

    Parameters
    ----------
    x1, x2, target, given
        The values of one column or several each.
    redundancy
        "mmi" is the lesser of the sources' mutual informations. "williams_beer" takes the lesser for each value of
        the target, and needs discrete or binned data.
    """
    check_choice("redundancy", redundancy, REDUNDANCIES)
    check_indexes(x1, x2, target, given, options.get("weights"))
    raw = raw_columns(x1, "x1")
    if any(isinstance(argument, str | int) for argument in (x2, target, given)):
        raise InfoscapeError("partial_information takes values, such as table['a'], rather than names of columns.")
    sources = [tuple(range(len(raw))), positions_in(raw, 0, x2, "x2")]
    estimation = Estimation(RawTable(raw), "mutual_information", target, given, **options)
    whole, measure, roles = estimation.model, estimation.measure, estimation.question.roles
    if redundancy == "williams_beer" and not whole.counts_cells:
        raise InfoscapeError("redundancy='williams_beer' needs discrete data. Use 'mmi', or estimator='binned'.")
    if not {*sources[0], *sources[1]} <= {*roles.members} and {*sources[0], *sources[1]} != {*roles.target}:
        raise InfoscapeError("The target, the condition and the weights are values of their own, not source columns.")
    parts = [estimation.details.estimator.model(whole.dataset, _of_source(roles, source)) for source in sources]
    with estimation.runner as runner:
        total, details = estimation.checked_bits()
        first, second = (float(estimate_all_members(part, measure, runner).values[0]) for part in parts)
        shared = min(first, second)
        if redundancy == "williams_beer":
            pointwise = [local_values_of_all_members(part, measure, runner) for part in parts]
            shared = _least_specific_information(whole.dataset, roles, pointwise)
    atoms = np.array([shared, first - shared, second - shared, total - first - second + shared])
    shared, first, second, synergy = details._in_units(measure, atoms.round(12)).tolist()
    return Decomposition(
        **details_of(details),
        redundancy=shared,
        unique=(first, second),
        synergy=synergy,
        definition=REDUNDANCIES[redundancy],
    )


def _of_source(roles: Roles, source: tuple[int, ...]) -> Roles:
    """The estimation may have let the sources and the target trade places."""
    return roles._replace(members=source) if source[0] in roles.members else roles._replace(target=source)


def _least_specific_information(dataset: Dataset, roles: Roles, pointwise: Sequence[Array]) -> float:
    outcomes = Variable.of(dataset.select(roles.fixed).columns, len(dataset)).codes
    shares = (1 if dataset.weights is None else dataset.weights) / dataset.n_rows
    return float(np.min([np.bincount(outcomes, shares * bits) for bits in pointwise], axis=0).sum())
