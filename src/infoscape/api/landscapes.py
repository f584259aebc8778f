"""Compute a landscape, and open a saved result."""

from collections.abc import Sequence
from dataclasses import replace
from math import comb
from typing import Any

import numpy as np

from infoscape.api.notes import exactly_dependent, too_few_rows
from infoscape.api.preparation import Question, Table, announce, table_question
from infoscape.data.gaps import POLICIES
from infoscape.engine.budget import Demand, require_fit
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.engine.tables import entropies_in_column_order
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import Estimator, Model
from infoscape.estimators.binned import Binned
from infoscape.estimators.choice import chosen
from infoscape.files.folders import PathLike, read_folder
from infoscape.lattice.ranks import MOST_SUBSETS, Array, Block, unrank
from infoscape.results.cohorts import CohortHits
from infoscape.results.details import checked_base, details_of
from infoscape.results.landscapes import Landscape
from infoscape.results.scans import Hits

MODEST_SUBSETS = 2_000_000
MODEST_SECONDS = 10.0


def landscape(
    data: Any,
    max_order: int | None = None,
    *,
    columns: Any = None,
    estimator: Estimator | str = "auto",
    base: float = 2,
    categorical: Any = None,
    weights: Any = None,
    missing: str = "drop",
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> Landscape:
    """The entropy of every subset of a table's columns up to an order, stored for queries.

    Parameters
    ----------
    data
        An array, a data frame or a mapping of columns.
    max_order
        The largest subsets. By default, the highest order that the rows and a few seconds of work support.
    columns
        Use only these columns.
    estimator
        An estimator, or its lower-case name. "auto" is `Binned()`.
    base
        The base of the logarithm: 2 for bits, `math.e` for nats.
    categorical
        Columns whose numbers are labels, or True for all.
    weights
        How many times each row was seen, or the column that says so.
    missing
        "drop" incomplete rows, count a gap as a "category", or "raise" an error.
    random_state
        The seed of the shuffles behind chance levels.
    n_jobs
        Threads to use; all cores by default. They never change a result.
    progress
        Show progress on standard error. "auto" does so for long jobs on a terminal.
    """
    check_choice("missing", missing, POLICIES)
    base, seed = checked_base(base), whole_number("random_state", random_state, least=0)
    runner, table = Runner(n_jobs, progress), Table.of(data, categorical, weights)
    estimator = chosen(estimator, table.dataset) or Binned()
    question = table_question(table, missing, None if columns is None else table.dataset.lookup.positions(columns))
    n = len(question.roles.members)
    order = _default_order(question, estimator) if max_order is None else whole_number("max_order", max_order)
    if order > n:
        cause = " ".join([f"max_order is {order}, but there are only {n} columns.", *question.notes])
        raise InfoscapeError(f"{cause} Use max_order={n}.")
    dataset, details = question.prepared(estimator, order, base)
    model = details.estimator.model(dataset, question.roles)
    advice = "Use max_order={order}, or scan, which keeps only the best subsets."
    runner.expect(require_fit(lambda k: _demand(model, k), order, runner.threads, advice).seconds)
    with runner:
        layers = [entropies_in_column_order(model, k, runner) for k in range(1, order + 1) if model.shares_entropies]
    notes = (*details.notes, *_singular_notes(model, [entropies for entropies, _ in layers]))
    announce(notes)
    return Landscape(
        **details_of(replace(details, notes=notes)),
        max_order=order,
        random_state=seed,
        _dataset=dataset,
        _members=question.roles.members,
        _entropies=[entropies for entropies, _ in layers],
        _alone=[alone for _, alone in layers],
        _n_jobs=n_jobs,
    )


def load(path: PathLike) -> Landscape | Hits:
    """Open a result that `save` wrote. Its arrays are checked, then mapped instead of read."""
    content, arrays = read_folder(path)
    if content["type"] == "landscape":
        return Landscape._restore(content, arrays)
    return (CohortHits if content["type"] == "cohort" else Hits)._restore(content, arrays)


def _singular_notes(model: Model, layers: Sequence[Array]) -> list[str]:
    """Name the first subset whose entropy is not a finite number. Its supersets share its fault."""
    for order, entropies in enumerate([] if model.counts_cells else layers, 1):
        if len(faulty := np.flatnonzero(~np.isfinite(model.settle(entropies)))):
            members = np.sort(model.roles.members)
            names = model.dataset.names(members[unrank(faulty[:1], len(members), order)[0]])
            return [too_few_rows(names) if np.isnan(entropies[faulty[0]]) else exactly_dependent(names)]
    return []


def _demand(model: Model, order: int) -> Demand:
    n = len(model.roles.members)
    subsets = sum(comb(n, k) for k in range(1, order + 1))
    if subsets > MOST_SUBSETS:
        return Demand(subsets, 0, 0)
    seconds = sum(comb(n, k) * model.seconds(Block.whole(n, k), None) for k in range(1, order + 1))
    return Demand(subsets, 8 * subsets, seconds)


def _default_order(question: Question, estimator: Estimator) -> int:
    n = len(question.roles.members)
    order = min(2, n)
    while order < n and sum(comb(n, k) for k in range(1, order + 2)) <= MODEST_SUBSETS:
        if not estimator.supports(question.dataset, question.roles, order + 1):
            break
        order += 1
    while order > 2:
        dataset, details = question.prepared(estimator, order, base=2)
        if _demand(details.estimator.model(dataset, question.roles), order).seconds <= MODEST_SECONDS:
            break
        order -= 1
    return order
