"""Stream through subsets and keep the best."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from infoscape.api.notes import exactly_dependent, too_few_rows
from infoscape.api.preparation import Question, Table, announce, table_question
from infoscape.engine.budget import Demand, require_fit
from infoscape.engine.ranking import DIRECTIONS, Ranking, rank_stage
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.engine.sweep import Sweep
from infoscape.engine.values import block_of_columns, columns_of_block
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import Estimator, Model
from infoscape.estimators.choice import chosen, for_scan
from infoscape.estimators.gaussian import Copula
from infoscape.lattice.measures import Measure, measure_named
from infoscape.lattice.ranks import Block
from infoscape.results.details import Details, checked_base, details_of
from infoscape.results.frames import stacked, subset_columns
from infoscape.results.scans import Hits

PROBED_SUBSETS = 32
BYTES_PER_HIT = 300


def scan(
    data: Any,
    measure: str,
    orders: int | Iterable[int] | None = None,
    *,
    top: int = 100,
    direction: str = "highest",
    target: Any = None,
    given: Any = None,
    columns: Any = None,
    subsets: Iterable[Any] | None = None,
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
    measure
        Its name, such as "o_information" or "synergy".
    orders
        The size of the subsets, or several sizes, without the target. Pairs by default.
    top
        How many subsets to keep for each order and direction.
    direction
        "highest", "lowest" or "both".
    target, given
        The column or columns that the measure is about, and those that it is conditional on.
    subsets
        Visit only these subsets, instead of whole orders.
    estimator
        "auto" bins, corrects the bias, and leaves out the subsets that the rows cannot support.
    missing
        "available" gives each subset its own complete rows.
    """
    definition, base = measure_named(measure), checked_base(base)
    check_choice("direction", direction, DIRECTIONS)
    whole_number("random_state", random_state, least=0)
    top, runner = whole_number("top", top), Runner(n_jobs, progress)
    table = Table.of(data, categorical, weights)
    explicit = chosen(estimator, table.dataset)
    asked = None if columns is None else table.dataset.lookup.positions(columns)
    if subsets is not None:
        if orders is not None or columns is not None:
            raise InfoscapeError("subsets already names the orders and columns. Pass one or the other.")
        subsets = list(dict.fromkeys(tuple(sorted(table.dataset.lookup.positions(subset))) for subset in subsets))
        asked = tuple({position for subset in subsets for position in subset})
    question = table_question(table, missing, asked, target, given)
    sizes = _sizes(question, definition, orders if subsets is None else map(len, subsets))
    estimator = explicit or for_scan(question.dataset, question.roles, sizes[-1], definition)
    estimator.check(definition)
    if explicit is None and isinstance(estimator, Copula):
        question.notes.append(
            f"The rows are too few for bins at order {sizes[-1]}, so Copula is used. It sees only monotone dependence."
        )
    dataset, details = question.prepared(estimator, sizes[-1], base)
    model = details.estimator.model(dataset, question.roles)
    wholes = _wholes(question, model, sizes, subsets)

    advice = "Use orders up to {order}, or fewer columns."
    demand_at = partial(_demand, model, definition, wholes, top)
    require_fit(demand_at, sizes[-1], runner.threads, advice)
    if explicit is None and subsets is None:
        _require_support(model, wholes[-1])
    announce(details.notes)
    with runner:
        rankings = [
            rank_stage(stage, top, direction, details.rows, explicit is None, definition.is_dependence)
            for stage in Sweep(model, definition, wholes).stages(runner)
        ]
    return _hits(model, details, definition, direction, wholes, rankings)


def _sizes(question: Question, measure: Measure, orders: int | Iterable[int] | None) -> list[int]:
    n = len(question.roles.members)
    listed = (
        orders if isinstance(orders, Iterable) and not isinstance(orders, str) else [2 if orders is None else orders]
    )
    sizes = sorted({whole_number("An order", order) for order in listed})
    if not sizes:
        raise InfoscapeError("There is nothing to scan. Pass at least one order or subset.")
    if sizes[-1] > n:
        raise InfoscapeError(" ".join([f"Order {sizes[-1]} is above the {n} columns to choose from.", *question.notes]))
    for order in (sizes[0], sizes[-1]):
        measure.formula(order, bool(question.roles.target))
    return sizes


def _wholes(question: Question, model: Model, sizes: Sequence[int], subsets: Iterable[Any] | None) -> list[Block]:
    if subsets is None:
        return [Block.whole(len(model.roles.members), order) for order in sizes]
    for name in question.dataset.names({j for subset in subsets for j in subset} - set(model.roles.members)):
        reason = question.left_out.get(name, "the target or given")
        raise InfoscapeError(f"Column {name!r} cannot be in a subset: it is {reason}.")
    return [block_of_columns(model, np.array([s for s in subsets if len(s) == order])) for order in sizes]


def _demand(model: Model, measure: Measure, wholes: Sequence[Block], top: int, order: int) -> Demand:
    """What the scan would need if it stopped at `order`."""
    visited = [whole for whole in wholes if whole.order <= order]
    if not visited and order >= measure.least_order:
        visited = [Block.whole(wholes[0].n, order)]
    demand = Sweep(model, measure, visited).demand()
    return demand._replace(bytes=demand.bytes + BYTES_PER_HIT * sum(min(top, whole.size) for whole in visited))


def _require_support(model: Model, whole: Block) -> None:
    """Refuse an order of which even the best-filled subset, which comes first, is undersampled."""
    if model.counts_cells and model.entropies(whole.sample(PROBED_SUBSETS)).undersampled().all():
        raise InfoscapeError(
            f"{model.dataset.n_rows:,} rows cannot support order {whole.order}: too many are alone in their cell, "
            "so chance would look like dependence. Use a lower order, or estimator='binned' to count them anyway."
        )


def _hits(
    model: Model,
    details: Details,
    measure: Measure,
    direction: str,
    wholes: Sequence[Block],
    rankings: Sequence[Ranking],
) -> Hits:
    parts = [
        subset_columns(model.dataset, columns_of_block(model, whole, hits["index"]))
        | {"value": details._in_units(measure, hits["value"]), "rows": hits["rows"]}
        | ({"direction": np.full(len(hits), name)} if direction == "both" else {})
        for whole, ranking in zip(wholes, rankings, strict=True)
        for name, hits in ranking.hits.items()
    ]
    n_subsets, n_unsupported = sum(whole.size for whole in wholes), sum(ranking.left_out for ranking in rankings)
    table, notes = stacked(parts), []
    for whole, ranking in zip(wholes, rankings, strict=True):
        if ranking.left_out == whole.size:
            raise InfoscapeError(too_few_rows(model.dataset.names(model.roles.columns_of(whole.first()[None])[0])))
    if np.isinf(table["value"]).any():
        infinite = table["subset"][np.isinf(table["value"])].iloc[0]
        notes.append(exactly_dependent((*infinite, *model.dataset.names(model.roles.fixed))))
    if n_unsupported:
        notes.append(f"Left out {n_unsupported:,} of {n_subsets:,} subsets that the rows cannot support.")
    if strained := sum(int(hits["undersampled"].sum()) for ranking in rankings for hits in ranking.hits.values()):
        notes.append(f"{strained:,} of the hits are undersampled: over a tenth of their rows are alone in their cell.")
    announce(notes)
    return Hits(
        **details_of(replace(details, notes=(*details.notes, *notes))),
        table=table,
        measure=measure.name,
        direction=direction,
        target=model.dataset.names(model.roles.target),
        given=model.dataset.names(model.roles.given),
        n_subsets=n_subsets,
        n_unsupported=n_unsupported,
    )
