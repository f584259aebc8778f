"""The commands that list the best subsets: by visiting them all, or by a search."""

from dataclasses import dataclass
from typing import Any, Literal

from cyclopts import Parameter

import infoscape as isc
from infoscape.cli.cohorts import Cohort, subject_facts
from infoscape.cli.commands import ESTIMATION, INPUT, OUTPUT, RUNNING, TESTING
from infoscape.cli.options import (
    Columns,
    Direction,
    Estimation,
    File,
    Input,
    Output,
    Running,
    Testing,
    column_keys,
    parse_orders,
)
from infoscape.cli.printing import show, show_forecast


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Goal:
    """What to look for.

    Parameters
    ----------
    top
        How many subsets to keep for each order and direction.
    direction
        Which end to keep. By default the highest, or both against groups or a covariate.
    target
        The column that the measure is about.
    given
        Columns to condition on.
    """

    top: int = 10
    direction: Direction | None = None
    target: Columns = None
    given: Columns = None

    def read(self, file: str, measure: str | None, input: Input, cohort: Cohort) -> tuple[Any, Any, dict[str, Any]]:
        """The data, a table in which to look up columns, and the keywords that say what to look for in it."""
        data, table, keywords = cohort.read(input, file, self.target, self.given)
        keywords |= {
            "measure": measure or ("mutual_information" if self.target else "total_correlation"),
            "top": self.top,
            "direction": self.direction or "auto",
            "target": column_keys(table, self.target),
            "given": column_keys(table, self.given),
        }
        return data, table, keywords


GOAL, COHORT = Goal(), Cohort()


def scan(
    file: File,
    /,
    measure: str | None = None,
    *,
    orders: str | None = None,
    goal: Goal = GOAL,
    subset: Columns = None,
    rank_by: Literal["value", "irreducibility"] = "value",
    input: Input = INPUT,
    cohort: Cohort = COHORT,
    estimation: Estimation = ESTIMATION,
    testing: Testing = TESTING,
    running: Running = RUNNING,
    output: Output = OUTPUT,
) -> None:
    """Evaluate a measure on every subset of some orders, and list the best.

    Parameters
    ----------
    measure
        Such as o_information or synergy. By default, mutual_information with a target, else total_correlation.
    orders
        The sizes of the subsets, without the target: 3, or 2,4, or 3-8. Pairs by default.
    subset
        Visit only this subset of columns. Repeat the option for more.
    rank_by
        With a target, irreducibility ranks by what a subset shows beyond its own subsets.
    """
    output.check()
    data, table, keywords = goal.read(file, measure, input, cohort)
    hits = isc.scan(
        data,
        orders=None if orders is None else parse_orders(orders),
        subsets=[column_keys(table, [entry]) for entry in subset] if subset else None,
        rank_by=rank_by,
        **keywords,
        **estimation.keywords(),
        **testing.keywords(),
        **running.keywords(output),
    )
    if running.dry_run:
        return show_forecast(hits, output.format)
    _deliver(hits, output, subsets=hits.n_subsets)


def search(
    file: File,
    /,
    measure: str | None = None,
    *,
    orders: str,
    method: Literal["annealing", "beam", "greedy"] = "annealing",
    restarts: int | None = None,
    sweeps: int = 20,
    width: int = 100,
    goal: Goal = GOAL,
    input: Input = INPUT,
    cohort: Cohort = COHORT,
    estimation: Estimation = ESTIMATION,
    testing: Testing = TESTING,
    output: Output = OUTPUT,
) -> None:
    """Look for the best subsets where there are too many to scan.

    Parameters
    ----------
    measure
        Such as o_information or synergy. By default, mutual_information with a target, else total_correlation.
    orders
        The sizes of the subsets, without the target: 10, or 6,8, or 3-12.
    method
        How to search.
    restarts
        The chains of annealing, or the starts of a greedy search. By default 32, or fewer if those would be slow.
    sweeps
        How often annealing redraws each member of a chain.
    width
        How many subsets a beam carries to the next order.
    """
    own: dict[str, Any] = {"method": method, "restarts": restarts, "sweeps": sweeps, "width": width}
    output.check()
    data, _, keywords = goal.read(file, measure, input, cohort)
    hits = isc.search(
        data, orders=parse_orders(orders), **own, **keywords, **estimation.keywords(), **testing.keywords()
    )
    _deliver(hits, output, search=hits.search)


def _deliver(hits: "isc.Hits", output: Output, **facts: Any) -> None:
    output.save(hits)
    facts = {"measure": hits.measure, "target": hits.target, "given": hits.given, **facts, **subject_facts(hits)}
    show(hits.title, hits.table, hits, output.format, **facts)
