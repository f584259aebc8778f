"""The command that computes a landscape, and the options that commands start from."""

import infoscape as isc
from infoscape.cli.options import (
    Direction,
    Estimation,
    File,
    Input,
    Output,
    Running,
    Testing,
    parse_orders,
)
from infoscape.cli.printing import show, show_forecast

INPUT, ESTIMATION, TESTING, RUNNING, OUTPUT = Input(), Estimation(), Testing(), Running(), Output()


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
    running: Running = RUNNING,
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
    land = isc.landscape(table, max_order, **input.keywords(table), **estimation.keywords(), **running.keywords(output))
    if running.dry_run:
        return show_forecast(land, output.format)
    output.save(land)
    highest = min(2, land.max_order) if definition.pairwise else land.max_order
    listed = listed or list(range(min(2, highest), highest + 1))
    extremes = pd.concat([land.top(measure, order, top, direction) for order in listed])
    facts = {"measure": measure, "max_order": land.max_order, "subsets": land.n_subsets}
    show(f"{land.title}, by {measure}, with chance from {land.null}", extremes, land, output.format, **facts)
