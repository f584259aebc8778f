"""What a scan and a search settle alike before they start: the orders, the estimator and its model."""

from collections.abc import Iterable

from infoscape.api.cohorts import for_cohort
from infoscape.api.preparation import Question
from infoscape.errors import InfoscapeError, whole_number
from infoscape.estimators.base import Estimator, Model
from infoscape.estimators.choice import for_scan
from infoscape.estimators.gaussian import Copula
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Block
from infoscape.results.details import Details

PROBED_SUBSETS = 32
BYTES_PER_HIT = 300


def checked_orders(question: Question, measure: Measure, orders: int | Iterable[int] | None) -> list[int]:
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


def bound_model(
    question: Question, explicit: Estimator | None, measure: Measure, order: int, base: float, is_cohort: bool
) -> tuple[Model, Details]:
    """The model for subsets up to this order. With no `explicit` estimator, the data choose one."""
    estimator = explicit or (for_cohort if is_cohort else for_scan)(question.dataset, question.roles, order, measure)
    estimator.check(measure)
    if explicit is None and isinstance(estimator, Copula):
        question.notes.append(
            f"The rows are too few for bins at order {order}, so Copula is used. It sees only monotone dependence."
        )
    dataset, details = question.prepared(estimator, order, base)
    return details.estimator.model(dataset, question.roles), details


def require_support(model: Model, whole: Block) -> None:
    """Refuse an order of which even the best-filled subset, which comes first, is undersampled."""
    if model.counts_cells and model.entropies(whole.sample(PROBED_SUBSETS)).undersampled().all():
        raise InfoscapeError(
            f"{model.dataset.n_rows:,} rows cannot support order {whole.order}: too many are alone in their cell, "
            "so chance would look like dependence. Use a lower order, or estimator='binned' to count them anyway."
        )
