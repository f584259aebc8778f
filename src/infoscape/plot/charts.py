"""A figure as plain data, so that Matplotlib and the report draw the same thing."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from infoscape.data.columns import Array

# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
BLUE, RED, GREEN, ORANGE, PINK, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
BLACK, GREY, PALE = "#222222", "#8C8C8C", "#D9D9D9"
PALETTE = (BLUE, RED, GREEN, ORANGE, PINK, SKY, BLACK)
SEQUENTIAL = ("#F3F8E2", "#C7E9B4", "#7FCDBB", "#41B6C4", "#1D91C0", "#225EA8", "#1B2F86", "#081D58")
BOLD = ("#A0DA39", "#4AC16D", "#1FA187", "#277F8E", "#365C8D", "#46327E", "#440154")
"""A ramp whose light end still shows on white, for marks that stand alone."""
DIVERGING = ("#2166AC", "#67A9CF", "#D1E5F0", "#F7F7F7", "#FDDBC7", "#EF8A62", "#B2182B")

MOST_TICKS = 32
MOST_POINTS = 3000
MOST_CELLS_A_SIDE = 600
LONGEST_NAME = 24


def short(name: Hashable) -> str:
    """A name on one line, cut in the middle if it would crowd a figure."""
    text = " ".join("".join(c if c.isprintable() else " " for c in str(name)).split())
    return text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 9]}…{text[-8:]}"


def joined(names: Iterable[Hashable]) -> str:
    return ", ".join(map(short, names))


class Axis(NamedTuple):
    label: str = ""
    names: Sequence[str] = ()
    """If given, the names of positions 0, 1, 2 and so on."""
    limits: tuple[float, float] | None = None
    """Falling limits turn the axis round."""
    is_whole: bool = False
    is_hidden: bool = False

    @property
    def step(self) -> int:
        """One name in this many is shown."""
        return ceil(len(self.names) / MOST_TICKS)


class Scale(NamedTuple):
    """How numbers become colours."""

    label: str
    low: float
    high: float
    kind: Literal["sequential", "bold", "diverging", "log"] = "sequential"

    @classmethod
    def of(cls, label: str, values: Array) -> "Scale":
        """Centred on zero if both signs matter."""
        finite = np.append(values[np.isfinite(values)], 0.0)
        low, high = float(finite.min()), float(finite.max())
        if low < -0.2 * high:
            return cls(label, -max(-low, high), max(-low, high), "diverging")
        return cls(label, low, high if high > low else 1.0)

    @property
    def colours(self) -> tuple[str, ...]:
        return {"sequential": SEQUENTIAL, "diverging": DIVERGING}.get(self.kind, BOLD)


class Cells(NamedTuple):
    """Coloured rectangles between edges: `values[i, j]` is in row i of y and column j of x. NaN stays blank."""

    x: Array
    y: Array
    values: Array
    scale: Scale


class Line(NamedTuple):
    """NaN breaks a line. Marks that have a name appear in the legend."""

    x: Array
    y: Array
    name: str = ""
    colour: str = BLUE
    width: float = 1.5
    is_dashed: bool = False


class Patches(NamedTuple):
    """Translucent polygons, each an array of corners."""

    corners: Sequence[Array]
    name: str = ""
    colour: str = GREY
    opacity: float = 0.3


class Points(NamedTuple):
    x: Array
    y: Array
    name: str = ""
    colour: str | list[str] | tuple[Array, Scale] = BLUE
    size: float = 6
    """The diameter, in points."""
    hover: Sequence[str] = ()
    z: Array | None = None


class Labels(NamedTuple):
    x: Array
    y: Array
    texts: Sequence[str]
    side: Literal["left", "center", "right"] = "right"
    size: float = 8


Mark = Cells | Line | Patches | Points | Labels


@dataclass(frozen=True)
class Chart:
    """Marks are drawn in order, the last on top. All text is plain."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    z: Axis | None = None
    is_square: bool = False
    """Whether one unit is as long on x as on y."""
    height: float = 4.5
    """In inches, where the chart makes its own figure."""


def boxes(left: Array, right: Array, bottom: Array, top: Array) -> list[Array]:
    """The corners of rectangles, for `Patches`."""
    left, right, bottom, top = np.broadcast_arrays(left, right, bottom, top)
    return list(np.array([[left, bottom], [right, bottom], [right, top], [left, top]], float).transpose(2, 0, 1))


def segments(starts: Array, ends: Array) -> tuple[Array, Array]:
    """The x and y of separate strokes between rows of points, for one `Line`."""
    x, y = np.stack([starts, ends, np.full(starts.shape, np.nan)], axis=1).reshape(-1, 2).T
    return x, y


def grid(title: str, x: Axis, y: Axis, values: Array, scale: Scale) -> Chart:
    """A cell for each value, with the first row on top."""
    down, pooled = _pooled(values)
    across, pooled = _pooled(pooled.T)
    x, y = x._replace(limits=(across[0], across[-1])), y._replace(limits=(down[-1], down[0]))
    return Chart(title, x, y, [Cells(across, down, pooled.T, scale)])


def _pooled(values: Array) -> tuple[Array, Array]:
    """The edges of the rows, and their values. Rows thinner than a pixel merge, and show their most extreme."""
    starts = np.arange(0, len(values), ceil(len(values) / MOST_CELLS_A_SIDE))
    highest, lowest = np.fmax.reduceat(values, starts), np.fmin.reduceat(values, starts)
    return np.append(starts, len(values)) - 0.5, np.where(highest >= -lowest, highest, lowest)


def square_matrix(title: str, names: Iterable[Hashable], values: Array, scale: Scale) -> Chart:
    """A value for each pair of columns."""
    axis = Axis(names=[short(name) for name in names])
    return replace(grid(title, axis, axis, values, scale), is_square=True, height=6)


def palette(n: int) -> list[str]:
    """Distinct colours while they last, and then steps along one ramp."""
    if n <= len(PALETTE):
        return list(PALETTE[:n])
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in BOLD])
    steps = [np.interp(np.linspace(0, len(stops) - 1, n), range(len(stops)), channel) for channel in stops.T]
    return [f"#{bytes(colour).hex()}" for colour in np.transpose(steps).astype(int).tolist()]


def padded(*values: Array) -> tuple[float, float]:
    """Limits a little beyond the finite values."""
    finite = [array[np.isfinite(array)] for array in values]
    low, high = (float(end([end(a) for a in finite if a.size] or [0])) for end in (np.min, np.max))
    margin = 0.04 * (high - low) or 0.5
    return low - margin, high + margin
