"""The figures and tables of a report, with what a reader needs to know about them."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from infoscape.api.correlations import integrated_correlation
from infoscape.api.quantities import information_quality_ratio
from infoscape.api.topology import information_complex, information_paths
from infoscape.errors import InfoscapeError
from infoscape.lattice.measures import measure_named
from infoscape.plot.landscapes import (
    Layers,
    entropy_energy_chart,
    landscape_chart,
    mean_path_chart,
    undersampling_chart,
)
from infoscape.plot.networks import matrix_chart
from infoscape.plot.topology import complex_chart, paths_chart
from infoscape.plot.wording import capital, with_roles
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
    unitless = measure_named(hits.measure).unitless
    subject = capital(with_roles(hits.measure, hits.target, hits.given)) + ("" if unitless else f", in {hits.units}")
    share = f"the best {len(frame):,} of" if len(frame) < hits.n_subsets else "all"
    return Table(f"{subject}: {share} {hits.n_subsets:,} subsets", frame)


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
        else "At order 3, positive co-information is redundancy and negative is synergy."
    )
    text = (
        f"Every subset up to order {land.max_order}{', fixed columns included' if target or given else ''} "
        f"({land.method}). Under the null, an order keeps to its grey range 19 times in 20. {meaning}"
    )
    return Section("Landscape", text, charts)


def topology_sections(land: Landscape) -> list[Section]:
    if land.max_order < 3 or land.n_subsets > MOST_COMPLEX_SUBSETS or not land._entropies:
        return []
    if land._replicates(land._roles(1, None, None), "auto", 1).null.is_serial:
        return []  # the test of a step allows for a series, but not for batches
    paths, found = information_paths(land, threshold=None), information_complex(land)
    if found.dimension < 1:
        return []
    text = (
        "A path adds, at each step, the column that keeps the most co-information, until the fall is within "
        "sampling noise. The complex joins the columns of all such falling paths. Each has its own test."
    )
    return [Section("Paths and complex", text, [paths_chart(paths, 3), complex_chart(found)])]


def correlations_section(table: "pd.DataFrame", pairs: Sequence[Sequence[Hashable]], **options: Any) -> Section:
    """`options` are the weights and the seed."""
    import pandas as pd

    rows = []
    if "weights" in options:
        options["weights"] = table[options["weights"]].to_numpy()
    for x, y in pairs:
        curve = integrated_correlation(table[[x]], table[[y]], **options)
        ratio = information_quality_ratio(table[[x]], table[[y]], **options)
        rows.append((str(x), str(y), curve.pearson, ratio, curve.strength, curve.monotonicity))
    headings = ["x", "y", "Pearson", "information quality ratio", "integrated correlation", "monotonicity"]
    text = (
        "Pearson's coefficient sees straight lines only. The information quality ratio, from 0 to 1, sees any relation "
        "between bins. Integrated correlation, from 0 to 1, is how closely y follows a curve in x; its monotonicity is "
        "1 if that curve only rises, and -1 if it only falls. None of them is conditional on other columns."
    )
    return Section(
        "Shapes of the top pairs", text, tables=[Table("Correlations", pd.DataFrame(rows, columns=headings))]
    )


def columns_section(result: Details) -> Section:
    import pandas as pd

    names: Sequence[Hashable] = list(result.kinds)
    uses = [f"left out: {result.left_out[name]}" if name in result.left_out else "used" for name in names]
    frame = pd.DataFrame({"column": list(map(str, names)), "kind": list(result.kinds.values()), "use": uses})
    text = "Kinds are decided from the values. If numbers are really labels, declare their column categorical."
    return Section("Columns", text, tables=[Table("Kinds", frame)])
