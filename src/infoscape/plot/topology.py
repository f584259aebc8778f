"""Charts of paths, complexes and persistence."""

from textwrap import shorten
from typing import TYPE_CHECKING

import numpy as np

from infoscape.errors import whole_number
from infoscape.plot.charts import (
    GREY,
    MOST_TICKS,
    PALE,
    Axis,
    Chart,
    Line,
    Mark,
    Patches,
    Points,
    joined,
    padded,
    palette,
    short,
)
from infoscape.plot.checks import check_frame
from infoscape.plot.groups import leading_groups, membership_chart
from infoscape.plot.networks import Ring, arcs
from infoscape.plot.wording import capital, spoken
from infoscape.topology.complexes import InformationComplex, Subset

if TYPE_CHECKING:
    import pandas as pd

MOST_PATHS = 300
LONGEST_PATH_NAME = 80
MOST_PATCHES = 6


def paths_chart(paths: "pd.DataFrame", n: int) -> Chart:
    """The first `n` paths have colours and names. The others lie behind them."""
    check_frame(paths, "values", "information_paths")
    n, marks = min(whole_number("n", n), len(paths)), list[Mark]()
    steps = [np.array([np.arange(len(values)) + 1, values]) for values in paths["values"][:MOST_PATHS]]
    if steps[n:]:
        x, y = np.hstack([np.pad(points, ((0, 0), (0, 1)), constant_values=np.nan) for points in steps[n:]])
        marks += [Line(x, y, "other paths", PALE, 1)]
    for (x, y), path, colour in zip(steps, paths["path"], palette(n), strict=False):
        name = shorten(" → ".join(map(short, path)), LONGEST_PATH_NAME, placeholder=" …")
        hover = [joined(path[:length]) for length in range(1, len(path) + 1)]
        marks += [Line(x, y, name, colour), Points(x, y, "", colour, 6, hover)]
    measure = spoken(paths.attrs["measure"])
    return Chart(
        f"{capital(paths.attrs['direction'])} paths of {measure}",
        Axis("Order (columns on the path)", is_whole=True),
        Axis(f"{capital(measure)} ({paths.attrs['units']})"),
        marks,
        height=5,
    )


def complex_chart(result: InformationComplex) -> Chart:
    """Patches hide each other, so a complex with many is drawn as rows of dots."""
    facets = [facet for facet in result.facets if len(facet) > 1]
    if sum(len(facet) > 2 for facet in facets) <= MOST_PATCHES:
        return _patches_chart(result.columns, facets)
    shown = facets[: leading_groups(facets[:MOST_TICKS], MOST_TICKS)]
    sizes = Axis("Columns in the facet", [str(len(facet)) for facet in shown])
    return membership_chart(_facets_title(len(shown), len(facets)), result.columns, shown, sizes)


def _facets_title(n_shown: int, n_facets: int) -> str:
    count = f"the first {n_shown} of {n_facets:,}" if n_shown < n_facets else n_facets or "no"
    return f"Information complex: {count} facets beyond single columns"


def _patches_chart(columns: Subset, facets: list[Subset]) -> Chart:
    """Each facet of three or more columns is a translucent patch, and smaller ones lie on top."""
    ring = Ring(columns, facets, np.ones(len(facets)))
    shown, marks = facets[: ring.n_shown], list[Mark]()
    sizes = sorted({len(facet) for facet in shown}, reverse=True)
    for size, colour in zip(sizes, palette(len(sizes))[::-1], strict=True):
        corners = [ring.places(facet) for facet in shown if len(facet) == size]
        outlines = [np.transpose(arcs(points, np.roll(points, -1, axis=0))) for points in corners]
        if size > 2:
            closed = [outline[~np.isnan(outline[:, 0])] for outline in outlines]
            marks += [Patches(closed, "", colour, 0.25 / len(closed) ** 0.5)]
        x, y = np.vstack(outlines).T
        marks += [Line(x, y, f"{size} columns", colour, 0.6 if size > 2 else 1.5)]
    return ring.chart(_facets_title(len(shown), len(facets)), marks)


def persistence_chart(diagram: "pd.DataFrame") -> Chart:
    check_frame(diagram, "birth", "information_persistence")
    low, high = padded(diagram["birth"].to_numpy(), diagram["death"].to_numpy())
    never, ends = high + 0.04 * (high - low), np.array([low, high])
    marks: list[Mark] = [Line(ends, ends, "", GREY, 1), Line(ends, np.full(2, never), "never dies", GREY, 1, True)]
    groups = diagram.groupby("dimension")
    for (dimension, classes), colour in zip(groups, palette(len(groups)), strict=True):
        hover = [f"born with {joined(subset)}" for subset in classes["birth_subset"]]
        deaths = np.minimum(classes["death"].to_numpy(), never)
        marks += [Points(classes["birth"].to_numpy(), deaths, f"dimension {dimension}", colour, 6, hover)]
    units = diagram.attrs["units"]
    return Chart(
        f"Persistence of {spoken(diagram.attrs['measure'])}",
        Axis(f"Birth ({units})", limits=(low, high)),
        Axis(f"Death ({units})", limits=(low, never + 0.04 * (high - low))),
        marks,
    )
