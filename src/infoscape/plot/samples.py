"""Charts in the table's own terms: its rows as points, and its columns as pixels."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import isqrt, prod
from typing import Any

import numpy as np

from infoscape.data.binning import bin_dataset
from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset, Names
from infoscape.data.tables import raw_columns
from infoscape.errors import InfoscapeError
from infoscape.lattice.measures import measure_named
from infoscape.plot.charts import MOST_POINTS, PALETTE, Axis, Chart, Labels, Points, Scale, grid, joined, short
from infoscape.plot.wording import as_tuple, capital, with_roles, with_units
from infoscape.results.landscapes import Landscape
from infoscape.results.scans import Hits

CELL_BINS, MOST_CELL_LEVELS, ROWS_FOR_A_MEAN = 4, 12, 10
JITTER = 0.3
HEAVY_TAIL = 10
"""A positive column whose largest value is this many medians is drawn by its logarithm."""


def scatter_chart(data: Any, columns: Any, title: str = "") -> Chart:
    """The last of three or four columns is the colour."""
    dataset, rng = _complete_rows(data, columns), np.random.default_rng(0)
    if not 2 <= len(dataset.columns) <= 4:
        raise InfoscapeError(f"A scatter plot takes 2, 3 or 4 columns, not {len(dataset.columns)}.")
    chosen = dataset.take(rng.permutation(len(dataset))[:MOST_POINTS]).columns
    placed = [_placed(column, rng) for column in chosen[: max(2, len(chosen) - 1)]]
    (x, x_axis), (y, y_axis) = placed[:2]
    z, z_axis = placed[2] if placed[2:] else (None, None)
    points = Points(x, y, size=6 if len(x) <= 300 else 3.5, z=z)
    sampled = f" ({MOST_POINTS:,} of {len(dataset):,} rows)" if len(dataset) > MOST_POINTS else ""
    return Chart(
        (title or joined(column.name for column in chosen)) + sampled,
        x_axis,
        y_axis,
        _coloured(points, chosen[-1]) if len(chosen) > 2 else [points],
        z=z_axis,
        height=5,
    )


def cells_chart(data: Any, columns: Any, target: Any, title: str = "") -> Chart:
    dataset = _complete_rows(data, columns, target)
    if len(dataset.columns) != 3 or len(as_tuple(columns)) != 2:
        raise InfoscapeError("A grid of cells takes two columns and one target.")
    (down, y), (across, x) = (_cell_axis(dataset.select([position])) for position in (0, 1))
    values, label = _outcomes(dataset.columns[2])
    cells, shape = down * len(x.names) + across, (len(y.names), len(x.names))
    counts = np.bincount(cells, minlength=prod(shape))
    means = np.bincount(cells, values, prod(shape)) / np.where(counts, counts, np.nan)
    # Thin cells may not set the scale, and its dark ends stay free so that the text can be read.
    centre = float(values.mean())
    reach = float(np.abs(means - centre)[counts >= min(ROWS_FOR_A_MEAN, counts.max())].max()) or 1.0
    scale = Scale(label, centre - 1.3 * reach, centre + 1.3 * reach, "diverging")
    shown = np.clip(means, centre - reach, centre + reach).reshape(shape)
    chart, filled = grid(title or f"{label}, and rows, in each cell", x, y, shown, scale), np.flatnonzero(counts)
    rows, places, size = *np.unravel_index(filled, shape), 10 if max(shape) <= 6 else 7
    labels = [
        Labels(places, rows - 0.12, [f"{mean:.3g}" for mean in means[filled]], "center", size),
        Labels(places, rows + 0.18, [f"({count:,})" for count in counts[filled]], "center", size - 2),
    ]
    return replace(chart, marks=[*chart.marks, *labels])


def _cell_axis(dataset: Dataset) -> tuple[Array, Axis]:
    """Each row's place along the one column. Numbers with many values are put in bins."""
    (column,) = dataset.columns
    if len(column.levels) <= MOST_CELL_LEVELS:
        return column.codes.astype(np.int64), Axis(short(column.name), _level_names(column))
    if column.is_label:
        raise InfoscapeError(f"Column {column.name!r} has over {MOST_CELL_LEVELS} labels. Merge the rare ones.")
    codes = bin_dataset(dataset.with_columns([column.as_numbers()]), [CELL_BINS], "quantile").columns[0].codes
    values = column.levels[column.codes]
    used, codes = np.unique(codes, return_inverse=True)
    names = [f"{own.min():.3g} to {own.max():.3g}" for own in (values[codes == code] for code in range(len(used)))]
    return codes, Axis(short(column.name), names)


def _outcomes(target: Column) -> tuple[Array, str]:
    if len(target.levels) == 2:
        return target.codes.astype(float), f"Share of {short(target.name)} = {_level_names(target)[1]}"
    if target.is_label or not np.isfinite(target.levels).all():
        raise InfoscapeError(f"The target {target.name!r} must hold finite numbers or two labels. Use scatter.")
    return target.levels[target.codes].astype(float), f"Mean {short(target.name)}"


def _complete_rows(data: Any, *groups: Any) -> Dataset:
    """These groups of columns, in the rows that have them all."""
    raw = raw_columns(data)
    names = Names(column.name for column in raw)
    if not (chosen := [raw[j] for group in groups for j in names.positions(group)]):
        raise InfoscapeError("Name the columns to draw.")
    dataset = Dataset.from_raw(chosen)
    if not (is_complete := dataset.is_complete(range(len(chosen)))).any():
        raise InfoscapeError(f"No row has all of {joined(column.name for column in chosen)}.")
    return dataset.take(is_complete)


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
    x, y = Axis("Pixel column", is_whole=True), Axis("Pixel row", is_whole=True)
    return replace(grid(capital(subject), x, y, values.reshape(shape), Scale.of(label, values)), is_square=True)
