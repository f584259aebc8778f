"""Find the table in a grid of cells: skip titles, and tell a header from a first row of data."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

from infoscape.errors import InfoscapeError, listing
from infoscape.files.cells import is_gap, looks_numeric

Grid = Sequence[Sequence[str]]


class Layout(NamedTuple):
    first_row: int
    """Where the data start in the grid."""
    names: list[Hashable]
    """One for each cell of a row. A column with no name has ""."""


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_layout(grid: Grid, header: bool | None) -> Layout:
    """`grid` holds the top rows of a file, blank ones included."""
    rows = [index for index, row in enumerate(grid) if filled(row)]
    if not rows:
        raise InfoscapeError("The file is empty.")
    width = Counter(len(grid[index]) for index in rows[len(rows) // 2 :]).most_common(1)[0][0]
    usual = sorted(filled(grid[index]) for index in rows)[len(rows) * 3 // 4]
    while len(rows) > 1 and _is_title(grid[rows[0]], usual, grid[rows[1]], is_set_apart=rows[1] > rows[0] + 1):
        rows.pop(0)
    top, body = [cell.strip() for cell in grid[rows[0]]], [grid[index] for index in rows[1:]]
    if not (_is_header(top, body) if header is None else header):
        return Layout(rows[0], list(range(len(top))))
    if len(top) == width - 1 and len(rows) > 1:
        # R names no column of row names; other programs end each row with a separator.
        ends_blank = all(not row[-1].strip() for row in body)
        if not ends_blank and len({row[0] for row in body}) < len(body):
            raise InfoscapeError(f"The header has {len(top)} cells, but the rows have {width}. Name every column.")
        top = [*top, ""] if ends_blank else ["", *top]
    if repeated := [name for name, count in Counter(top).items() if name and count > 1]:
        raise InfoscapeError(f"The header names {listing(repeated)} more than once. Give each column its own name.")
    return Layout(rows[0] + 1, list(top))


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
    for position, cell in enumerate(top):
        below = [row[position].strip() for row in body if position < len(row) and not is_gap(row[position])]
        if is_gap(cell) or not below:
            continue
        if 2 * sum(map(looks_numeric, below)) > len(below):
            if not looks_numeric(cell):
                return True
            votes.append(False)
        elif 2 * len(set(below)) <= len(below):
            votes.append(cell not in below)
    return 2 * sum(votes) >= len(votes) and not all(map(looks_numeric, top))


def _is_numbered_header(top: Sequence[str], body: Grid) -> bool:
    """Evenly rising whole numbers, such as positions or years, that the columns beneath do not resemble."""
    start = int(len(top) > 1 and not looks_numeric(top[0]))
    cells = top[start:]
    if len(cells) < 2 or not all(re.fullmatch(r"\d+", cell) for cell in cells):
        return False
    steps = {int(right) - int(left) for left, right in pairwise(cells)}
    if len(steps) > 1 or min(steps) < 1:
        return False
    has_fractions = any(re.search(r"[.,]", cell) for row in body for cell in row[start:])
    return len(cells) > 5 or (cells[0] == "0" and (has_fractions or not top[0])) or (len(cells) > 2 and has_fractions)
