"""Draw a chart with Matplotlib."""

from functools import cache
from math import ceil
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.errors import InfoscapeError
from infoscape.plot.charts import Axis, Cells, Chart, Labels, Line, Mark, Patches, Points, Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH = 7.0
TITLE_CHARACTERS, LEGEND_CHARACTERS = 13, 16
"""To an inch of the axes."""
ALIGNMENTS = {"left": (-6, "right"), "center": (0, "center"), "right": (6, "left")}
WIDE_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI")
"""Fonts for scripts that Matplotlib's own lacks."""


def draw(chart: Chart, ax: "Axes | None" = None) -> "Axes":
    """Draw on `ax`, or on a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=(WIDTH, chart.height), layout="constrained").add_subplot(
            projection="3d" if chart.z else None
        )
    if not hasattr(ax, "pcolormesh"):
        raise InfoscapeError(f"ax must be one Matplotlib Axes, not a {type(ax).__name__}.")
    inches = ax.bbox.width / ax.figure.dpi
    if chart.z and ax.name != "3d":
        raise InfoscapeError("This figure has three dimensions. Pass axes made with projection='3d', or none.")
    named = [
        (artist, name) for mark in chart.marks for artist in _drawn(mark, ax) if (name := getattr(mark, "name", ""))
    ]
    for letter, axis in zip("xyz", (chart.x, chart.y, chart.z), strict=True):
        if axis:
            _set_axis(ax, letter, axis)
    pad = 6 + 13 * _legend(ax, named, inches)
    title = _plain(fill(chart.title, max(20, int(TITLE_CHARACTERS * inches))))
    ax.set_title(title, loc="left", pad=pad, fontsize=11, family=_fonts())
    ax.spines[["top", "right"]].set_visible(False)
    if chart.is_square:
        ax.set_aspect("equal")
    return ax


def _legend(ax: "Axes", named: list[tuple[Any, str]], inches: float) -> int:
    """Put it under the title, where it hides nothing, and return how many rows it has."""
    if not named:
        return 0
    artists, names = [artist for artist, _ in named], [_plain(name) for _, name in named]
    columns = max(1, int(LEGEND_CHARACTERS * inches) * len(names) // sum(len(name) + 6 for name in names))
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0, "columnspacing": 1.2}
    ax.legend(artists, names, prop={"family": _fonts(), "size": 8}, ncols=columns, frameon=False, **place)
    return ceil(len(names) / columns)


def _plain(text: str) -> str:
    """Matplotlib would read text between dollar signs as a formula."""
    return text.replace("$", r"\$")


@cache
def _installed_wide_fonts() -> list[str]:
    from matplotlib.font_manager import get_font_names

    return sorted(set(WIDE_FONTS).intersection(get_font_names()))


def _fonts() -> list[str]:
    from matplotlib import rcParams

    return [*rcParams["font.family"], *_installed_wide_fonts()]


def _drawn(mark: Mark, ax: "Axes") -> list[Any]:
    from matplotlib.collections import PolyCollection

    match mark:
        case Cells(x, y, values, scale):
            shown = np.clip(values, scale.low, scale.high)
            return [_with_bar(ax.pcolormesh(x, y, shown, rasterized=True, **_colouring(scale)), ax, scale)]
        case Line(x, y, _, colour, width, is_dashed):
            return list(ax.plot(x, y, color=colour, linewidth=width, linestyle="--" if is_dashed else "-"))
        case Patches(corners, _, colour, opacity):
            patches = ax.add_collection(PolyCollection(corners, color=colour, alpha=opacity, linewidth=0.8, zorder=1))
            ax.autoscale_view()
            return [patches]
        case Points(x, y, _, colour, size, _, z):
            place: Any = (x, y) if z is None else (x, y, z)
            scatter: Any = ax.scatter
            style: dict[str, Any] = {"s": size**2, "linewidths": 0, "zorder": 3}
            if not isinstance(colour, tuple):
                return [scatter(*place, color=colour, **style)]
            return [_with_bar(scatter(*place, c=colour[0], **_colouring(colour[1]), **style), ax, colour[1])]
        case Labels(x, y, texts, side, size):
            style = {"textcoords": "offset points", "va": "center", "size": size, "family": _fonts()}
            shift, edge = ALIGNMENTS[side]
            return [
                ax.annotate(_plain(t), (a, b), (shift, 0), ha=edge, **style)
                for a, b, t in zip(x, y, texts, strict=True)
            ]


def _colouring(scale: Scale) -> dict[str, Any]:
    from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize

    norm = (LogNorm if scale.kind == "log" else Normalize)(scale.low, scale.high)
    return {"cmap": LinearSegmentedColormap.from_list(scale.kind, scale.colours), "norm": norm}


def _with_bar(artist: Any, ax: "Axes", scale: Scale) -> Any:
    bar = ax.figure.colorbar(artist, ax=ax, shrink=0.8, pad=0.12 if ax.name == "3d" else 0.03)
    if scale.kind == "log":
        bar.ax.yaxis.set_major_formatter("{x:,.0f}")
    width = max(20, int(TITLE_CHARACTERS * ax.bbox.height / ax.figure.dpi))
    bar.set_label(_plain(fill(scale.label, width)), family=_fonts())
    return artist


def _set_axis(ax: "Axes", letter: str, axis: Axis) -> None:
    from matplotlib.ticker import MaxNLocator

    drawn = getattr(ax, f"{letter}axis")
    drawn.set_label_text(_plain(axis.label), family=_fonts())
    if axis.names:
        shown = [_plain(name) for name in axis.names[:: axis.step]]
        is_crowded = letter == "x" and len(shown) * max(map(len, shown)) > 45
        style = {"rotation": 90 if is_crowded else 0, "size": 8, "family": _fonts()}
        drawn.set_ticks(range(0, len(axis.names), axis.step), shown, **style)
    elif axis.is_whole:
        drawn.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if axis.limits:
        getattr(ax, f"set_{letter}lim")(axis.limits)
    if axis.is_hidden:
        drawn.set_visible(False)
        ax.spines["bottom" if letter == "x" else "left"].set_visible(False)
