"""Charts of pairs and small groups: matrices, and graphs drawn on a ring."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.lattice.ranks import unrank
from infoscape.plot.charts import (
    BLACK,
    BLUE,
    RED,
    Axis,
    Chart,
    Labels,
    Line,
    Mark,
    Points,
    Scale,
    short,
    square_matrix,
)
from infoscape.plot.groups import Group, leading_groups
from infoscape.plot.wording import capital, units_after, with_roles, with_units
from infoscape.results.frames import stacked, subset_columns
from infoscape.results.landscapes import Landscape

if TYPE_CHECKING:
    import pandas as pd

MOST_NODES = 60
MOST_GROUPS = 120
WIDTHS = (0.5, 1.5, 2.8, 4.5)


def matrix_chart(land: Landscape, measure: str, target: Any, given: Any, clustered: bool) -> Chart:
    frame = land.matrix(measure, target=target, given=given)
    values = frame.to_numpy(copy=True)
    np.fill_diagonal(values, np.nan)  # a column's own entropy would take up the whole scale
    order = _like_beside_like(np.abs(values)) if clustered else np.arange(len(values))
    title, scale = f"{capital(with_roles(measure, target, given))}, for each pair", with_units(measure, land)
    return square_matrix(title, frame.columns[order], values[np.ix_(order, order)], Scale.of(scale, values))


class Ring:
    """Places for the columns of as many groups as stay legible. Groups come in falling order of importance."""

    def __init__(self, columns: Sequence[Hashable], groups: Sequence[Group], weights: Array) -> None:
        self.n_shown = leading_groups(groups[:MOST_GROUPS], MOST_NODES)
        linked = {name for group in groups[: self.n_shown] for name in group}
        self.names = [name for name in columns if name in linked or len(columns) <= MOST_NODES]
        index, closeness = {name: j for j, name in enumerate(self.names)}, np.zeros((len(self.names),) * 2)
        for group, weight in zip(groups[: self.n_shown], weights, strict=False):
            members = [index[name] for name in group]
            closeness[np.ix_(members, members)] += weight
        self.names = [self.names[j] for j in _like_beside_like(closeness)]
        # Even steps in height, rather than in angle, keep the labels apart.
        right, left = (np.linspace(1, -1, 2 * n + 1)[1::2] for n in ((len(index) + 1) // 2, len(index) // 2))
        self.points = np.column_stack(
            [np.append(np.sqrt(1 - right**2), -np.sqrt(1 - left**2)), np.append(right, -left)]
        )

    def places(self, group: Group) -> Array:
        """In order round the ring."""
        return self.points[sorted(self.names.index(name) for name in group)]

    def chart(self, title: str, marks: Sequence[Mark]) -> Chart:
        (x, y), texts, half = self.points.T, [short(name) for name in self.names], (len(self.names) + 1) // 2
        size = 9 if len(texts) <= 40 else 7
        nodes: list[Mark] = [
            Points(x, y, "", BLACK, size - 2, [str(name) for name in self.names]),
            Labels(x[:half], y[:half], texts[:half], "right", size),
            Labels(x[half:], y[half:], texts[half:], "left", size),
        ]
        reach = 1.1 + 0.0042 * size * max(map(len, texts), default=0)
        x_axis, y_axis = Axis(limits=(-reach, reach), is_hidden=True), Axis(limits=(-1.05, 1.05), is_hidden=True)
        return Chart(title, x_axis, y_axis, [*marks, *nodes], is_square=True, height=5.5)


def network_chart(
    columns: Sequence[Hashable], pairs: "pd.DataFrame", title: str, units: str, n_pairs: int | None = None
) -> Chart:
    """`pairs` has a subset and a value in each row. If they are only the strongest, `n_pairs` counts all."""
    pairs = pairs.dropna(subset="value").sort_values("value", key=np.abs, ascending=False, kind="stable")
    values = pairs["value"].to_numpy()
    largest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    shares = np.minimum(np.abs(values) / largest, 1)
    ring = Ring(columns, pairs["subset"].tolist(), shares)
    ends = np.reshape([ring.places(pair) for pair in pairs["subset"][: ring.n_shown]], (-1, 2, 2))
    grades = np.minimum(shares[: ring.n_shown] * len(WIDTHS), len(WIDTHS) - 1).astype(int)
    marks = []
    for sign, colour in ((1, BLUE), (-1, RED)):
        for grade, width in enumerate(WIDTHS):
            if (chosen := (grades == grade) & (np.copysign(1, values[: ring.n_shown]) == sign)).any():
                sizes = np.abs(values[: ring.n_shown][chosen])
                name = " to ".join(dict.fromkeys(f"{sign * size:.2g}" for size in (sizes.min(), sizes.max()))) + units
                marks.append(Line(*arcs(ends[chosen, 0], ends[chosen, 1]), name, colour, width))
    n_pairs = n_pairs or len(pairs)
    count = f"the strongest {ring.n_shown} of {n_pairs:,}" if ring.n_shown < n_pairs else n_pairs or "none"
    return ring.chart(f"{title}: {count}", marks)


def arcs(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Links bow towards the centre, so that those between neighbours do not hide along the ring."""
    t = np.append(np.linspace(0, 1, 16), np.nan)[:, None, None]
    bends = (starts + ends) / 2 * np.clip(0.85 - np.hypot(*(starts - ends).T), 0.3, 1)[:, None]
    x, y = ((1 - t) ** 2 * starts + 2 * t * (1 - t) * bends + t**2 * ends).T.reshape(2, -1)
    return x, y


def landscape_network_chart(land: Landscape, measure: str, level: float | None, given: Any) -> Chart:
    subject = with_roles(measure, None, given)
    if level is None:
        values = land.values(measure, 2, given=given)
        sizes, members = np.nan_to_num(np.abs(values), nan=-1), np.array(land._roles(2, None, given).members)
        strongest = np.sort(np.argpartition(-sizes, min(MOST_GROUPS, len(sizes)) - 1)[:MOST_GROUPS])
        columns = subset_columns(land._dataset, members[unrank(strongest, len(members), 2)])
        pairs, count = stacked([columns | {"value": values[strongest]}]), int(np.count_nonzero(sizes >= 0))
    else:
        pairs, count = land.network(measure, level=level, given=given), None
    title = f"Pairs by {subject}" + ("" if level is None else f", significant at {level:g}")
    return network_chart(land.columns, pairs, title, units_after(measure, land), count)


def _like_beside_like(closeness: Array) -> Array:
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(closeness) < 3:
        return np.arange(len(closeness))
    pairs = closeness[np.triu_indices(len(closeness), 1)]
    most = pairs[np.isfinite(pairs)].max(initial=0)
    return leaves_list(
        linkage(most - np.nan_to_num(pairs, posinf=most), "average", optimal_ordering=len(closeness) < 300)
    )
