"""The public figures. Each builds a chart and draws it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from infoscape.errors import check_choice
from infoscape.plot.charts import joined
from infoscape.plot.checks import check_result
from infoscape.plot.drawing import draw
from infoscape.plot.landscapes import (
    Layers,
    entropy_energy_chart,
    histograms_chart,
    landscape_chart,
    mean_path_chart,
    undersampling_chart,
)
from infoscape.plot.networks import landscape_network_chart, matrix_chart
from infoscape.plot.samples import cells_chart, image_chart, scatter_chart
from infoscape.plot.scans import hits_chart, subjects_chart
from infoscape.plot.topology import complex_chart, paths_chart, persistence_chart
from infoscape.plot.wording import amount, spoken
from infoscape.results.cohorts import CohortHits
from infoscape.results.landscapes import Landscape
from infoscape.results.scans import Hits
from infoscape.topology.complexes import InformationComplex

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Orders = int | Iterable[int] | None


def landscape(
    land: Landscape,
    measure: str = "co_information",
    *,
    orders: Orders = None,
    target: Any = None,
    given: Any = None,
    conditional: bool = False,
    chance: bool | int = True,
    ax: "Axes | None" = None,
) -> "Axes":
    """How many subsets of each order take each value, over the range that chance gives.

    Parameters
    ----------
    orders
        By default all, from 2 up for a measure of dependence with no target.
    conditional
        Show the co-information of every subset given each other column in turn.
    chance
        Whether to draw the chance band, or the number of permutations behind it.
    """
    return draw(landscape_chart(Layers(_checked(land), measure, orders, target, given, conditional), chance), ax)


def histograms(
    land: Landscape,
    measure: str = "co_information",
    *,
    orders: Orders = None,
    target: Any = None,
    given: Any = None,
    conditional: bool = False,
    ax: "Axes | None" = None,
) -> "Axes":
    """One histogram of a measure for each order. The keywords are those of `landscape`."""
    return draw(histograms_chart(Layers(_checked(land), measure, orders, target, given, conditional)), ax)


def mean_path(
    land: Landscape,
    measure: str = "co_information",
    *,
    orders: Orders = None,
    target: Any = None,
    given: Any = None,
    chance: bool | int = True,
    ax: "Axes | None" = None,
) -> "Axes":
    """The mean of a measure at each order, and its rate. The keywords are those of `landscape`."""
    return draw(mean_path_chart(Layers(_checked(land), measure, orders, target, given), chance), ax)


def entropy_energy(land: Landscape, orders: Orders = None, *, ax: "Axes | None" = None) -> "Axes":
    """How many subsets have each entropy and free energy, which is their total correlation."""
    return draw(entropy_energy_chart(_checked(land), orders), ax)


def undersampling(land: Landscape, *, ax: "Axes | None" = None) -> "Axes":
    """For each order, the share of rows alone in their cell and of subsets whose entropy is saturated."""
    return draw(undersampling_chart(_checked(land)), ax)


def matrix(
    land: Landscape,
    measure: str = "mutual_information",
    *,
    target: Any = None,
    given: Any = None,
    clustered: bool = False,
    ax: "Axes | None" = None,
) -> "Axes":
    """A measure on each pair of columns. `clustered` puts dependent columns side by side."""
    return draw(matrix_chart(_checked(land), measure, target, given, clustered), ax)


def network(
    land: Landscape,
    measure: str = "mutual_information",
    *,
    level: float | None = 0.05,
    given: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The pairs that are significant at a family-wise `level`, or with None all pairs. The strongest are drawn."""
    return draw(landscape_network_chart(_checked(land), measure, level, given), ax)


def scatter(data: Any, columns: Any, *, ax: "Axes | None" = None) -> "Axes":
    """The rows of two, three or four columns. The last of three or four is the colour, and four need 3-D axes."""
    return draw(scatter_chart(data, columns), ax)


def cells(data: Any, columns: Any, target: Any, *, ax: "Axes | None" = None) -> "Axes":
    """The mean of a target, or the share of the later of its two labels, in each cell of two columns."""
    return draw(cells_chart(data, columns, target), ax)


def extreme(
    land: Landscape,
    data: Any,
    measure: str = "co_information",
    order: int = 2,
    direction: str = "highest",
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """The `scatter` of the subset with the "highest" or "lowest" value of an order. `data` is the landscape's table."""
    check_choice("direction", direction, ("highest", "lowest"))
    subset, value = _checked(land).top(measure, order, 1, direction).iloc[0][["subset", "value"]]
    title = f"{direction.capitalize()} {spoken(measure)}: {joined(subset)} ({amount(value, measure, land)})"
    return draw(scatter_chart(data, subset, title), ax)


def hits(result: Hits, n: int = 20, *, ax: "Axes | None" = None) -> "Axes":
    """Which columns make up the best `n` hits of a scan: one row of joined dots for each."""
    check_result(result, Hits, "scan or search")
    return draw(hits_chart(result, n), ax)


def subjects(result: CohortHits, row: int | None = None, *, ax: "Axes | None" = None) -> "Axes":
    """Each subject's effect, by group or against the covariate, for one `row` of the table: by default the surest."""
    check_result(result, CohortHits, "a scan or a search of a cohort")
    return draw(subjects_chart(result, row), ax)


def image(
    result: Landscape | Hits,
    measure: str = "entropy",
    *,
    shape: Sequence[int] | None = None,
    target: Any = None,
    given: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Columns as the pixels of an image, row by row: square, unless `shape` gives its rows and columns.

    A landscape shows each pixel's measure, or for dependence with no target its mean over pairs. A scan shows how
    many hits hold each pixel.
    """
    check_result(result, (Landscape, Hits), "landscape or scan")
    return draw(image_chart(result, measure, shape, target, given), ax)


def paths(frame: "pd.DataFrame", n: int = 3, *, ax: "Axes | None" = None) -> "Axes":
    """The frame from `information_paths`. The first `n` paths have colours and names."""
    return draw(paths_chart(frame, n), ax)


def complex(result: InformationComplex, *, ax: "Axes | None" = None) -> "Axes":
    """The facets of an information complex, as patches between its columns, or if many as rows of joined dots."""
    check_result(result, InformationComplex, "information_complex")
    return draw(complex_chart(result), ax)


def persistence(diagram: "pd.DataFrame", *, ax: "Axes | None" = None) -> "Axes":
    """The frame from `information_persistence`. Classes far above the diagonal last long."""
    return draw(persistence_chart(diagram), ax)


def _checked(land: Landscape) -> Landscape:
    check_result(land, Landscape, "landscape")
    return land
