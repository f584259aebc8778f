"""Find the table in a grid of cells: skip titles, and tell a header from a first row of data."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import count, pairwise, zip_longest
from typing import NamedTuple

from infoscape.errors import InfoscapeError, listing
from infoscape.files.cells import is_gap, looks_numeric, mostly_numbers, parse_number

Grid = Sequence[Sequence[str]]

JUDGED_COLUMNS = 64
JUDGED_ROWS = 50
UNLIKELY = 1e-4


class Layout(NamedTuple):
    first_row: int
    """Where the data start in the grid."""
    names: list[Hashable]
    """One for each cell of a row. A column with no name has ""."""
    skipped: int = 0
    """How many columns on the left are blank or only label the rows."""


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def is_content(row: Sequence[str]) -> bool:
    """Whether it is neither blank nor a comment."""
    return any(map(str.strip, row)) and not row[0].startswith("#")


def without_comments(grid: Grid) -> list[int]:
    """Where the rows of content are. If nearly all start with #, that is part of their first cell."""
    rows = [index for index, row in enumerate(grid) if is_content(row)]
    return rows if len(rows) > 1 else [index for index, row in enumerate(grid) if filled(row)]


def table_rows(grid: Grid) -> list[int]:
    """Where the rows are that are neither blank nor titles."""
    rows = [index for index, row in enumerate(grid) if any(map(str.strip, row))]
    if not rows:
        raise InfoscapeError("The file is empty.")
    content = without_comments(grid)
    sizes = sorted(filled(grid[index]) for index in content[:: 1 + len(content) // JUDGED_ROWS])
    for start, (row, following) in enumerate(pairwise(rows)):
        if not _is_title(grid[row], sizes[len(sizes) * 3 // 4], grid[following], is_set_apart=following > row + 1):
            return rows[start:]
    return rows[-1:]


def find_layout(grid: Grid, header: bool | None) -> Layout:
    """`grid` holds the top rows of a file, blank ones included."""
    rows = table_rows(grid)
    width = Counter(len(grid[index]) for index in rows[len(rows) // 2 :]).most_common(1)[0][0]
    top, body = [cell.strip() for cell in grid[rows[0]]], [grid[index] for index in rows[1:]]
    if not (_is_header(top, body) if header is None else header):
        margin = _margin([top, *body])
        return Layout(rows[0], [*[""] * margin, *range(len(top) - margin)], margin)
    if len(top) == width - 1 and len(rows) > 1:
        # R names no column of row names; other programs end each row with a separator.
        ends_blank = all(not row[-1].strip() for row in body)
        if not ends_blank and len({row[0] for row in body}) < len(body):
            raise InfoscapeError(f"The header has {len(top)} cells, but the rows have {width}. Name every column.")
        top = [*top, ""] if ends_blank else ["", *top]
    if repeated := [name for name, times in Counter(top).items() if name and times > 1]:
        raise InfoscapeError(f"The header names {listing(repeated)} more than once. Give each column its own name.")
    margin = _margin([top, *body])
    labels = [row[margin] for row in body if margin < len(row)]
    has_index = top[margin] in ("", "Unnamed: 0") and len(set(labels)) == len(labels)
    return Layout(rows[0] + 1, list(top), margin + has_index)


def _margin(rows: Grid) -> int:
    """How many columns on the left are blank."""
    return next(j for j in count() if any(j < len(row) and row[j].strip() for row in rows))


def turned(grid: Grid) -> Grid:
    """The table in a whole grid, with its rows as columns."""
    lines = table_rows(grid)
    width = len(grid[lines[-1]])
    rows = [grid[line] for line in lines]
    if len(rows[0]) == width - 1:  # R writes no corner cell
        rows[0] = ["", *rows[0]]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != width:
            raise ragged(line + 1, len(row), width)
    return list(zip(*rows, strict=True))


def ragged(line: int, cells: int, width: int) -> InfoscapeError:
    return InfoscapeError(
        f"Line {line} has {cells} cells, but the table has {width} columns. Complete or remove that line."
    )


def _is_title(row: Sequence[str], usual_cells: int, following: Sequence[str], is_set_apart: bool) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    if cells[0].startswith("#") and (len(cells) != usual_cells or not any(map(looks_numeric, following))):
        return True
    if looks_numeric(cells[0]) or is_gap(cells[0]):
        return False
    if usual_cells == 1:
        return is_set_apart and not looks_numeric(following[0]) and " " in cells[0]
    names_only_values = usual_cells == 2 and not row[0].strip() and any(map(looks_numeric, following))
    is_short = len(cells) == 1 or 2 * len(cells) <= usual_cells or (is_set_apart and len(cells) < usual_cells - 1)
    return is_short and not names_only_values


def _is_header(top: Sequence[str], body: Grid) -> bool:
    """A header is unlike the rows beneath it."""
    if _is_numbered_header(top, body):
        return True
    votes = []
    for position in sorted({*range(len(top))[:JUDGED_COLUMNS], *range(len(top))[-JUDGED_COLUMNS:]}):
        cell = top[position]
        below = [row[position].strip() for row in body if position < len(row) and not is_gap(row[position])]
        if is_gap(cell) or not below:
            continue
        if mostly_numbers(below):
            if not looks_numeric(cell):
                return True
            votes.append(False)
        elif 2 * len(set(below)) <= len(below):
            votes.append(cell not in below)
    return 2 * sum(votes) >= len(votes) and not all(map(looks_numeric, top))


def _is_numbered_header(top: Sequence[str], body: Grid) -> bool:
    """Whole numbers, such as positions, years or codes, that the columns beneath do not resemble."""
    start = int(len(top) > 1 and not looks_numeric(top[0]))
    cells = top[start : len(top) - (not top[-1])]  # a line may end in a separator
    if len(cells) < 2 or not all(re.fullmatch(r"\d+", cell) for cell in cells):
        return False
    if len(set(cells)) == len(cells) and _stand_apart(cells, [row[start:JUDGED_COLUMNS] for row in body]):
        return True
    steps = {int(right) - int(left) for left, right in pairwise(cells)}
    if len(steps) > 1 or min(steps) < 1:
        return False
    has_fractions = any(re.search(r"[.,]", cell) for row in body for cell in row[start:JUDGED_COLUMNS])
    return len(cells) > 5 or (cells[0] == "0" and (has_fractions or not top[0])) or (len(cells) > 2 and has_fractions)


def _stand_apart(codes: Sequence[str], body: Grid) -> bool:
    """Whether whole numbers head columns of fractions, and mostly lie outside their range."""
    odds, n_outside = 1.0, 0
    for code, cells in zip(codes, zip_longest(*body, fillvalue=""), strict=False):
        values = [value for cell in cells if (value := parse_number(cell.replace(",", "."), ".")) is not None]
        odds *= (1 + sum(value.is_integer() for value in values)) / (1 + len(values))
        n_outside += bool(values) and not min(values) <= int(code) <= max(values)
    return odds < UNLIKELY and 2 * n_outside > min(len(codes), len(body[0]))
