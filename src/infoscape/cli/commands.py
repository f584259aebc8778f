"""The commands. Each reads a table, calls the function of the same name, and prints."""

from typing import Literal

import infoscape as isc
from infoscape.cli.cohorts import Cohort, subject_facts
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

INPUT, COHORT, ESTIMATION, TESTING, OUTPUT = Input(), Cohort(), Estimation(), Testing(), Output()


def landscape(
    file: File,
    /,
    *,
    max_order: int | None = None,
    measure: str = "co_information",
    orders: str | None = None,
    top: int = 3,
    direction: Direction = "both",
    input: Input = INPUT,
    estimation: Estimation = ESTIMATION,
    output: Output = OUTPUT,
) -> None:
    """Compute the entropy of every subset of columns, and list the extreme subsets beside their chance level.

    Parameters
    ----------
    max_order
        The largest subsets. By default, the highest order that the rows and a few seconds support.
    measure
        The measure to list subsets by.
    orders
        The orders to list, such as 3 or 2-4. By default, all from 2 up.
    top
        How many subsets to list for each order and direction.
    direction
        Which end to list.
    """
    import pandas as pd

    from infoscape.lattice.measures import measure_named

    definition, listed = measure_named(measure), parse_orders(orders) if orders else []
    definition.formula(2, has_target=False)
    output.check()
    table = input.read(file)
    land = isc.landscape(table, max_order, **input.keywords(table), **estimation.keywords())
    output.save(land)
    highest = min(2, land.max_order) if definition.pairwise else land.max_order
    listed = listed or list(range(min(2, highest), highest + 1))
    extremes = pd.concat([land.top(measure, order, top, direction) for order in listed])
    facts = {"measure": measure, "max_order": land.max_order, "subsets": land.n_subsets}
    show(f"{land.title}, by {measure}", extremes, land, output.format, **facts)


def scan(
    file: File,
    /,
    measure: str | None = None,
    *,
    orders: str | None = None,
    top: int = 10,
    direction: Direction | None = None,
    target: Columns = None,
    given: Columns = None,
    subset: Columns = None,
    rank_by: Literal["value", "irreducibility"] = "value",
    input: Input = INPUT,
    cohort: Cohort = COHORT,
    estimation: Estimation = ESTIMATION,
    testing: Testing = TESTING,
    output: Output = OUTPUT,
) -> None:
    """Evaluate a measure on every subset of some orders, and list the best.

    Parameters
    ----------
    measure
        Such as o_information or synergy. By default, mutual_information with a target, else total_correlation.
    orders
        The sizes of the subsets, without the target: 3, or 2,4, or 3-8. Pairs by default.
    top
        How many subsets to keep for each order and direction.
    direction
        Which end to keep. By default the highest, or both against groups or a covariate.
    target
        The column that the measure is about.
    given
        Columns to condition on.
    subset
        Visit only this subset of columns. Repeat the option for more.
    rank_by
        With a target, irreducibility ranks by what a subset shows beyond its own subsets.
    """
    output.check()
    data, table, keywords = cohort.read(input, file, target, given)
    hits = isc.scan(
        data,
        measure or ("mutual_information" if target else "total_correlation"),
        None if orders is None else parse_orders(orders),
        top=top,
        direction=direction or "auto",
        rank_by=rank_by,
        target=column_keys(table, target),
        given=column_keys(table, given),
        subsets=[column_keys(table, [entry]) for entry in subset] if subset else None,
        **keywords,
        **estimation.keywords(),
        **testing.keywords(),
    )
    output.save(hits)
    facts = {"measure": hits.measure, "target": hits.target, "given": hits.given, "subsets": hits.n_subsets}
    show(hits.title, hits.table, hits, output.format, **facts, **subject_facts(hits))
