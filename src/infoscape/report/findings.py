"""A scan's hits, judged and put in plain words."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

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
BY_NEIGHBOURS = "showed only by nearest neighbours, which see finer structure"
MEANINGS = {
    "redundancy": "redundant: all three columns carry some of the same information",
    "synergy": "synergistic: two columns tell more about the third together than apart",
}


class Judgement(NamedTuple):
    significant: "pd.DataFrame"
    new: "pd.DataFrame"
    """Those of them that the findings report."""
    findings: list[Finding]


def and_list(names: Iterable[Hashable]) -> str:
    *others, last = (f"column {name}" if isinstance(name, int) else str(name) for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def passing(hits: Hits, column: str, n_tests: int) -> "pd.DataFrame":
    """The hits that stay significant among `n_tests` families, with that corrected `p`."""
    table = hits.table.assign(p=np.minimum(1, n_tests * hits.table.get(column, np.nan)))
    return table[table["p"].round(12) <= LEVEL]


class Jury:
    """Judges the scans of one analysis together. The first is of pairs, on bins."""

    def __init__(self, scans: Sequence[Hits]) -> None:
        self._scans, self._pairs = scans, scans[0]

    def passing(self, hits: Hits) -> "pd.DataFrame":
        return passing(hits, DEPENDENCE if hits.permutations else INTERACTION, len(self._scans))

    def judge(self, kind: str, hits: Hits) -> Judgement:
        judges = {"pairs": self._of_pairs, "fine": self._of_fine_pairs, "triples": self._of_triples}
        judges |= {"interactions": self._of_interactions, "fine_groups": self._of_fine_groups}
        return judges[kind](hits, self.passing(hits))

    def _of_pairs(self, hits: Hits, found: "pd.DataFrame") -> Judgement:
        forms = ("pair of columns is dependent", "pairs of columns are dependent")
        if hits.target:
            forms = (f"column tells{_about(hits)}", f"columns tell{_about(hits)}")
        return Judgement(found, found, _finding("dependence", hits, found, forms, self._is_cut(hits)))

    def _of_fine_pairs(self, hits: Hits, found: "pd.DataFrame") -> Judgement:
        known = self.passing(self._pairs)
        new = found[~found["subset"].isin(known["subset"])]
        if self._is_cut(self._pairs):  # weaker pairs may be significant on bins too, but are not listed
            new = new[new["value"] > 2 * known["value"].min()]
        one, many = ("column that tells", "columns that tell") if hits.target else ("dependent pair", "dependent pairs")
        forms = (f"more {one}{_about(hits)} {BY_NEIGHBOURS}", f"more {many}{_about(hits)} {BY_NEIGHBOURS}")
        return Judgement(found, new, _finding("dependence", hits, new, forms))

    def _of_fine_groups(self, hits: Hits, found: "pd.DataFrame") -> Judgement:
        """Only where no part of a group was found does the null of independence fit it."""
        known = [set(subset) for other in self._scans if other is not hits for subset in self.passing(other)["subset"]]
        new = found.loc[[not any(part <= set(subset) for part in known) for subset in found["subset"]]]
        claim = f"of {hits.table['order'].iloc[0]} columns with synergy{_about(hits)} {BY_NEIGHBOURS}"
        return Judgement(found, new, _finding("synergy", hits, new, (f"more group {claim}", f"more groups {claim}")))

    def _of_triples(self, hits: Hits, found: "pd.DataFrame") -> Judgement:
        """One strong pair beside a stranger can beat the null, but redundancy needs all three pairs to be dependent."""
        pairs = {
            pair for own in self._scans if own.measure == self._pairs.measure for pair in self.passing(own)["subset"]
        }
        is_linked = [self._is_cut(self._pairs) or pairs.issuperset(combinations(own, 2)) for own in found["subset"]]
        is_redundant = (found["direction"] == "highest") & (found["value"] > 0) & np.array(is_linked, bool)
        is_synergistic = (found["direction"] == "lowest") & (found["value"] < 0)
        findings = []
        for kind, own in {"redundancy": found[is_redundant], "synergy": found[is_synergistic]}.items():
            forms = (f"triple is {MEANINGS[kind]}", f"triples are {MEANINGS[kind]}")
            findings += _finding(kind, hits, own, forms, is_cut=2 * len(own) == len(hits.table) < 2 * hits.n_subsets)
        found = found[is_redundant | is_synergistic]
        return Judgement(found, found, findings)

    def _of_interactions(self, hits: Hits, found: "pd.DataFrame") -> Judgement:
        """Synergy is not interaction: only the test of irreducibility earns that word."""
        size = f"{hits.table['order'].iloc[0]} columns"
        claim = f"{' to tell' * bool(hits.target)}{_about(hits)}, beyond what any fewer of them explain"
        forms = (f"group of {size} interacts{claim}", f"groups of {size} interact{claim}")
        return Judgement(found, found, _finding("interaction", hits, found, forms, self._is_cut(hits)))

    def _is_cut(self, hits: Hits) -> bool:
        """Whether significant subsets may lie beyond those listed."""
        return len(self.passing(hits)) == len(hits.table) < hits.n_subsets


def _about(hits: Hits) -> str:
    return f" about {and_list(hits.target)}" if hits.target else ""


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
