"""What a report holds, and its two forms: one HTML file, and lines for a terminal."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from infoscape import __version__
from infoscape.errors import InfoscapeWarning
from infoscape.plot.charts import Chart
from infoscape.report.interactive import as_plotly

if TYPE_CHECKING:
    import pandas as pd

HEADINGS = {
    "subset": "columns",
    "p_value": "p alone",
    "p_familywise": "p in scan",
    "p_irreducible": "p irreducible alone",
    "p_irreducible_familywise": "p irreducible in scan",
    "q_value": "q",
}
MOST_TABLE_ROWS = 500


class Finding(NamedTuple):
    kind: str
    statement: str
    examples: Sequence[str] = ()


class Table(NamedTuple):
    caption: str
    frame: "pd.DataFrame"


class Section(NamedTuple):
    title: str
    text: str
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


@dataclass
class Document:
    title: str
    subtitle: str
    verdict: str
    findings: list[Finding] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    methods: str = ""
    code: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        lines = [f"{self.title}: {self.subtitle}", "", self.verdict]
        for finding in self.findings:
            lines += ["", finding.statement, *(f"  {example}" for example in finding.examples)]
        return lines + (
            ["", "Left out, and cautions:", *(f"  {note}" for note in self.left_out)] if self.left_out else []
        )

    def html(self) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined
        from plotly.offline import get_plotlyjs

        pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
        pages.filters |= {"plotly": as_plotly, "cell": _cell, "heading": _heading}
        return pages.get_template("report.html").render(
            **vars(self), plotly=get_plotlyjs(), version=__version__, most_rows=MOST_TABLE_ROWS
        )


@contextmanager
def collecting_notes(notes: list[str], prefix: str = "") -> Iterator[None]:
    """Add each new notice to `notes` instead of showing it."""
    show = warnings.showwarning

    def keep(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if not issubclass(category, InfoscapeWarning):
            show(message, category, *place, **more)
        elif not any(note.endswith(str(message)) for note in notes):
            notes.append(f"{prefix}{message}")

    with warnings.catch_warnings(action="always", category=InfoscapeWarning):
        warnings.showwarning = keep
        yield


def _heading(name: str) -> str:
    return HEADINGS.get(name, name.replace("_", " "))


def _cell(value: Any) -> tuple[str, str | None]:
    """The text of a cell and, for a number, the key that JavaScript sorts it by."""
    if isinstance(value, bool):
        return "yes" if value else "no", None
    if isinstance(value, int):
        return f"{value:,}", str(value)
    if isinstance(value, float):
        return ("", "-inf") if math.isnan(value) else (f"{value:.3g}", repr(value))
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value), None
