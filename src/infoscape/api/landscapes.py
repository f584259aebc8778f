"""Compute a landscape, and open a saved result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import comb
from typing import Any, Literal, overload

import numpy as np

from infoscape.api.long_jobs import carried_out, forecast, model_settings, settle_device
from infoscape.api.notes import exactly_dependent, too_few_rows
from infoscape.api.preparation import Question, Table, announce, table_question
from infoscape.data.gaps import POLICIES
from infoscape.engine.budget import Demand, require_place
from infoscape.engine.jobs import Pass
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.engine.tables import entropies_in_column_order
from infoscape.engine.timing import Sampled, keeping_seconds, sampled_seconds
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import Estimator, Model
from infoscape.estimators.binned import Binned
from infoscape.estimators.choice import chosen
from infoscape.files.folders import PathLike
from infoscape.lattice.ranks import MOST_SUBSETS, Array, Block, unrank
from infoscape.results.details import Details, checked_base, details_of
from infoscape.results.entropies import pieces
from infoscape.results.forecasts import Forecast
from infoscape.results.landscapes import Landscape
from infoscape.results.saved import restored
from infoscape.results.scans import Hits

MODEST_SUBSETS = 2_000_000
MODEST_SECONDS = 10.0


@overload
def landscape(
    data: Any, max_order: int | None = ..., *, dry_run: Literal[False] = ..., **options: Any
) -> Landscape: ...
@overload
def landscape(data: Any, max_order: int | None = ..., *, dry_run: Literal[True], **options: Any) -> Forecast: ...
def landscape(  # type: ignore[misc]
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
    store: PathLike | None = None,
    executor: Any = None,
    device: str = "cpu",
    dry_run: bool = False,
) -> Landscape | Forecast:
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
    store
        A folder that takes the work as it is done, and then the result. The same call resumes a job that was cut off.
    executor
        A Dask client, or the address of its scheduler, whose workers run the blocks.
    device
        "cpu", or "cuda" for an NVIDIA GPU through CuPy. The latter has never been run on a GPU.
    dry_run
        Return a `Forecast` of the subsets, memory, disk and time, instead of running the job.
    """
    check_choice("missing", missing, POLICIES)
    base, seed = checked_base(base), whole_number("random_state", random_state, least=0)
    runner = Runner(n_jobs, progress, store, executor, device=device)
    table = Table.of(data, categorical, weights, share=runner.share)
    estimator = chosen(estimator, table.dataset) or Binned()
    question = table_question(table, missing, None if columns is None else table.dataset.lookup.positions(columns))
    n = len(question.roles.members)
    order = _default_order(question, estimator) if max_order is None else whole_number("max_order", max_order)
    if order > n:
        cause = " ".join([f"max_order is {order}, but there are only {n} columns.", *question.notes])
        raise InfoscapeError(f"{cause} Use max_order={n}.")
    dataset, details = question.prepared(estimator, order, base)
    model = details.estimator.model(dataset, question.roles)
    if (runner.store or runner.cluster) and not model.shares_entropies:
        raise InfoscapeError(
            f"With {details.estimator!r} on these columns, a landscape estimates each measure only when asked, so "
            "it has no work to store or share out. Use scan, which takes store= and executor=."
        )
    settle_device(runner, model, details, order)
    advice = "Use max_order={order}, or scan, which keeps only the best subsets."
    admit = partial(require_place, partial(_demand, model), order, runner, advice)
    if dry_run:
        return forecast(_demand(model, order), admit, lambda: _timed_seconds(model, order, runner), runner)
    runner.expect(admit().seconds)

    def settings() -> dict[str, Any]:
        own = {"the job": "landscape", "max_order": order, "missing": missing, "random_state": seed}
        return own | model_settings(model, details, [question.dataset])

    land = carried_out(lambda: _computed(model, details, order, seed, runner), settings, details, runner)
    return replace(land, _n_jobs=n_jobs)


def load(path: PathLike) -> Landscape | Hits:
    """Open a result that `save` wrote, or a finished store. Its arrays are checked, then mapped instead of read."""
    return restored(path)


def _computed(model: Model, details: Details, order: int, seed: int, runner: Runner) -> Landscape:
    layers = [entropies_in_column_order(model, k, runner) for k in range(1, order + 1) if model.shares_entropies]
    notes = _singular_notes(model, [entropies for entropies, _ in layers])
    announce(notes)
    return Landscape(
        **details_of(replace(details, notes=(*details.notes, *notes))),
        max_order=order,
        random_state=seed,
        _dataset=model.dataset,
        _members=tuple(sorted(model.roles.members)),
        _entropies=[entropies for entropies, _ in layers],
        _alone=[alone for _, alone in layers],
        _folder=runner.scratch_folder,
    )


def _singular_notes(model: Model, layers: Sequence[Array]) -> list[str]:
    """Name the first subset whose entropy is not a finite number. Its supersets share its fault."""
    members = np.sort(model.roles.members)
    for order, entropies in enumerate([] if model.counts_cells else layers, 1):
        for start, piece in pieces(entropies):
            if len(faulty := np.flatnonzero(~np.isfinite(model.settle(piece)))):
                names = model.dataset.names(members[unrank(start + faulty[:1], len(members), order)[0]])
                return [too_few_rows(names) if np.isnan(piece[faulty[0]]) else exactly_dependent(names)]
    return []


def _passes(model: Model, order: int) -> list[Pass]:
    wholes = (Block.whole(len(model.roles.members), k) for k in range(1, order + 1))
    return [Pass(whole, model.seconds(whole, None)) for whole in wholes]


def _demand(model: Model, order: int) -> Demand:
    subsets = sum(comb(len(model.roles.members), k) for k in range(1, order + 1))
    if subsets > MOST_SUBSETS:
        return Demand(subsets, 0, 0)
    seconds = sum(each.whole.size * each.seconds for each in _passes(model, order))
    return Demand(subsets, 8 * subsets, seconds, tables=8 * subsets)


def _timed_seconds(model: Model, order: int, runner: Runner) -> float:
    estimating = sampled_seconds([Sampled(each, model.entropies) for each in _passes(model, order)], runner)
    return estimating + _demand(model, order).subsets * keeping_seconds()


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
