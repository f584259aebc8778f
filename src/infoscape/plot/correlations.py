"""Figures for Gaussianization, and for autoencoder and integrated correlations."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.errors import InfoscapeError, check_choice
from infoscape.plot.charts import (
    BLUE,
    GREY,
    MOST_POINTS,
    ORANGE,
    PALE,
    RED,
    Axis,
    Chart,
    Line,
    Mark,
    Patches,
    Points,
    Scale,
    boxes,
    grid,
    short,
    square_matrix,
)
from infoscape.plot.checks import check_result
from infoscape.plot.drawing import draw
from infoscape.results.correlations import AutoencoderCorrelation, IntegratedCorrelation, IntegratedCorrelations
from infoscape.results.splits import DependenceSplit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def dependence_split(split: DependenceSplit, *, ax: "Axes | None" = None) -> "Axes":
    """The second-order and higher-order parts, as steps that reach the total."""
    check_result(split, DependenceSplit, "dependence_split")
    bars = [(0.0, split.second_order, BLUE), (split.second_order, split.total, ORANGE), (0.0, split.total, GREY)]
    marks: list[Mark] = [
        Patches(boxes(*np.array([[start], [end], [row - 0.35], [row + 0.35]])), "", colour, 0.9)
        for row, (start, end, colour) in enumerate(bars)
    ]
    parts = {"Second order": split.second_order, "Higher order": split.higher_order, "Total": split.total}
    y = Axis(names=[f"{name}: {value:z.3f}" for name, value in parts.items()], limits=(2.6, -0.6))
    marks.append(Line(np.zeros(2), np.array([-0.6, 2.6]), "", GREY, 0.8))
    return draw(Chart("Parts of the total correlation", Axis(split.units.capitalize()), y, marks, height=2.6), ax)


def gaussianization(gaussianizer: Any, data: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Each transformed row's squared length against its chi-squared quantile. A good fit follows the diagonal.

    Pass rows that the `Gaussianizer` was not fitted on to see how well it generalises.
    """
    from scipy.special import chdtri

    if not hasattr(gaussianizer, "density_") or not (n_free := len(gaussianizer.density_.free)):
        raise InfoscapeError("This figure takes a Gaussianizer that was fitted on varying columns.")
    lengths = np.sort(np.square(np.asarray(gaussianizer.transform(data))[:, :n_free]).sum(axis=1))
    expected = chdtri(n_free, 1 - (np.arange(len(lengths)) + 0.5) / len(lengths))
    shown = np.unique(np.linspace(0, len(lengths) - 1, MOST_POINTS).astype(int))
    marks: list[Mark] = [
        Line(expected[[0, -1]], expected[[0, -1]], "Standard normal", GREY, is_dashed=True),
        Points(expected[shown], lengths[shown], "Transformed rows", size=3),
    ]
    x = Axis(f"Chi-squared quantile, {n_free} degrees of freedom")
    return draw(Chart("Rows after Gaussianization", x, Axis("Squared length"), marks), ax)


def bottleneck(result: AutoencoderCorrelation, *, ax: "Axes | None" = None) -> "Axes":
    """The variance lost at each width, beside that on shuffled columns."""
    check_result(result, AutoencoderCorrelation, "autoencoder_correlation")
    widths, errors = result.errors.index.to_numpy(), result.errors["error"].to_numpy()
    marks: list[Mark] = [
        Line(widths, result.errors["shuffled"].to_numpy(), "Shuffled columns", GREY, is_dashed=True),
        Line(widths, errors, "Data"),
        Points(widths[[result.bottleneck]], errors[[result.bottleneck]], f"Width {result.bottleneck}", RED, 8),
    ]
    title = f"{'Nonlinear' if result.nonlinear else 'Linear'} bottleneck"
    return draw(Chart(title, Axis("Width", is_whole=True), Axis("Share of variance lost"), marks), ax)


def autoencoder_correlation(result: AutoencoderCorrelation, *, ax: "Axes | None" = None) -> "Axes":
    """Lambda above the diagonal and Pearson below it. For an encoder, the slope of each output by each input."""
    check_result(result, AutoencoderCorrelation, "autoencoder_correlation")
    return draw(_slopes_chart(result) if result.outputs else _lambda_chart(result), ax)


def integrated_correlation(
    result: IntegratedCorrelation | IntegratedCorrelations, show: str | None = None, *, ax: "Axes | None" = None
) -> "Axes":
    """For a pair, `show` the local "correlation" or the "fitted" curve. For a table, "strength" or "monotonicity"."""
    check_result(result, (IntegratedCorrelation, IntegratedCorrelations), "integrated_correlation")
    if isinstance(result, IntegratedCorrelation):
        check_choice("show", show := show or "correlation", ("correlation", "fitted"))
        return draw(_curve_chart(result, show), ax)
    check_choice("show", show := show or "strength", ("strength", "monotonicity"))
    scale = Scale("Strength", 0, 1) if show == "strength" else _signed("Monotonicity")
    title = "Integrated correlation of each column on each row"
    return draw(square_matrix(title, result.strength.index, getattr(result, show).to_numpy(), scale), ax)


def _slopes_chart(result: AutoencoderCorrelation) -> Chart:
    slopes = result.matrix
    reach = float(np.abs(slopes.to_numpy()).max()) or 1.0
    x, y = Axis("Output", list(map(short, slopes.columns))), Axis("Input", list(map(short, slopes.index)))
    scale = Scale("Standardised slope", -reach, reach, "diverging")
    return grid(f"Encoder of width {result.bottleneck}", x, y, slopes.to_numpy(), scale)


def _lambda_chart(result: AutoencoderCorrelation) -> Chart:
    both = np.where(np.tri(len(result.matrix), dtype=bool), result.pearson, result.matrix)
    np.fill_diagonal(both, np.nan)
    title = f"Lambda at width {result.bottleneck} (above the diagonal) and Pearson (below)"
    chart, ends = square_matrix(title, result.matrix.index, both, _signed("Coefficient")), np.array([0, len(both)])
    return replace(chart, marks=[*chart.marks, Line(ends - 0.5, ends - 0.5, "", GREY, 0.8)])


def _curve_chart(result: IntegratedCorrelation, show: str) -> Chart:
    x, y = result.curve["x"].to_numpy(), result.curve[show].to_numpy()
    figures = f"strength {result.strength:.2f}, monotonicity {result.monotonicity:z.2f}"
    title = f"{short(result.y)} on {short(result.x)}: {figures}"
    if show == "fitted":
        return Chart(title, Axis(short(result.x)), Axis(f"Fitted {short(result.y)}"), [Line(x, y)])
    marks = [
        Line(x[[0, -1]], np.zeros(2), "", PALE),
        Line(x[[0, -1]], np.full(2, result.pearson), "Pearson", GREY, is_dashed=True),
        Line(x, y, "Local"),
    ]
    return Chart(title, Axis(short(result.x)), Axis("Correlation", limits=(-1.05, 1.05)), marks)


def _signed(label: str) -> Scale:
    return Scale(label, -1, 1, "diverging")
