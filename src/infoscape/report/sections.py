"""The figures and tables of a report, with what a reader needs to know about them."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from infoscape.api.topology import information_complex, information_paths
from infoscape.errors import InfoscapeError
from infoscape.plot.landscapes import (
    Layers,
    entropy_energy_chart,
    landscape_chart,
    mean_path_chart,
    undersampling_chart,
)
from infoscape.plot.networks import matrix_chart
from infoscape.plot.topology import complex_chart, paths_chart
from infoscape.plot.wording import spoken
from infoscape.report.documents import Section, Table
from infoscape.results.details import Details
from infoscape.results.landscapes import Landscape
from infoscape.results.scans import Hits

if TYPE_CHECKING:
    import pandas as pd

MOST_MATRIX_COLUMNS = 300
MOST_COMPLEX_SUBSETS = 100_000


def hits_table(hits: Hits, significant: "pd.DataFrame | None" = None) -> Table:
    frame = hits.table.drop(columns=[name for name in ("order", "rows") if hits.table[name].nunique() == 1])
    if significant is not None:
        unjudged = [name for name in frame if hits.permutations and "irreducible" in str(name)]
        frame = frame.drop(columns=unjudged)
        frame.insert(1, "significant", frame.index.isin(significant.index))
    return Table(f"{hits.title.replace(hits.measure, spoken(hits.measure), 1)}, in {hits.units}", frame)


def landscape_section(land: Landscape, target: Any = None, given: Any = None) -> Section:
    measure = "mutual_information" if target else "co_information"
    layers = Layers(land, measure, None, target, given)
    charts = [landscape_chart(layers, chance=True)]
    if not (target or given):
        charts += [mean_path_chart(layers, chance=True)] if len(layers.orders) > 1 else []
        charts += (
            [matrix_chart(land, "mutual_information", None, None, True)]
            if min(len(land.columns), land.max_order) > 1 and len(land.columns) <= MOST_MATRIX_COLUMNS
            else []
        )
        charts += [entropy_energy_chart(land, None)]
    with suppress(InfoscapeError):  # only counts have cells
        charts.append(undersampling_chart(land))
    meaning = (
        "Larger subsets tell more about the target even by chance."
        if target
        else "From order 3, positive co-information is redundancy and negative is synergy."
    )
    text = (
        f"Every subset up to order {land.max_order}{', fixed columns included' if target or given else ''} "
        f"({land.method}). Under the null, an order keeps to its grey range 19 times in 20. {meaning}"
    )
    return Section("Landscape", text, charts)


def topology_sections(land: Landscape) -> list[Section]:
    if land.max_order < 3 or land.n_subsets > MOST_COMPLEX_SUBSETS or not land._entropies:
        return []
    paths, found = information_paths(land, threshold=None), information_complex(land)
    if found.dimension < 1:
        return []
    text = (
        "A path adds, at each step, the column that keeps the most co-information, until the fall is within "
        "sampling noise. The complex joins the columns of all such falling paths. Their tests are apart from the findings."
    )
    return [Section("Paths and complex", text, [paths_chart(paths, 3), complex_chart(found)])]


def columns_section(result: Details) -> Section:
    import pandas as pd

    names: Sequence[Hashable] = list(result.kinds)
    uses = [f"left out: {result.left_out[name]}" if name in result.left_out else "used" for name in names]
    frame = pd.DataFrame({"column": list(map(str, names)), "kind": list(result.kinds.values()), "use": uses})
    text = "Kinds are decided from the values. If numbers are really labels, declare their column categorical."
    return Section("Columns", text, tables=[Table("Kinds", frame)])
