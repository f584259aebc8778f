"""The report of a saved landscape or scan."""

from pathlib import Path

from infoscape import __version__
from infoscape.api.landscapes import load
from infoscape.plot.networks import network_chart
from infoscape.plot.scans import hits_chart, subjects_chart
from infoscape.plot.wording import p_text, spoken
from infoscape.report.documents import Document, Finding, Section, Table, collecting_notes
from infoscape.report.findings import EXAMPLES, LEVEL, and_list, saved_findings, verdict
from infoscape.report.sections import columns_section, hits_table, landscape_section, topology_sections
from infoscape.results.cohorts import CohortHits
from infoscape.results.landscapes import Landscape
from infoscape.results.scans import Hits


def saved_report(path: Path) -> Document:
    result = load(path)
    document = Document(path.resolve().name, result.title, "", left_out=list(result.notes))
    document.methods = f"This result was computed on {result.method}. The report is by infoscape {__version__}."
    document.code = [f"result = isc.load({str(path)!r})"]
    with collecting_notes(document.left_out):
        if isinstance(result, Hits):
            _describe_hits(result, document)
        else:
            _describe_landscape(result, document)
    document.sections.append(columns_section(result))
    return document


def _describe_hits(hits: Hits, document: Document) -> None:
    document.findings = saved_findings(hits)
    untested = (
        "These hits were not tested, and pure noise has best subsets too. Scan with --permutations 999 to test them."
    )
    is_tested = hits.permutations or hits.rank_by == "irreducibility"
    document.verdict = verdict(document.findings) if is_tested else untested
    text = f"Each row of joined dots is one subset, coloured by its {spoken(hits.measure)}."
    charts = [hits_chart(hits, 20)]
    if isinstance(hits, CohortHits):
        text += f" The {hits.ranked_column} across subjects is shown, and then each subject for the surest hit."
        charts.append(subjects_chart(hits, None))
    document.sections.append(Section("Hits", text, charts, [hits_table(hits)]))
    document.code += ["isc.plot.hits(result)"]


def _describe_landscape(land: Landscape, document: Document) -> None:
    import pandas as pd

    if land.max_order < 2:
        document.verdict = "This landscape holds single columns only, so it shows no dependence."
        return
    _describe_pairs(land, document)
    extremes = pd.concat([land.top("co_information", order, 5, "both") for order in range(2, land.max_order + 1)])
    tables = [Table(f"Extreme subsets by co-information, in {land.units}", extremes)]
    document.sections += [landscape_section(land)._replace(tables=tables), *topology_sections(land)]
    document.code += ["pairs = result.network()", "isc.plot.landscape(result)"]


def _describe_pairs(land: Landscape, document: Document) -> None:
    pairs = land.network(level=LEVEL)
    document.methods += " Each pair was tested against the most extreme pair of 199 permuted copies of the table."
    document.verdict = (
        f"Pairs of columns that are dependent at a family-wise {LEVEL:.0%} level: {len(pairs) or 'none'}. "
        "Larger groups were not tested one by one: compare them with the range of chance in the landscape."
    )
    if not len(pairs):
        return
    examples = [
        f"{and_list(pair)}: mutual information {value:.3g} {land.units}, {p_text(p)}"
        for pair, value, p in pairs[["subset", "value", "p_familywise"]].head(EXAMPLES).to_numpy()
    ]
    document.findings = [Finding("dependence", "The strongest pairs:", examples)]
    chart = network_chart(land.columns, pairs, "Significant pairs", f" {land.units}")
    text = "Mutual information is what one column tells about another."
    document.sections.append(Section("Pairs", text, [chart], [Table("Significant pairs", pairs)]))
