"""Groups of columns as rows of joined dots, which stay legible however much the groups overlap."""

from collections.abc import Hashable, Iterable, Sequence
from math import ceil

import numpy as np

from infoscape.data.columns import Array
from infoscape.plot.charts import BLUE, GREY, PALE, Axis, Chart, Line, Mark, Points, Scale, joined, segments, short

Group = Sequence[Hashable]


def leading_groups(groups: Sequence[Group], most_columns: int) -> int:
    """How many of the first groups hold no more than this many columns between them. The first always counts."""
    seen: set[Hashable] = set()
    for count, group in enumerate(groups):
        seen.update(group)
        if count and len(seen) > most_columns:
            return count
    return len(groups)


def membership_chart(
    title: str,
    columns: Iterable[Hashable],
    groups: Sequence[Group],
    y: Axis,
    colours: tuple[Array, Scale] | None = None,
) -> Chart:
    """`y` names the groups, and `colours` gives each a value. The columns that they use keep their order."""
    used = {name for group in groups for name in group}
    names, rows = [name for name in columns if name in used], np.arange(len(groups))
    members = [[names.index(name) for name in group] for group in groups]
    across, down = np.concatenate(members), np.repeat(rows, list(map(len, members)))
    ends = (np.column_stack([list(map(end, members)), rows]) for end in (min, max))
    hover = [joined(groups[row]) for row in down.tolist()]
    paint = (np.clip(colours[0], colours[1].low, colours[1].high)[down], colours[1]) if colours else BLUE
    marks: list[Mark] = [
        Points(np.tile(range(len(names)), len(rows)), np.repeat(rows, len(names)), "", PALE, 3),
        Line(*segments(*ends), "", GREY),
        Points(across, down, "", GREY, 10.5, hover),
        Points(across, down, "", paint, 9, hover),
    ]
    x = Axis(names=[short(name) for name in names], limits=(-0.6, len(names) - 0.4))
    return Chart(
        title, x, y._replace(limits=(len(rows) - 0.4, -0.6)), marks, height=max(3.5, 1.8 + ceil(len(rows) / 5))
    )
