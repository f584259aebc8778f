"""Stream through subsets and keep the best."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal, overload

from infoscape.api.cohort_findings import PlannedCohort
from infoscape.api.findings import PlannedScan
from infoscape.api.long_jobs import carried_out, forecast, settle_device
from infoscape.api.subset_jobs import Request, require_support
from infoscape.engine.budget import require_place
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Estimator
from infoscape.files.folders import PathLike
from infoscape.inference.irreducibility import has_top_term
from infoscape.results.forecasts import Forecast
from infoscape.results.scans import Hits

Orders = int | Iterable[int] | None


@overload
def scan(data: Any, measure: str, orders: Orders = ..., *, dry_run: Literal[False] = ..., **options: Any) -> Hits: ...
@overload
def scan(data: Any, measure: str, orders: Orders = ..., *, dry_run: Literal[True], **options: Any) -> Forecast: ...
def scan(  # type: ignore[misc]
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
    store: PathLike | None = None,
    executor: Any = None,
    device: str = "cpu",
    dry_run: bool = False,
) -> Hits | Forecast:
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
    request, runner = Request.among(locals()), Runner(n_jobs, progress, store, executor, device=device)
    setup = request.setup(runner.share)
    model, wholes = setup.model, setup.wholes()
    if setup.by_irreducibility and (
        setup.cohort or setup.direction != "highest" or not has_top_term(model.dataset, model.roles, setup.orders[0])
    ):
        raise InfoscapeError(
            "rank_by='irreducibility' needs rows, direction='highest', and three variables with the target. "
            "It does not apply to a cohort."
        )
    obstacle = "cohorts" if setup.cohort else "ranking by irreducibility" if setup.by_irreducibility else None
    settle_device(runner, model, setup.details, setup.orders[-1], subsets is not None, obstacle)
    plan = PlannedCohort(setup, setup.cohort, wholes) if setup.cohort else PlannedScan(setup, wholes)

    def admit() -> None:
        advice = "Use orders up to {order}, or fewer columns or permutations."
        runner.expect(require_place(plan.demand_at, setup.orders[-1], runner, advice).seconds)
        if setup.skips_undersampled and subsets is None and not setup.cohort:
            require_support(model, wholes[-1])

    if dry_run:
        return forecast(plan.demand_at(setup.orders[-1]), admit, partial(plan.timed_seconds, runner), runner)
    admit()
    return carried_out(partial(plan.run, runner), setup.settings, setup.details, runner)
