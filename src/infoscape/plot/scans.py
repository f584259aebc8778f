"""Charts of a scan's hits: which columns make them up, and how one varies across subjects."""

import numpy as np

from infoscape.errors import InfoscapeError, whole_number
from infoscape.plot.charts import (
    BLACK,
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
from infoscape.plot.groups import leading_groups, membership_chart
from infoscape.plot.wording import capital, p_text, with_roles, with_units
from infoscape.results.cohorts import CohortHits
from infoscape.results.scans import Hits

SPREAD = 0.15


def hits_chart(hits: Hits, n: int) -> Chart:
    """The most significant hits. Where that leaves a choice, each order and direction gets its share of the rows."""
    is_irreducible, table = hits.rank_by == "irreducibility", hits.table
    tested = "p_irreducible_familywise" if is_irreducible else "p_familywise"
    places = table.groupby([name for name in ("order", "direction") if name in table]).cumcount()
    table = table.iloc[np.lexsort([places, table.get(tested, places)])[: min(whole_number("n", n), MOST_TICKS)]]
    table = table[: leading_groups(table["subset"].tolist(), MOST_TICKS)].sort_index()
    label = f"Irreducible part ({hits.units})" if is_irreducible else with_units(hits.measure, hits)
    heading, values = "Value", table[hits.ranked_column].to_numpy()
    if isinstance(hits, CohortHits):
        heading, label = capital(hits.ranked_column), f"{capital(hits.ranked_column)}: {label}"
    labels = [f"{value:.3g}" for value in values]
    if tested in table:
        labels = [f"{label}  ({p_text(p)})" for label, p in zip(labels, table[tested], strict=True)]
        heading += " (family-wise p)"
    subject = with_roles("irreducibility" if is_irreducible else hits.measure, hits.target, hits.given)
    title = capital(f"{subject}: {len(table)} of {hits.n_subsets:,} subsets")
    colours = (values, Scale.of(label, values))
    return membership_chart(title, hits.kinds, table["subset"].tolist(), Axis(heading, labels), colours)


def subjects_chart(hits: CohortHits, row: int | None) -> Chart:
    """By default for the hit with the smallest p-value, and among those the largest t."""
    table, subjects = hits.table, hits.subjects
    if row is None:
        row = int(np.lexsort([-table["t"].abs(), table.get("p_familywise", 0 * table["t"])])[0]) if "t" in table else 0
    if whole_number("row", row, least=0) >= len(table):
        raise InfoscapeError(f"row is {row}, but the table has {len(table)} hits. Pass a lower one.")
    hit, effects = table.iloc[row], hits.effects.iloc[row].to_numpy()
    if "covariate" in subjects:
        x, axis = subjects["covariate"].to_numpy(float), Axis("Covariate")
        ends = np.array([x.min(), x.max()])
        summary = Line(ends, effects.mean() + hit["slope"] * (ends - x.mean()), "Fitted line", BLACK)
    else:
        labels, codes = np.unique(subjects.get("group", ["all subjects"] * len(subjects)), return_inverse=True)
        x = codes + np.random.default_rng(0).uniform(-SPREAD, SPREAD, len(codes))
        axis = Axis(names=list(map(short, labels)), limits=(-0.6, len(labels) - 0.4))
        means = np.column_stack([range(len(labels)), np.bincount(codes, effects) / np.bincount(codes)])
        reach = np.array([2 * SPREAD, 0])
        summary = Line(*segments(means - reach, means + reach), "Mean", BLACK)
    marks: list[Mark] = [summary, Points(x, effects, "Subjects", hover=list(map(str, subjects.index)))]
    chance = [Line(np.array(axis.limits or ends), np.zeros(2), "Chance", PALE)] if hits.null else []
    tested = f", family-wise {p_text(hit['p_familywise'])}" if "p_familywise" in table else ""
    y = Axis(with_units(hits.measure, hits) + (", less its chance level" if hits.null else ""))
    return Chart(f"{joined(hit['subset'])}: {hits.question}{tested}", axis, y, [*chance, *marks])
