"""What a scan and a search settle alike before they start: the question, the orders and the model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from infoscape.api.arguments import with_roles_as_columns
from infoscape.api.cohorts import Cohort, cohort_of, for_cohort, settled_direction
from infoscape.api.conditions import condensed
from infoscape.api.long_jobs import digest, model_settings
from infoscape.api.preparation import Question, Table, table_question
from infoscape.data.tables import check_indexes
from infoscape.engine.ranking import DIRECTIONS, Ranker
from infoscape.engine.values import block_of_columns
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import Estimator, Model, Share
from infoscape.estimators.choice import chosen, for_scan
from infoscape.estimators.gaussian import Copula
from infoscape.inference.nulls import NULLS
from infoscape.lattice.measures import Measure, measure_named
from infoscape.lattice.ranks import Block
from infoscape.results.details import Details, checked_base

PROBED_SUBSETS = 32
BYTES_PER_HIT = 300


@dataclass(frozen=True, kw_only=True)
class Setup:
    """A request, checked and bound to its data."""

    question: Question
    """For a cohort, that of its shortest subject. So are `details` and `model`."""
    details: Details
    model: Model
    cohort: Cohort | None
    measure: Measure
    orders: Sequence[int]
    subsets: Sequence[tuple[int, ...]] | None
    top: int
    direction: str
    skips_undersampled: bool
    by_irreducibility: bool
    permutations: int | None
    null: str
    seed: int

    @property
    def ranker(self) -> Ranker:
        return Ranker(self.top, self.direction, self.details.rows, self.skips_undersampled, self.measure.is_dependence)

    def wholes(self) -> list[Block]:
        """The subsets that a scan visits, by order."""
        members = self.model.roles.members
        if self.subsets is None:
            return [Block.whole(len(members), order) for order in self.orders]
        for name in self.question.dataset.names({j for subset in self.subsets for j in subset} - set(members)):
            reason = self.question.left_out.get(name, "the target or given")
            raise InfoscapeError(f"Column {name!r} cannot be in a subset: it is {reason}.")
        lists = ([subset for subset in self.subsets if len(subset) == order] for order in self.orders)
        return [block_of_columns(self.model, np.array(listed)) for listed in lists]

    def up_to(self, wholes: Sequence[Block], order: int) -> list[Block]:
        """What a scan of `wholes` would visit if it stopped at this order."""
        visited = [whole for whole in wholes if whole.order <= order]
        is_below = wholes and not visited and order >= self.measure.least_order
        return [Block.whole(wholes[0].n, order)] if is_below else visited

    def settings(self) -> dict[str, Any]:
        """All that a scan's result depends on."""
        questions = self.cohort.questions if self.cohort else [self.question]
        return {
            "the job": "scan",
            "measure": self.measure.name,
            "orders": list(self.orders),
            "subsets": self.subsets and digest(map(np.array, self.subsets)),
            "top": self.top,
            "direction": self.direction,
            "rank_by": "irreducibility" if self.by_irreducibility else "value",
            "permutations": self.permutations,
            "null": self.null,
            "random_state": self.seed,
            "missing": self.question.missing,
            **model_settings(self.model, self.details, [question.dataset for question in questions]),
            "estimator='auto'": self.skips_undersampled,
            "subjects": self.cohort and digest([np.frombuffer(self.cohort.description.encode(), np.uint8)]),
        }


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments that `scan` and `search` share, as the user gave them."""

    data: Any
    measure: str
    orders: int | Iterable[int] | None
    top: int
    direction: str
    target: Any
    given: Any
    columns: Any
    subject: Any
    groups: Any
    covariate: Any
    censored: Any
    permutations: int | None
    null: str
    estimator: Estimator | str
    base: float
    categorical: Any
    weights: Any
    missing: str
    random_state: int
    subsets: Iterable[Any] | None = None
    rank_by: str = "value"

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Request":
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})

    def setup(self, share: Share) -> Setup:
        measure, base = measure_named(self.measure), checked_base(self.base)
        check_choice("direction", self.direction, ("auto", *DIRECTIONS))
        check_choice("null", self.null, NULLS)
        check_choice("rank_by", self.rank_by, ("value", "irreducibility"))
        top, seed = whole_number("top", self.top), whole_number("random_state", self.random_state, 0)
        count = None if self.permutations is None else whole_number("permutations", self.permutations or 0, 0)
        design = {name: getattr(self, name) for name in ("subject", "groups", "covariate", "censored")}
        cohort = cohort_of(self.data, self.categorical, self.weights, **design)
        if cohort:
            table, target, given = cohort.table, self.target, self.given
        else:
            check_indexes(self.data, self.weights)
            data, target, given = with_roles_as_columns(self.data, self.target, self.given)
            table = Table.of(data, self.categorical, self.weights, share)
        explicit, (asked, subsets) = chosen(self.estimator, table.dataset), self._asked(table)
        if cohort:
            question = cohort.question(self.missing, asked, target, given, seed)
        else:
            question = table_question(table, self.missing, asked, target, given)
        if count or self.rank_by == "irreducibility":
            question.expand_rows()
        orders = _checked_orders(question, measure, self.orders if subsets is None else map(len, subsets))
        if explicit is None and not cohort and measure.is_about_target:
            question = condensed(question)
        model, details = _bound_model(question, explicit, measure, orders[-1], base, is_cohort=bool(cohort))
        model.needs_offsets = not measure.is_dependence or orders[0] + bool(model.roles.target) < 2
        return Setup(
            question=question,
            details=details,
            model=model,
            cohort=cohort,
            measure=measure,
            orders=orders,
            subsets=subsets,
            top=top,
            direction=settled_direction(self.direction, cohort),
            skips_undersampled=explicit is None,
            by_irreducibility=self.rank_by == "irreducibility",
            permutations=count,
            null=self.null,
            seed=seed,
        )

    def _asked(self, table: Table) -> tuple[Sequence[int] | None, list[tuple[int, ...]] | None]:
        """The positions of the chosen columns and of the chosen subsets, if there are any."""
        positions = table.dataset.lookup.positions
        if self.subsets is None:
            return None if self.columns is None else positions(self.columns), None
        if self.orders is not None or self.columns is not None:
            raise InfoscapeError("subsets already names the orders and columns. Pass one or the other.")
        subsets = list(dict.fromkeys(tuple(sorted(positions(subset))) for subset in self.subsets))
        return tuple({position for subset in subsets for position in subset}), subsets


def _checked_orders(question: Question, measure: Measure, orders: int | Iterable[int] | None) -> list[int]:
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


def _bound_model(
    question: Question, explicit: Estimator | None, measure: Measure, order: int, base: float, is_cohort: bool
) -> tuple[Model, Details]:
    """The model for subsets up to this order. With no `explicit` estimator, the data choose one."""
    estimator = explicit or (for_cohort if is_cohort else for_scan)(question.dataset, question.roles, order, measure)
    estimator.check(measure)
    if explicit is None and isinstance(estimator, Copula):
        lack = "allow too few bins to compare subjects" if is_cohort else "are too few for bins"
        question.notes.append(f"The rows {lack} at order {order}, so Copula is used. It sees only monotone dependence.")
    dataset, details = question.prepared(estimator, order, base)
    return details.estimator.model(dataset, question.roles), details


def require_support(model: Model, whole: Block) -> None:
    """Refuse an order of which even the best-filled subset, which comes first, is undersampled."""
    if model.counts_cells and model.entropies(whole.sample(PROBED_SUBSETS)).undersampled().all():
        fixes = ["a lower order"] * (whole.order > 1) + ["fewer columns in given"] * bool(model.roles.given)
        raise InfoscapeError(
            f"{model.dataset.n_rows:,} rows cannot support order {whole.order}: too many are alone in their cell, "
            f"so chance would look like dependence. Use {', '.join(fixes) or 'columns of fewer levels'}, "
            "estimator='copula' for monotone dependence, or estimator='binned' to count them anyway."
        )
