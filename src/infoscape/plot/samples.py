"""Charts in the table's own terms: its rows as points, and its columns as pixels."""

from collections import Counter
from collections.abc import Hashable, Sequence
from math import isqrt, prod
from typing import Any

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset, Names
from infoscape.data.tables import raw_columns
from infoscape.errors import InfoscapeError
from infoscape.lattice.measures import measure_named
from infoscape.plot.charts import PALETTE, Axis, Cells, Chart, Points, Scale, joined, short
from infoscape.plot.wording import as_tuple, capital, with_roles, with_units
from infoscape.results.landscapes import Landscape
from infoscape.results.scans import Hits

MOST_POINTS = 3000
JITTER = 0.3
HEAVY_TAIL = 10
"""A positive column whose largest value is this many medians is drawn by its logarithm."""


def scatter_chart(data: Any, columns: Any, title: str = "") -> Chart:
    """The last of three or four columns is the colour."""
    raw = raw_columns(data)
    positions = Names(column.name for column in raw).positions(columns)
    if not 2 <= len(positions) <= 4:
        raise InfoscapeError(f"A scatter plot takes 2, 3 or 4 columns, not {len(positions)}.")
    dataset, rng = Dataset.from_raw([raw[j] for j in positions]), np.random.default_rng(0)
    complete = np.flatnonzero(dataset.is_complete(range(len(positions))))
    if not len(complete):
        raise InfoscapeError(f"No row has all of {joined(column.name for column in dataset.columns)}.")
    chosen = dataset.take(rng.permutation(complete)[:MOST_POINTS]).columns
    placed = [_placed(column, rng) for column in chosen[: max(2, len(chosen) - 1)]]
    (x, x_axis), (y, y_axis) = placed[:2]
    z, z_axis = placed[2] if placed[2:] else (None, None)
    points = Points(x, y, size=6 if len(x) <= 300 else 3.5, z=z)
    sampled = f" ({MOST_POINTS:,} of {len(complete):,} rows)" if len(complete) > MOST_POINTS else ""
    return Chart(
        (title or joined(column.name for column in chosen)) + sampled,
        x_axis,
        y_axis,
        _coloured(points, chosen[-1]) if len(chosen) > 2 else [points],
        z=z_axis,
        height=5,
    )


def _numbers(column: Column) -> tuple[Array, str]:
    if column.is_label:
        return column.codes.astype(float), f"{short(column.name)} (labels in order)"
    values = column.levels[column.codes].astype(float)
    if values.min() > 0 and values.max() > HEAVY_TAIL * np.median(values):
        return np.log10(values), f"log10 {short(column.name)}"
    return values, short(column.name)


def _level_names(column: Column) -> list[str]:
    return [f"{level:.4g}" if isinstance(level, float) else short(level) for level in column.levels.tolist()]


def _placed(column: Column, rng: np.random.Generator) -> tuple[Array, Axis]:
    """Equal values of a column with few are spread a little, so that they can be seen."""
    if column.is_label or column.kind == "discrete":
        spread = column.codes + rng.uniform(-JITTER, JITTER, len(column.codes))
        return spread, Axis(short(column.name), _level_names(column), (-0.5, len(column.levels) - 0.5))
    values, label = _numbers(column)
    return values, Axis(label)


def _coloured(points: Points, column: Column) -> list[Points]:
    if len(column.levels) > len(PALETTE):
        values, label = _numbers(column)
        low, high = np.quantile(np.nan_to_num(values), [0.01, 0.99], method="nearest")
        return [points._replace(colour=(np.clip(values, low, high), Scale(label, low, high, "bold")))]
    # One mark keeps the rows in random order: a class drawn on top would look commoner than it is.
    nowhere = np.full(1, np.nan)
    keys = [
        Points(nowhere, nowhere, f"{short(column.name)} = {name}", colour, z=None if points.z is None else nowhere)
        for name, colour in zip(_level_names(column), PALETTE, strict=False)
    ]
    return [points._replace(colour=[PALETTE[code] for code in column.codes]), *keys]


def image_chart(result: Landscape | Hits, measure: str, shape: Sequence[int] | None, target: Any, given: Any) -> Chart:
    if isinstance(result, Hits):
        counts = Counter(name for subset in result.table["subset"] for name in subset)
        others: set[Hashable] = {*result.left_out, *result.target, *result.given}
        values = np.array([counts[name] for name in result.kinds if name not in others], float)
        subject, label = with_roles(result.measure, result.target, result.given), "Hits that hold the pixel"
    else:
        subject, label = with_roles(measure, target, given), with_units(measure, result)
        if measure_named(measure).is_dependence and not as_tuple(target):
            pairs = result.matrix(measure, given=given).to_numpy()
            values = pairs.mean(axis=1, where=~np.eye(len(pairs), dtype=bool))
            subject = f"mean {subject} with another pixel"
        else:
            values = result.values(measure, 1, target=target, given=given)
    shape = tuple(shape or (isqrt(len(values)),) * 2)
    if len(shape) != 2 or prod(shape) != len(values):
        raise InfoscapeError(
            f"{len(values)} columns do not fill an image of shape {shape}. Pass shape=(rows, columns)."
        )
    y, x = (np.arange(size + 1) - 0.5 for size in shape)
    return Chart(
        capital(subject),
        Axis("Pixel column", limits=(x[0], x[-1]), is_whole=True),
        Axis("Pixel row", limits=(y[-1], y[0]), is_whole=True),
        [Cells(x, y, values.reshape(shape), Scale.of(label, values))],
        is_square=True,
    )
