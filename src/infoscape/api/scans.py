"""Stream through subsets and keep the best."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from infoscape.api.cohort_findings import PlannedCohort
from infoscape.api.cohorts import cohort_of, settled_direction
from infoscape.api.findings import PlannedScan
from infoscape.api.preparation import Question, Table, announce, table_question
from infoscape.api.subset_jobs import BYTES_PER_HIT, bound_model, checked_orders, require_support
from infoscape.engine.budget import Demand, require_fit
from infoscape.engine.ranking import DIRECTIONS
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.engine.sweep import Sweep
from infoscape.engine.values import block_of_columns
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import Estimator, Model
from infoscape.estimators.choice import chosen
from infoscape.inference.irreducibility import has_top_term
from infoscape.inference.nulls import NULLS, Null
from infoscape.inference.replicates import OVERHEAD_SECONDS
from infoscape.lattice.measures import Measure, measure_named
from infoscape.lattice.ranks import Block
from infoscape.results.details import checked_base
from infoscape.results.scans import Hits


def scan(
    data: Any,
    measure: str,
    orders: int | Iterable[int] | None = None,
    *,
    top: int = 100,
    direction: str = "auto",
    target: Any = None,
    given: Any = None,
    columns: Any = None,
    subsets: Iterable[Any] | None = None,
    subject: Any = None,
    groups: Any = None,
    covariate: Any = None,
    censored: Any = None,
    permutations: int | None = None,
    null: str = "auto",
    rank_by: str = "value",
    estimator: Estimator | str = "auto",
    base: float = 2,
    categorical: Any = None,
    weights: Any = None,
    missing: str = "available",
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> Hits:
    """Evaluate a measure on every subset of some orders, keeping only the best.

    Keywords that are not listed here are those of `landscape`.

    Parameters
    ----------
    data
        A table. For a cohort: a list of tables, a mapping from subjects to tables, or one table with `subject`.
    measure
        Its name, such as "o_information" or "synergy".
    orders
        The size of the subsets, or several sizes, without the target. Pairs by default.
    top
        How many subsets to keep for each order and direction.
    direction
        "highest", "lowest" or "both". "auto" is "highest", but "both" against groups or a covariate.
    target, given
        The column or columns that the measure is about, and those that it is conditional on.
    subsets
        Visit only these subsets, instead of whole orders.
    subject, censored
        In a cohort: the column of subjects, and a column or flags that are true for rows to leave out.
    groups, covariate
        Contrast two groups of subjects, or regress on a number: a column, a list, or a mapping from subjects.
    permutations
        Repeat the scan on this many null copies of the data, and give each hit p-values. A cohort permutes its
        subjects instead, 999 times by default.
    null
        How to draw them, as in `significance`.
    rank_by
        "value", or "irreducibility": the evidence that a subset shows more than its own subsets explain.
    estimator
        "auto" bins, corrects the bias, and leaves out the subsets that the rows cannot support.
    missing
        "available" gives each subset its own complete rows.
    """
    definition, base = measure_named(measure), checked_base(base)
    check_choice("direction", direction, ("auto", *DIRECTIONS))
    check_choice("null", null, NULLS)
    check_choice("rank_by", rank_by, ("value", "irreducibility"))
    seed, count = whole_number("random_state", random_state, 0), whole_number("permutations", permutations or 0, 0)
    by_irreducibility = rank_by == "irreducibility"
    is_tested = count > 0 or by_irreducibility
    top, runner = whole_number("top", top), Runner(n_jobs, progress)
    cohort = cohort_of(
        data, categorical, weights, subject=subject, groups=groups, covariate=covariate, censored=censored
    )
    table = cohort.table if cohort else Table.of(data, categorical, weights)
    direction = settled_direction(direction, cohort)
    explicit = chosen(estimator, table.dataset)
    asked = None if columns is None else table.dataset.lookup.positions(columns)
    if subsets is not None:
        if orders is not None or columns is not None:
            raise InfoscapeError("subsets already names the orders and columns. Pass one or the other.")
        subsets = list(dict.fromkeys(tuple(sorted(table.dataset.lookup.positions(subset))) for subset in subsets))
        asked = tuple({position for subset in subsets for position in subset})
    question = (
        cohort.question(missing, asked, target, given, seed)
        if cohort
        else table_question(table, missing, asked, target, given)
    )
    if is_tested:
        question.expand_rows()
    sizes = checked_orders(question, definition, orders if subsets is None else map(len, subsets))
    model, details = bound_model(question, explicit, definition, sizes[-1], base, is_cohort=bool(cohort))
    wholes = _wholes(question, model, sizes, subsets)

    if by_irreducibility and (
        cohort or direction != "highest" or not has_top_term(model.dataset, question.roles, sizes[0])
    ):
        raise InfoscapeError(
            "rank_by='irreducibility' needs rows, direction='highest', and three variables with the target. "
            "It does not apply to a cohort."
        )
    if cohort:
        return PlannedCohort(
            cohort, details, model, definition, sizes, top, direction, explicit is None, permutations, null, seed
        ).scan(wholes, runner)
    demand_at = partial(_demand, model, definition, wholes, top, count)
    demand = require_fit(
        demand_at, sizes[-1], runner.threads, "Use orders up to {order}, or fewer columns or permutations."
    )
    if explicit is None and subsets is None:
        require_support(model, wholes[-1])
    chosen_null = Null(question.rows_of(model.dataset), model.roles, null) if is_tested else None
    announce(details.notes)
    plan = PlannedScan(
        question,
        details,
        model,
        definition,
        wholes,
        top,
        direction,
        explicit is None,
        by_irreducibility,
        count,
        chosen_null,
        seed,
    )
    with runner:
        runner.expect(demand.seconds)
        return plan.run(runner)


def _wholes(question: Question, model: Model, sizes: Sequence[int], subsets: Iterable[Any] | None) -> list[Block]:
    if subsets is None:
        return [Block.whole(len(model.roles.members), order) for order in sizes]
    for name in question.dataset.names({j for subset in subsets for j in subset} - set(model.roles.members)):
        reason = question.left_out.get(name, "the target or given")
        raise InfoscapeError(f"Column {name!r} cannot be in a subset: it is {reason}.")
    return [block_of_columns(model, np.array([s for s in subsets if len(s) == order])) for order in sizes]


def _demand(model: Model, measure: Measure, wholes: Sequence[Block], top: int, permutations: int, order: int) -> Demand:
    """What the scan would need if it stopped at `order`."""
    visited = [whole for whole in wholes if whole.order <= order]
    if not visited and order >= measure.least_order:
        visited = [Block.whole(wholes[0].n, order)]
    demand = Sweep(model, measure, visited).demand()
    n_hits = sum(min(top, whole.size) for whole in visited)
    return Demand(
        demand.subsets,
        demand.bytes + BYTES_PER_HIT * n_hits,
        demand.seconds + permutations * (demand.seconds + OVERHEAD_SECONDS),
    )
