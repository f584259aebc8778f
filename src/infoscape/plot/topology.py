"""Charts of paths, complexes and persistence."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError, whole_number
from infoscape.plot.charts import (
    BLUE,
    GREY,
    PALE,
    Axis,
    Chart,
    Labels,
    Line,
    Mark,
    Patches,
    Points,
    joined,
    padded,
    palette,
    segments,
    short,
)
from infoscape.plot.networks import Ring, arcs
from infoscape.plot.wording import capital, spoken
from infoscape.topology.complexes import InformationComplex

if TYPE_CHECKING:
    import pandas as pd

MOST_PATHS = 300
LABEL_GAP = 0.035
"""The least distance between labels, as a share of the axis."""


def paths_chart(paths: "pd.DataFrame", n: int) -> Chart:
    """The first `n` paths have colours and names. The others lie behind them."""
    _check(paths, "values", "information_paths")
    n, marks = min(whole_number("n", n), len(paths)), list[Mark]()
    steps = [np.column_stack([np.arange(len(values)) + 1, values]) for values in paths["values"][:MOST_PATHS]]
    limits = padded(*(points[:, 1] for points in steps))
    if steps[n:]:
        marks += [Line(*np.vstack([[*points, [np.nan] * 2] for points in steps[n:]]).T, "other paths", PALE, 1)]
    for points, path, colour in zip(steps, paths["path"], palette(n), strict=False):
        hover = [joined(path[:length]) for length in range(1, len(path) + 1)]
        marks += [
            Line(points[:, 0], points[:, 1], "", colour),
            Points(points[:, 0], points[:, 1], "", colour, 6, hover),
        ]
    for order in range(1, max(map(len, steps), default=0) + 1):
        reached = [
            (points[order - 1, 1], path[order - 1])
            for points, path in zip(steps[:n], paths["path"], strict=False)
            if len(path) >= order
        ]
        if reached := sorted(reached, key=lambda step: step[0]):
            heights = _apart([height for height, _ in reached], LABEL_GAP * (limits[1] - limits[0]))
            limits = (limits[0], max(limits[1], heights[-1] + LABEL_GAP * (limits[1] - limits[0])))
            marks += [Labels(np.full(len(heights), order), heights, [short(name) for _, name in reached])]
    measure, longest = spoken(paths.attrs["measure"]), max(map(len, steps), default=1)
    return Chart(
        f"{capital(paths.attrs['direction'])} paths of {measure}",
        Axis("Step (each adds the column named)", limits=(0.8, longest + 0.2 * (longest + 1)), is_whole=True),
        Axis(f"{capital(measure)} ({paths.attrs['units']})", limits=limits),
        marks,
    )


def _apart(rising: list[float], gap: float) -> Array:
    """Move heights up until no two are closer than `gap`."""
    steps = gap * np.arange(len(rising))
    return np.maximum.accumulate(rising - steps) + steps


def complex_chart(result: InformationComplex) -> Chart:
    """Each facet of three or more columns is a translucent polygon, the largest first."""
    facets = [facet for facet in result.facets if len(facet) > 1]
    ring = Ring(result.columns, facets, np.ones(len(facets)))
    shown, marks = facets[: ring.n_shown], list[Mark]()
    sizes = sorted({len(facet) for facet in shown} - {2})
    for size, colour in zip(sizes, palette(len(sizes) + 1)[1:], strict=True):
        polygons = [ring.places(facet) for facet in shown if len(facet) == size]
        marks += [Patches(polygons, f"facets of {size}", colour, max(0.04, 0.3 / len(polygons) ** 0.5))]
    larger = dict.fromkeys(pair for facet in shown if len(facet) > 2 for pair in combinations(facet, 2))
    sides, alone = (
        np.reshape([ring.places(pair) for pair in pairs], (-1, 2, 2))
        for pairs in (larger, [facet for facet in shown if len(facet) == 2])
    )
    marks += [Line(*segments(sides[:, 0], sides[:, 1]), "", GREY, 0.6)] if len(sides) else []
    marks += [Line(*arcs(alone[:, 0], alone[:, 1]), "facets of 2", BLUE)] if len(alone) else []
    count = f"the first {len(shown)} of {len(facets):,}" if len(shown) < len(facets) else len(facets) or "no"
    return ring.chart(f"Information complex: {count} facets of two or more columns", marks)


def persistence_chart(diagram: "pd.DataFrame") -> Chart:
    _check(diagram, "birth", "information_persistence")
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


def _check(frame: "pd.DataFrame", column: str, source: str) -> None:
    if "units" not in getattr(frame, "attrs", ()) or column not in frame:
        raise InfoscapeError(f"This figure takes the frame that {source} returns.")
