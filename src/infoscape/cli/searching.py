"""The command that searches where a scan would take too long."""

from typing import Literal

import infoscape as isc
from infoscape.cli.cohorts import Cohort, subject_facts
from infoscape.cli.commands import COHORT, ESTIMATION, INPUT, OUTPUT, TESTING
from infoscape.cli.options import (
    Columns,
    Direction,
    Estimation,
    File,
    Input,
    Output,
    Testing,
    column_keys,
    parse_orders,
)
from infoscape.cli.printing import show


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
    top: int = 10,
    direction: Direction | None = None,
    target: Columns = None,
    given: Columns = None,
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
    top
        How many subsets to keep for each order and direction.
    direction
        Which end to look for. By default the highest, or both against groups or a covariate.
    target
        The column that the measure is about.
    given
        Columns to condition on.
    """
    output.check()
    data, table, keywords = cohort.read(input, file, target, given)
    hits = isc.search(
        data,
        measure or ("mutual_information" if target else "total_correlation"),
        parse_orders(orders),
        method=method,
        restarts=restarts,
        sweeps=sweeps,
        width=width,
        top=top,
        direction=direction or "auto",
        target=column_keys(table, target),
        given=column_keys(table, given),
        **keywords,
        **estimation.keywords(),
        **testing.keywords(),
    )
    output.save(hits)
    facts = {"measure": hits.measure, "target": hits.target, "given": hits.given, "search": hits.search}
    show(hits.title, hits.table, hits, output.format, **facts, **subject_facts(hits))
