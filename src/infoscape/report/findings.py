"""A scan's hits, judged and put in plain words."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from infoscape.plot.wording import amount, p_text, spoken
from infoscape.report.documents import Finding
from infoscape.results.cohorts import CohortHits
from infoscape.results.scans import Hits

if TYPE_CHECKING:
    import pandas as pd

LEVEL = 0.05
EXAMPLES = 3
DEPENDENCE, INTERACTION = "p_familywise", "p_irreducible_familywise"
_ACROSS_SUBJECTS = {"difference": "a difference between the groups", "slope": "a trend with the covariate"}


def and_list(names: Iterable[Hashable]) -> str:
    *others, last = (f"column {name}" if isinstance(name, int) else str(name) for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def passing(hits: Hits, column: str, n_tests: int) -> "pd.DataFrame":
    """The hits that stay significant among `n_tests` families, with that corrected `p`."""
    table = hits.table.assign(p=np.minimum(1, n_tests * hits.table.get(column, np.nan)))
    return table[table["p"].round(12) <= LEVEL]


def pair_findings(hits: Hits, n_tests: int) -> list[Finding]:
    found, target = passing(hits, DEPENDENCE, n_tests), and_list(hits.target or "-")
    forms = (
        (f"column tells about {target}", f"columns tell about {target}")
        if hits.target
        else ("pair of columns is dependent", "pairs of columns are dependent")
    )
    return _finding("dependence", hits, found, forms, is_cut=len(hits.table) == len(found) < hits.n_subsets)


def missed_by_bins(binned: Hits, hits: Hits, n_tests: int) -> "pd.DataFrame":
    found, known = passing(hits, DEPENDENCE, n_tests), passing(binned, DEPENDENCE, n_tests)
    if len(known) == len(binned.table) < binned.n_subsets:  # weaker pairs may be significant too, but are not listed
        found = found[found["value"] > 2 * known["value"].min()]
    return found[~found["subset"].isin(known["subset"])]


def fine_findings(binned: Hits, hits: Hits, n_tests: int) -> list[Finding]:
    found = missed_by_bins(binned, hits, n_tests)
    one, many = ("column that tells", "columns that tell") if hits.target else ("dependent pair", "dependent pairs")
    ending = (
        f" about {and_list(hits.target)}" if hits.target else ""
    ) + " showed only by nearest neighbours, which see finer structure"
    return _finding("dependence", hits, found, (f"more {one}{ending}", f"more {many}{ending}"))


def triple_findings(hits: Hits, n_tests: int) -> list[Finding]:
    found, findings = passing(hits, DEPENDENCE, n_tests), []
    for kind, direction, sign, meaning in (
        ("redundancy", "highest", 1, "redundant: all three columns carry some of the same information"),
        ("synergy", "lowest", -1, "synergistic: two columns tell more about the third together than apart"),
    ):
        own = found[(found["direction"] == direction) & (sign * found["value"] > 0)]
        is_cut = len(own) == (hits.table["direction"] == direction).sum() < hits.n_subsets
        findings += _finding(kind, hits, own, (f"triple is {meaning}", f"triples are {meaning}"), is_cut)
    return findings


def interaction_findings(hits: Hits, n_tests: int) -> list[Finding]:
    """Synergy is not interaction: only the test of irreducibility earns that word."""
    found, size = passing(hits, INTERACTION, n_tests), f"{hits.table['order'].iloc[0]} columns"
    claim = (
        f" to tell about {and_list(hits.target)}" if hits.target else ""
    ) + ", beyond what any fewer of them explain"
    forms = (f"group of {size} interacts{claim}", f"groups of {size} interact{claim}")
    return _finding("interaction", hits, found, forms, is_cut=len(found) == len(hits.table) < hits.n_subsets)


def saved_findings(hits: Hits) -> list[Finding]:
    """For any measure and orders, where the scan is the only family."""
    if isinstance(hits, CohortHits):
        claim = f"significant in {spoken(hits.measure)}, for {hits.question}"
        forms = (f"of the hits is {claim}", f"of the hits are {claim}")
        return _finding(
            _ACROSS_SUBJECTS.get(hits.ranked_column, "dependence"), hits, passing(hits, DEPENDENCE, 1), forms
        )
    subject = f"beyond chance in {spoken(hits.measure)}"
    found, interacting = passing(hits, DEPENDENCE, 1), passing(hits, INTERACTION, 1)
    return [
        *_finding("interaction", hits, interacting, ("of the hits is an interaction", "of the hits are interactions")),
        *_finding("dependence", hits, found, (f"of the hits is {subject}", f"of the hits are {subject}")),
    ]


def _finding(
    kind: str, hits: Hits, found: "pd.DataFrame", forms: tuple[str, str], is_cut: bool = False
) -> list[Finding]:
    """`forms` follow the count: for one, and for several."""
    if not len(found):
        return []
    examples = []
    for hit in found.head(EXAMPLES).to_dict("records"):
        size = f"{spoken(hits.measure)} {amount(hit['value'], hits.measure, hits)}"
        size = f"irreducible part {hit['irreducible']:.3g} {hits.units}" if kind == "interaction" else size
        if isinstance(hits, CohortHits):
            size = f"{hits.ranked_column} {amount(hit[hits.ranked_column], hits.measure, hits)}"
        examples.append(f"{and_list(hit['subset'])}: {size}, {p_text(hit['p'])}")
    given = f" (given {and_list(hits.given)})" if hits.given else ""
    statement = f"{'At least ' if is_cut else ''}{len(found):,} {forms[len(found) > 1]}{given}"
    return [Finding(kind, statement + (". The strongest:" if len(found) > EXAMPLES else ":"), examples)]


def verdict(findings: list[Finding]) -> str:
    kinds = dict.fromkeys(finding.kind for finding in findings)
    standard = f"at the {LEVEL:.0%} level, allowing for all that was searched"
    if not kinds:
        return f"Nothing was found: no result is significant {standard}."
    return f"Found {and_list(kinds)}, significant {standard}."
