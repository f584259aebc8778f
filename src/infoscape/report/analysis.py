"""From a table to its report: plan the scans, run them, and write up what they show."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from infoscape import __version__
from infoscape.api.landscapes import landscape
from infoscape.api.scans import scan
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Estimator
from infoscape.estimators.binned import Binned
from infoscape.estimators.choice import CORRECTION
from infoscape.plot.charts import Chart, joined
from infoscape.plot.networks import network_chart
from infoscape.plot.samples import cells_chart, scatter_chart
from infoscape.plot.scans import hits_chart
from infoscape.plot.wording import spoken, units_after
from infoscape.report.documents import Document, Section, collecting_notes
from infoscape.report.findings import LEVEL, Jury, and_list, verdict
from infoscape.report.planning import Plan, Search
from infoscape.report.sections import (
    columns_section,
    correlations_section,
    hits_table,
    landscape_section,
    topology_sections,
)
from infoscape.results.scans import Hits

if TYPE_CHECKING:
    import pandas as pd

FOR_LANDSCAPE = ("estimator", "base", "categorical", "weights", "missing", "random_state", "n_jobs", "progress")
DEFAULTS = {"estimator": "auto", "base": 2, "random_state": 0, "null": "auto", "target": None, "given": None}
NOT_IN_CODE = ("n_jobs", "progress")
SHAPED_PAIRS = 5
SERIAL = (
    "Neighbouring rows resemble each other, as in a time series or in batches, so chance was judged by {null}, which "
    "is stricter than shuffling. If a column names the batches, add it with --given."
)
TEXTS = {
    "pairs": "Mutual information is what one column tells about another, whatever the shape of their relation.",
    "fine": "Nearest neighbours need no bins, so they see structure that is finer than a bin.",
    "triples": "O-information is positive for redundancy, as in a chain or a common cause, and negative for synergy, "
    "as with two causes and their effect. It is compared with that of wholly independent columns, and "
    "redundancy also needs all three pairs to be significant.",
    "fine_groups": "Nearest neighbours also see synergy that is finer than a bin. A group is a finding only if no "
    "other scan found it or a part of it.",
    "interactions": "Causes that merely add up have synergy too. A group interacts only if it has an irreducible "
    "part, which its own subsets and main effects cannot explain. Groups are ranked by the evidence for one.",
}


def call(function: str, *arguments: str, **keywords: Any) -> str:
    """Python for a call of the public interface. `arguments` are code already."""
    named = (
        f"{key}={'isc.' * isinstance(value, Estimator)}{value!r}"
        for key, value in keywords.items()
        if key not in NOT_IN_CODE and value is not None
    )
    return f"isc.{function}({', '.join([*arguments, *named])})"


def _is_curve(pair: Sequence[Hashable], kinds: Mapping[Hashable, str]) -> bool:
    return len(pair) == 2 and {"continuous"} <= {kinds[name] for name in pair} <= {"continuous", "discrete"}


def _by_irreducibility(hits: Hits) -> Hits:
    """A screened search is ranked by value, and has p-values for dependence too, from a few permutations."""
    table = hits.table.drop(columns=["p_value", "p_familywise", "q_value"], errors="ignore")
    return replace(
        hits, table=table.sort_values("p_irreducible", kind="stable"), rank_by="irreducibility", permutations=0
    )


class Analysis:
    def __init__(
        self, table: "pd.DataFrame", title: str, source: str, budget: float, max_order: int | None, **keywords: Any
    ) -> None:
        """`source` is the Python that reads the table. `keywords` are those of `scan`."""
        self._table = table
        self._keywords = {key: value for key, value in keywords.items() if (key, value) not in DEFAULTS.items()}
        self._plan = Plan(table, self._keywords, budget, max_order)
        subtitle = f"{self._plan.question.dataset.n_rows:,} rows, {len(self._plan.asked.roles.columns):,} columns"
        self._document = Document(title, subtitle, "", code=[f"table = {source}"])
        self._document.left_out += self._plan.asked.notes
        self._results: list[tuple[Search, Hits]] = []

    def document(self) -> Document:
        document = self._document
        with collecting_notes(document.left_out):
            self._scan_pairs(self._plan.searches[0])
            for search in self._plan.searches[1:]:
                with self._optional(search.subject):
                    self._scan(search)
            jury = Jury([hits for _, hits in self._results])
            for search, hits in self._results:
                self._write_up(search, hits, jury)
            with self._optional("Shapes of the top pairs"):
                self._add_correlations(jury)
            with self._optional("The landscape and its figures"):
                self._add_landscape()
        document.sections.append(columns_section(self._results[0][1]))
        document.left_out += self._plan.left_out
        document.verdict, document.methods = verdict(document.findings), self._methods()
        return document

    @contextmanager
    def _optional(self, subject: str) -> Iterator[None]:
        try:
            yield
        except InfoscapeError as error:
            self._document.left_out.append(f"{subject}: {error}")

    def _scan_pairs(self, search: Search) -> None:
        try:
            self._scan(search)
        except InfoscapeError:  # too few rows bias the values, but a permutation test still holds
            self._scan(replace(search, keywords={"estimator": Binned(correction=CORRECTION), **search.keywords}))
        if "null" not in self._keywords and self._plan.is_serial:
            self._document.left_out.append(SERIAL.format(null=self._results[0][1].null))

    def _scan(self, search: Search) -> None:
        with collecting_notes(self._document.left_out, f"{search.subject}: "):
            hits = scan(self._table[:: search.stride], search.measure, search.order, **search.keywords)
        self._results.append((search, _by_irreducibility(hits) if search.kind == "interactions" else hits))
        rows = "table" if search.stride == 1 else f"table[::{search.stride}]"
        name = f"interactions_of_{search.order}" if search.kind == "interactions" else search.kind
        self._document.code.append(
            f"{name} = {call('scan', rows, repr(search.measure), str(search.order), **search.keywords)}"
        )

    def _write_up(self, search: Search, hits: Hits, jury: Jury) -> None:
        found, new, findings = jury.judge(search.kind, hits)
        self._document.findings += findings
        charts = [self._overview(hits, found)] if len(found) and not search.is_fine else []
        if len(new) and len(columns := [*new["subset"].iloc[0], *hits.target]) <= 3:
            charts.append(self._close_up(columns, hits.kinds))
        text = f"{TEXTS[search.kind]} Significant among those listed: {len(found) or 'none'}."
        self._document.sections.append(Section(search.subject, text, charts, [hits_table(hits, found)]))

    def _close_up(self, columns: Sequence[Hashable], kinds: Mapping[Hashable, str]) -> Chart:
        title = f"The strongest: {joined(columns)}"
        if len(columns) == 3 and all(kinds[name] != "continuous" for name in columns[:2]):
            with suppress(InfoscapeError):  # too many labels for a grid
                return cells_chart(self._table, columns[:2], columns[2], title)
        return scatter_chart(self._table, columns, title)

    def _overview(self, hits: Hits, found: "pd.DataFrame") -> Chart:
        if hits.measure != "mutual_information":
            return hits_chart(replace(hits, table=found), 16)
        columns = [name for name in hits.kinds if name not in (*hits.left_out, *hits.given, *hits.target[1:])]
        links = found.assign(subset=found["subset"].map(lambda subset: (*subset, *hits.target[:1])))
        return network_chart(columns, links, "Significant pairs", units_after(hits.measure, hits))

    def _add_correlations(self, jury: Jury) -> None:
        """For the best significant pairs of numbers, by either estimator."""
        kinds = self._results[0][1].kinds
        listed = (
            [pair for subset in jury.passing(hits)["subset"] if _is_curve(pair := (*subset, *hits.target), kinds)]
            for search, hits in self._results
            if search.measure == "mutual_information"
        )
        if pairs := list(dict.fromkeys(pair for own in listed for pair in own[:SHAPED_PAIRS])):
            options = {key: self._keywords[key] for key in ("weights", "random_state") if key in self._keywords}
            with collecting_notes([]):  # each pair would repeat what the scans said
                self._document.sections.append(correlations_section(self._table, pairs, **options))
            columns = ", ".join(f"table[{name!r}]" for name in pairs[0])
            weights = [f"weights=table[{options.pop('weights')!r}]"] if "weights" in options else []
            functions = ("integrated_correlation", "information_quality_ratio")
            self._document.code += [call(function, columns, *weights, **options) for function in functions]

    def _add_landscape(self) -> None:
        if (order := self._plan.landscape_order) is None:
            return
        keywords = {
            key: value for key, value in self._keywords.items() if key in FOR_LANDSCAPE and value != "available"
        }
        roles = {key: self._keywords[key] for key in ("target", "given") if key in self._keywords}
        if self._plan.landscape_columns:
            keywords["columns"] = self._plan.landscape_columns
        with collecting_notes(self._document.left_out, "The landscape: "):
            land = landscape(self._table, order, **keywords)
            self._document.sections.append(landscape_section(land, **roles))
            self._document.sections += topology_sections(land) if self._document.findings and not roles else []
        measure = "mutual_information" if "target" in roles else "co_information"
        self._document.code += [
            f"land = {call('landscape', 'table', str(order), **keywords)}",
            call("plot.landscape", "land", repr(measure), **roles),
        ]

    def _methods(self) -> str:
        first = self._results[0][1]
        roles = {"The target was": first.target, "Every estimate was conditional on": first.given}
        sentences = [f"The table was analysed with infoscape {__version__}."]
        sentences += [f"{words} {and_list(names)}." for words, names in roles.items() if names]
        for search, hits in self._results:
            subsets = f"{hits.n_subsets:,} subsets of order {search.order}"
            sentences.append(
                f"The {spoken(hits.measure)} of {subsets} was estimated from {hits.rows:,} rows by "
                f"{hits.estimator!r}, and compared with the extremes of {hits.permutations:,} {hits.null}."
                if search.kind != "interactions"
                else f"The best of {subsets} were tested against a model without their top-order term, by a "
                f"chi-squared law calibrated on {hits.null}, with Bonferroni's correction for them all."
            )
        sentences.append(
            f"These family-wise p-values were multiplied by {len(self._results)}, the number of scans, and judged at "
            f"{LEVEL}. The findings quote the products; tables and figures quote each scan's own p-values. "
            "Dependence does not show cause."
        )
        return " ".join(sentences)
