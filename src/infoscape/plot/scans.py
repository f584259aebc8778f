"""The chart of which columns make up a scan's hits."""

from collections import Counter
from math import ceil

import numpy as np

from infoscape.errors import whole_number
from infoscape.plot.charts import (
    GREY,
    MOST_TICKS,
    PALE,
    Axis,
    Chart,
    Line,
    Mark,
    Points,
    Scale,
    joined,
    segments,
    short,
)
from infoscape.plot.networks import leading_groups
from infoscape.plot.wording import capital, p_text, with_roles, with_units
from infoscape.results.scans import Hits


def hits_chart(hits: Hits, n: int) -> Chart:
    """Each order and direction gets its share of the `n` rows."""
    lists = hits.table.groupby([name for name in ("order", "direction") if name in hits.table])
    fairly = hits.table.iloc[np.argsort(lists.cumcount().to_numpy(), kind="stable")]
    fairly = fairly[: min(whole_number("n", n), MOST_TICKS)]
    table = fairly[: leading_groups(fairly["subset"].tolist(), MOST_TICKS)].sort_index()
    names = [name for name, _ in Counter(name for subset in table["subset"] for name in subset).most_common()]
    members = [[names.index(name) for name in subset] for subset in table["subset"]]
    is_irreducible = hits.rank_by == "irreducibility"
    rows, values = np.arange(len(table)), table[hits.ranked_column].to_numpy()
    y = np.repeat(rows, list(map(len, members)))
    label = f"Irreducible part ({hits.units})" if is_irreducible else with_units(hits.measure, hits)
    is_across_subjects = hits.ranked_column not in ("value", "irreducible")
    size = capital(hits.ranked_column) if is_across_subjects else "Value"
    scale = Scale.of(f"{size}: {label}" if is_across_subjects else label, values)
    ends = (np.column_stack([list(map(end, members)), rows]) for end in (min, max))
    hover = [joined(table["subset"].iloc[row]) for row in y]
    x = np.concatenate(members)
    marks: list[Mark] = [
        Points(np.tile(range(len(names)), len(rows)), np.repeat(rows, len(names)), "", PALE, 3),
        Line(*segments(*ends), "", GREY),
        Points(x, y, "", GREY, 10.5, hover),
        Points(x, y, "", (np.clip(values, scale.low, scale.high)[y], scale), 9, hover),
    ]
    labels, heading = [f"{value:.3g}" for value in values], size
    if (tested := "p_irreducible_familywise" if is_irreducible else "p_familywise") in table:
        labels = [f"{label}  ({p_text(p)})" for label, p in zip(labels, table[tested], strict=True)]
        heading = f"{size} (family-wise p)"
    subject = with_roles("irreducibility" if is_irreducible else hits.measure, hits.target, hits.given)
    return Chart(
        capital(f"{subject}: {len(table)} of {hits.n_subsets:,} subsets"),
        Axis(names=[short(name) for name in names], limits=(-0.6, len(names) - 0.4)),
        Axis(heading, labels, (len(table) - 0.4, -0.6)),
        marks,
        height=max(3.5, 1.8 + ceil(len(table) / 5)),
    )
