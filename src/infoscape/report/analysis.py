"""From a table to its report: plan the scans, run them, and write up what they show."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from infoscape import __version__
from infoscape.api.landscapes import landscape
from infoscape.api.scans import scan
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Estimator
from infoscape.plot.charts import Chart, joined
from infoscape.plot.networks import network_chart
from infoscape.plot.samples import scatter_chart
from infoscape.plot.scans import hits_chart
from infoscape.plot.wording import spoken, units_after
from infoscape.report.documents import Document, Section, collecting_notes
from infoscape.report.findings import (
    DEPENDENCE,
    INTERACTION,
    LEVEL,
    and_list,
    fine_findings,
    group_findings,
    pair_findings,
    passing,
    verdict,
)
from infoscape.report.planning import Plan, Search
from infoscape.report.sections import columns_section, hits_table, landscape_section, topology_sections
from infoscape.results.scans import Hits

if TYPE_CHECKING:
    import pandas as pd

FOR_LANDSCAPE = ("estimator", "base", "categorical", "weights", "missing", "random_state", "n_jobs", "progress")
DEFAULTS = {"estimator": "auto", "base": 2, "random_state": 0, "null": "auto", "target": None, "given": None}
NOT_IN_CODE = ("n_jobs", "progress")


def call(function: str, *arguments: str, **keywords: Any) -> str:
    """Python for a call of the public interface. `arguments` are code already."""
    named = (
        f"{key}={'isc.' * isinstance(value, Estimator)}{value!r}"
        for key, value in keywords.items()
        if key not in NOT_IN_CODE
    )
    return f"isc.{function}({', '.join([*arguments, *named])})"


class Analysis:
    def __init__(
        self, table: "pd.DataFrame", title: str, source: str, budget: float, max_order: int | None, **keywords: Any
    ) -> None:
        """`source` is the Python that reads the table. `keywords` are those of `scan`."""
        self._table = table
        self._keywords = {key: value for key, value in keywords.items() if (key, value) not in DEFAULTS.items()}
        self._plan = Plan(table, self._keywords, budget, max_order)
        subtitle = f"{self._plan.question.dataset.n_rows:,} rows, {len(self._plan.question.roles.columns):,} columns"
        self._document = Document(title, subtitle, "", code=[f"table = {source}"])
        self._results: list[tuple[Search, Hits]] = []

    def document(self) -> Document:
        document = self._document
        with collecting_notes(document.left_out):
            self._scan(self._plan.searches[0])
            for search in self._plan.searches[1:]:
                with self._optional(search.subject):
                    self._scan(search)
            for search, hits in self._results:
                self._write_up(search, hits)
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

    def _scan(self, search: Search) -> None:
        self._results.append(
            (search, scan(self._table[:: search.stride], search.measure, search.order, **search.keywords))
        )
        rows = "table" if search.stride == 1 else f"table[::{search.stride}]"
        name = f"groups_of_{search.order}" if search.kind == "groups" else search.kind
        self._document.code.append(
            f"{name} = {call('scan', rows, repr(search.measure), str(search.order), **search.keywords)}"
        )

    @property
    def _n_tests(self) -> int:
        """A scan in both directions is judged twice: against chance, and for irreducibility."""
        return sum(search.sides for search, _ in self._results)

    def _write_up(self, search: Search, hits: Hits) -> None:
        n_tests, document = self._n_tests, self._document
        if search.kind == "groups":
            document.findings += group_findings(hits, n_tests)
            document.sections.append(self._groups_section(search, hits))
        else:
            binned = self._results[0][1]
            document.findings += (
                pair_findings(hits, n_tests) if hits is binned else fine_findings(hits, binned, n_tests)
            )
            document.sections.append(self._pairs_section(search, hits))

    def _pairs_section(self, search: Search, hits: Hits) -> Section:
        found = passing(hits, DEPENDENCE, self._n_tests)
        charts = self._scatter(hits, self._novel(found) if search.kind == "fine" else found, "Strongest")
        if len(found) and search.kind == "pairs":
            columns = [name for name in hits.kinds if name not in hits.left_out and name not in hits.given]
            links = found.assign(subset=[(*subset, *hits.target[:1]) for subset in found["subset"]])
            charts.insert(0, network_chart(columns, links, "Significant pairs", units_after(hits.measure, hits)))
        text = (
            "Mutual information is what one column tells about another, whatever the shape of their relation."
            if search.kind == "pairs"
            else "Nearest neighbours need no bins, so they see structure that is finer than a bin."
        )
        return Section(search.subject, text, charts, [hits_table(hits, significant=found)])

    def _novel(self, found: "pd.DataFrame") -> "pd.DataFrame":
        return found[~found["subset"].isin(passing(self._results[0][1], DEPENDENCE, self._n_tests)["subset"])]

    def _groups_section(self, search: Search, hits: Hits) -> Section:
        verdicts = {} if hits.target else {"significant": passing(hits, DEPENDENCE, self._n_tests)}
        verdicts["interaction"] = passing(hits, INTERACTION, self._n_tests)
        charts = [hits_chart(hits, 16)] if any(map(len, verdicts.values())) else []
        charts += self._scatter(
            hits, verdicts["interaction"].sort_values("irreducible", ascending=False), "Interaction"
        )
        text = (
            "Synergy is what a group tells about the target beyond its best part. Separate causes have it too, so "
            "groups are ranked by their irreducible part: what their own subsets and main effects cannot explain."
            if hits.target
            else "O-information is positive where a group is mostly redundant, and negative where it is mostly "
            "synergistic. A group is an interaction only if its own subsets cannot explain its irreducible part."
        )
        return Section(search.subject, text, charts, [hits_table(hits, **verdicts)])

    def _scatter(self, hits: Hits, found: "pd.DataFrame", heading: str) -> list[Chart]:
        columns: list[Hashable] = [*found["subset"].iloc[0], *hits.target] if len(found) else []
        return [scatter_chart(self._table, columns, f"{heading}: {joined(columns)}")] if 2 <= len(columns) <= 3 else []

    def _add_landscape(self) -> None:
        if (order := self._plan.landscape_order) is None:
            return
        keywords = {
            key: value for key, value in self._keywords.items() if key in FOR_LANDSCAPE and value != "available"
        }
        roles = {key: self._keywords[key] for key in ("target", "given") if key in self._keywords}
        with collecting_notes(self._document.left_out, "In the landscape: "):
            land = landscape(self._table, order, **keywords)
            self._document.sections += [landscape_section(land, **roles), *([] if roles else topology_sections(land))]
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
        sentences += [
            f"The {spoken(hits.measure)} of {hits.n_subsets:,} subsets of order {search.order} was estimated from "
            f"{hits.rows:,} rows by {hits.estimator!r}, and compared with {hits.permutations:,} {hits.null}."
            for search, hits in self._results
        ]
        sentences.append(
            "Family-wise p-values come from the most extreme subset of each permuted scan. They were multiplied by "
            f"{self._n_tests}, the number of families (Bonferroni), and judged at {LEVEL}; the findings quote these "
            "products, and the tables the p-values before it. A group was called an interaction only if a model "
            "without its top-order term was rejected in the same way. Redundancy and synergy were judged against "
            "wholly independent columns. Dependence does not show cause."
        )
        return " ".join(sentences)
