"""The commands that write an HTML report."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from infoscape.cli.commands import ESTIMATION, INPUT, TESTING
from infoscape.cli.destinations import replacing
from infoscape.cli.options import Columns, Estimation, File, Flag, Input, Testing
from infoscape.cli.printing import inert, say

if TYPE_CHECKING:
    from infoscape.report.documents import Document

REPORT = Path("report.html")
SIGNATURE = b'<meta name="generator" content="infoscape'


def analyze(
    file: File,
    /,
    *,
    target: Columns = None,
    given: Columns = None,
    max_order: int | None = None,
    budget: float = 60,
    out: Path = REPORT,
    overwrite: Flag = False,
    format: Literal["table", "json"] = "table",
    input: Input = INPUT,
    estimation: Estimation = ESTIMATION,
    testing: Testing = TESTING,
) -> None:
    """Search a table for dependence, say what is significant, and write a report. Start here.

    Parameters
    ----------
    target
        The column to explain.
    given
        Columns to condition on.
    max_order
        The largest groups to search, without the target. By default 4, or 3 with a target.
    budget
        Roughly the most seconds of work, on two cores. It decides what is searched, the same way on any machine.
    out
        The HTML file to write.
    overwrite
        Replace that file even if it is not an earlier report.
    format
        The form of standard output.
    """
    from infoscape.report.analysis import Analysis, call
    from infoscape.report.documents import collecting_notes

    def analysed() -> "Document":
        notes: list[str] = []
        with collecting_notes(notes):
            table, keywords = input.question(file, target, given)
        source = call("read", repr(file), **input.read_keywords(table, keywords.get("categorical")))
        keywords |= estimation.keywords() | {key: value for key, value in vars(testing).items() if value is not None}
        title = "Standard input" if file == "-" else Path(file).name
        document = Analysis(table, title, source, budget, max_order, **keywords).document()
        document.left_out[:0] = notes
        return document

    _publish(analysed, out, overwrite, format)


def report(
    result: Path, /, *, out: Path = REPORT, overwrite: Flag = False, format: Literal["table", "json"] = "table"
) -> None:
    """Write the report of a saved landscape or scan.

    Parameters
    ----------
    result
        The folder that --out saved.
    out
        The HTML file to write.
    overwrite
        Replace that file even if it is not an earlier report.
    format
        The form of standard output.
    """
    from infoscape.report.saved import saved_report

    _publish(lambda: saved_report(result), out, overwrite, format)


def _publish(make: Callable[[], "Document"], out: Path, overwrite: bool, format: str) -> None:
    with replacing(out, overwrite or _is_report(out)) as draft:
        document = make()
        draft.write_text(document.html(), encoding="utf-8", errors="replace")
    if format == "json":
        findings = [finding._asdict() for finding in document.findings]
        words = {name: getattr(document, name) for name in ("verdict", "left_out", "methods", "code")}
        print(json.dumps({"findings": findings, **words}, indent=2))
    else:
        print(*map(inert, document.lines()), sep="\n")
    say(f"The report is in {out}")


def _is_report(path: Path) -> bool:
    if path.is_file():
        with suppress(OSError), open(path, "rb") as file:
            return SIGNATURE in file.read(200)
    return False
