"""How a text table is written: its encoding, its separator and its decimal mark."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from infoscape.errors import InfoscapeError
from infoscape.files.cells import looks_numeric, parse_number
from infoscape.files.grids import JUDGED_COLUMNS, Grid, is_content, without_comments

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|")
HEAD_ROWS = 200
FEWEST_HEAD_ROWS = 20
HEAD_CELLS = 2**15
MOST_PREAMBLE_LINES = 100_000
PROBED_BYTES = 2**24
_MARKUP = re.compile(rb'\s*(\[?\s*\{\s*"|\[\s*\[|<(!doctype|\?xml|html|table))', re.IGNORECASE)


def as_utf8(raw: bytes) -> bytes:
    if not raw.isascii() or b"\0" in raw:
        from charset_normalizer import from_bytes

        match = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
        if match is None or "\0" in str(match):
            raise InfoscapeError("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
        raw = (raw if match.encoding == "utf_8" else str(match).encode()).removeprefix(codecs.BOM_UTF8)
    if not re.search(rb"[^\s,;|]", raw):
        raise InfoscapeError("The file is empty.")
    if _MARKUP.match(raw):
        raise InfoscapeError("The file holds JSON, HTML or XML. Save its table as CSV or Parquet.")
    return raw


def rows_of(text: bytes, separator: str) -> Iterator[list[str]]:
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    if separator == SPACES:
        lines = (line.strip().replace("\t", SPACES) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def head_of(text: bytes, separator: str) -> Grid:
    """The top rows. Comments and blank lines do not count towards them."""
    head, n_rows = [], 0
    for row in islice(rows_of(text, separator), MOST_PREAMBLE_LINES):
        head.append(row)
        n_rows += is_content(row)
        if n_rows >= HEAD_ROWS or (n_rows > FEWEST_HEAD_ROWS and n_rows * len(row) > HEAD_CELLS):
            break
    return head


def separated_head(text: bytes) -> tuple[str, Grid]:
    """The separator that splits the top rows most evenly, and those rows."""
    heads = {mark: _tried_head(text, mark) for mark in SEPARATORS if text.find(mark.encode(), 0, PROBED_BYTES) >= 0}
    scores = {separator: _evenness(head) for separator, head in heads.items()}
    best = max(scores, key=lambda separator: round(scores[separator], 1), default=None)
    if best and scores[best] > 0.3:
        _refuse_lone_decimal_column(heads[best], best)
        return best, heads[best]
    spaced = _tried_head(text, SPACES)
    has_numbers = any(looks_numeric(cell) for row in spaced[-3:] for cell in row[:JUDGED_COLUMNS])
    lacks_corner = len(spaced) > 2 and 1 < len(spaced[0]) == len(spaced[1]) - 1  # as R writes it
    is_even = _evenness(spaced[lacks_corner:]) > 0.8
    return (SPACES, spaced) if is_even and has_numbers else ("\t", head_of(text, "\t"))


def _tried_head(text: bytes, separator: str) -> Grid:
    try:
        return head_of(text, separator)
    except csv.Error:  # under the wrong separator, a long line is one cell of more than the reader takes
        return []


def _evenness(head: Grid) -> float:
    widths = Counter(len(head[index]) for index in without_comments(head))
    return max((count for width, count in widths.items() if width > 1), default=0) / max(1, widths.total())


def _refuse_lone_decimal_column(head: Grid, separator: str) -> None:
    top, *rows = (head[index] for index in without_comments(head))
    if separator == "," and len(top) == 1 and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(row)) for row in rows):
        raise InfoscapeError(
            f"{','.join(rows[-1])!r} could be one number with a decimal comma or two columns. "
            "Use decimal points, or name both columns."
        )


def decimal_mark(body: Grid, separator: str) -> str:
    """The mark under which more cells are numbers. Where cells like 1,234 are all there is, commas group."""
    if separator == ",":
        return "."
    cells = [cell for row in body for cell in row[:JUDGED_COLUMNS] if "," in cell or "." in cell]
    if not any("," in cell for cell in cells):
        return "."
    point, comma = (sum(parse_number(cell, mark) is not None for cell in cells) for mark in ".,")
    return "," if comma > point or (comma == point and separator == ";") else "."
