"""Whether one finding is real."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from infoscape.api.estimation import Estimation
from infoscape.api.notes import with_trends
from infoscape.api.preparation import announce
from infoscape.api.quantities import Options
from infoscape.data.dataset import Dataset
from infoscape.engine.ranking import DIRECTIONS, SIGNS
from infoscape.engine.runner import Runner
from infoscape.engine.values import estimate_all_members
from infoscape.errors import check_choice, share, whole_number
from infoscape.estimators.base import Model
from infoscape.inference.intervals import confidence_interval
from infoscape.inference.irreducibility import Irreducibility, has_top_term
from infoscape.inference.nulls import Null
from infoscape.inference.replicates import Replicates, at_least
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Array, Block
from infoscape.results.details import details_of
from infoscape.results.quantities import Significance


def significance(
    data: Any,
    measure: str,
    columns: Any = None,
    *,
    target: Any = None,
    given: Any = None,
    permutations: int = 999,
    null: str = "auto",
    direction: str = "auto",
    confidence: float | None = 0.95,
    **options: Unpack[Options],
) -> Significance:
    """A measure on some columns, with its p-value, its level under the null, and a confidence interval.

    Other keywords are those of `measure`.

    Parameters
    ----------
    columns
        The columns of `data` to measure. By default, all but the target and the condition.
    permutations
        How many null copies of the data to draw. The least p-value is 1 / (permutations + 1).
    null
        "shuffle", "target", "strata", "neighbours", "shift", "blocks" or "reversal". "auto" picks a valid one.
    direction
        Which values count as extreme: "highest", "lowest" or "both". "auto" is "highest" for a measure of
        dependence that cannot be negative, and otherwise "both".
    confidence
        The level of the interval, or None to skip it.
    """
    count, confidence = whole_number("permutations", permutations), confidence and share("confidence", confidence)
    check_choice("direction", direction, ("auto", *DIRECTIONS))
    estimation = Estimation(data, measure, target, given, columns, is_tested=True, **options)
    definition, model, estimator = estimation.measure, estimation.model, estimation.details.estimator
    raw = estimation.question.rows_of(model.dataset)
    replicates = Replicates(estimator, model, Null(raw, model.roles, null), count, estimation.seed)
    seconds = _seconds(model, definition)

    def bits_of(other: Model, runner: Runner) -> float:
        return float(estimate_all_members(other, definition, runner).values[0])

    with estimation.runner as runner:
        bits, details = estimation.checked_bits()
        announce(doubts := with_trends(replicates.null.trending()))
        nulls = np.array(list(replicates.models(bits_of, seconds, runner)))
        interval = (np.nan, np.nan)
        if confidence:
            interval = confidence_interval(replicates, bits_of, bits, confidence, seconds, runner)
        irreducible, p_irreducible = _top_term(estimation, raw, replicates.null)
    value, low, high = details._in_units(definition, np.array([bits, *interval])).tolist()
    return Significance(
        **details_of(replace(details, notes=(*details.notes, *doubts))),
        measure=definition.name,
        value=value,
        p_value=_p_value(bits, nulls, definition, direction),
        null=str(replicates.null),
        null_values=details._in_units(definition, nulls),
        interval=(low, high),
        confidence=confidence,
        irreducible=irreducible,
        p_irreducible=p_irreducible,
    )


def _seconds(model: Model, measure: Measure) -> float:
    order = len(model.roles.members)
    return model.seconds(Block.of_everything(order), measure.formula(order, bool(model.roles.target)).n_terms)


def _p_value(bits: float, nulls: Array, measure: Measure, direction: str) -> float:
    if direction == "auto":
        direction = "highest" if measure.non_negative and measure.is_dependence else "both"
    signs = list(SIGNS.values()) if direction == "both" else [SIGNS[direction]]
    beaten = min(int(at_least(sign * nulls, sign * bits).sum()) for sign in signs)
    return min(1.0, len(signs) * (1 + beaten) / (1 + len(nulls)))


def _top_term(estimation: Estimation, raw: Dataset, null: Null) -> tuple[float, float] | tuple[None, None]:
    """What the set shows beyond its own subsets, and its p-value."""
    roles = estimation.model.roles
    if not has_top_term(raw, roles, order := len(roles.members)):
        return None, None
    test = Irreducibility(raw, roles, order, estimation.question.missing == "category")
    bits, p_values = test.test(np.arange(order)[None], null, estimation.seed, estimation.runner)
    return float(estimation.details._from_bits(bits)[0]), float(p_values[0])
