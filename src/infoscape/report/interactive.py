"""A chart as the JSON that Plotly draws."""

import math
from html import escape
from textwrap import wrap
from typing import Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.plot.charts import BLACK, Axis, Cells, Chart, Labels, Line, Mark, Patches, Points, Scale

Json = dict[str, Any]

PIXELS_PER_INCH = 92
PIXELS_PER_POINT = 4 / 3


def as_plotly(chart: Chart) -> Json:
    """Flat charts only, since a third axis would need WebGL."""
    layout = {
        "title": {
            "text": "<br>".join(map(_plain, wrap(chart.title, 60))),
            "x": 0.01,
            "y": 0.96,
            "yanchor": "top",
            "font": {"size": 14},
        },
        "xaxis": _axis(chart.x),
        "yaxis": _axis(chart.y) | ({"scaleanchor": "x"} if chart.is_square else {}),
        "height": round(chart.height * PIXELS_PER_INCH),
        "margin": {
            "l": 10,
            "r": 10,
            "t": 60 + 20 * (sum(len(getattr(mark, "name", "")) for mark in chart.marks) // 45),
            "b": 10,
        },
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 11}, "itemwidth": 30},
        "showlegend": True,
        "font": {"family": "system-ui, sans-serif", "color": BLACK},
        "hovermode": "closest",
    }
    return {"data": [_trace(mark) | _legend(mark) for mark in chart.marks], "layout": layout}


def _plain(text: str) -> str:
    """Plotly would obey tags in text."""
    return escape(text, quote=False)


def _numbers(values: Array) -> list[Any]:
    if np.ndim(values) > 1:
        return [_numbers(row) for row in values]
    return [float(f"{value:.7g}") if math.isfinite(value) else None for value in np.asarray(values, float).tolist()]


def _legend(mark: Mark) -> Json:
    name = getattr(mark, "name", "")
    return {"name": _plain(name), "showlegend": bool(name)}


def _trace(mark: Mark) -> Json:
    match mark:
        case Cells(x, y, values, scale):
            shown = np.clip(values, scale.low, scale.high)
            colours = _colouring(scale, "z") | {"z": _numbers(np.log10(shown) if scale.kind == "log" else shown)}
            hover = {"customdata": _numbers(values), "hovertemplate": "%{x}, %{y}: %{customdata:,.4~r}<extra></extra>"}
            return {"type": "heatmap", **_placed(x, y), "hoverongaps": False, **colours, **hover}
        case Line(x, y, _, colour, width, is_dashed):
            line = {"color": colour, "width": width * PIXELS_PER_POINT, "dash": "dash" if is_dashed else "solid"}
            return {"mode": "lines", **_placed(x, y), "line": line, "hoverinfo": "skip"}
        case Patches(corners, _, colour, opacity):
            x, y = np.vstack([[*polygon, polygon[0], [np.nan] * 2] for polygon in corners]).T
            tint = f"{colour}{round(255 * opacity):02x}"
            style = {"fill": "toself", "fillcolor": tint, "line": {"color": tint, "width": 1}, "zorder": -1}
            return {"mode": "lines", **_placed(x, y), **style, "hoverinfo": "skip"}
        case Points(x, y, _, colour, size, texts):
            paint = (
                {"color": colour}
                if not isinstance(colour, tuple)
                else {"color": _numbers(colour[0]), **_colouring(colour[1], "c")}
            )
            said = {"hovertext": list(map(_plain, texts)), "hoverinfo": "text" if texts else "x+y"}
            return {"mode": "markers", **_placed(x, y), "marker": {"size": size * PIXELS_PER_POINT, **paint}, **said}
        case Labels(x, y, texts, side, size):
            spaced = [f"\xa0\xa0{_plain(text)}\xa0\xa0" for text in texts]
            style = {
                "textposition": f"middle {side}",
                "textfont": {"size": size * PIXELS_PER_POINT},
                "cliponaxis": False,
            }
            return {"mode": "text", **_placed(x, y), "text": spaced, **style, "hoverinfo": "skip"}


def _placed(x: Array, y: Array) -> Json:
    return {"x": _numbers(x), "y": _numbers(y)}


def _colouring(scale: Scale, letter: str) -> Json:
    """Heat maps call their values z, and markers c."""
    bar: Json = {"title": {"text": _plain(scale.label), "side": "right"}, "thickness": 12, "outlinewidth": 0}
    low, high = float(scale.low), float(scale.high)
    if scale.kind == "log":
        low, high = math.log10(low), math.log10(high)
        powers = list(range(int(high) + 1))
        bar |= {"tickvals": powers, "ticktext": [f"{10**power:,}" for power in powers]}
    stops = [[index / (len(scale.colours) - 1), colour] for index, colour in enumerate(scale.colours)]
    return {"colorscale": stops, f"{letter}min": low, f"{letter}max": high, "colorbar": bar, "showscale": True}


def _axis(axis: Axis) -> Json:
    style: Json = {
        "title": {"text": _plain(axis.label), "standoff": 8},
        "visible": not axis.is_hidden,
        "hoverformat": ".4~r",
    }
    style |= {"automargin": True, "showgrid": False, "zeroline": False, "showline": True, "ticks": "outside"}
    style |= {"range": _numbers(np.array(axis.limits)), "constrain": "domain"} if axis.limits else {}
    if axis.names:
        aliases = {str(position): _plain(name) for position, name in enumerate(axis.names)}
        return style | {
            "tick0": 0,
            "dtick": axis.step,
            "labelalias": aliases,
            "tickfont": {"size": 11},
            "hoverformat": "d",
        }
    return style | ({"tick0": 0, "dtick": 1} if axis.is_whole else {})
