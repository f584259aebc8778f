"""Tables saved as text."""

import csv
import io
import re
import warnings
from collections.abc import Collection
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.errors import InfoscapeError, notify
from infoscape.files.cells import GAPS, LABEL_GAPS, interpret
from infoscape.files.choices import Choices, listed
from infoscape.files.dialects import SPACES, as_utf8, decimal_mark, head_of, rows_of, separated_head
from infoscape.files.grids import Grid, Layout, filled, find_layout, ragged, turned
from infoscape.files.memory import require_memory

if TYPE_CHECKING:
    import pandas as pd

BYTES_PER_CELL = 16
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def read_delimited(raw: bytes, choices: Choices) -> "pd.DataFrame":
    if choices.sheet is not None:
        raise InfoscapeError("A text file has no sheets. Leave out the sheet option.")
    text = as_utf8(raw)
    try:
        separator, head = separated_head(text)
        cells_per_byte = sum(map(len, head)) / max(1, sum(len(",".join(row)) + 1 for row in head))
        require_memory(BYTES_PER_CELL * cells_per_byte * len(text))
        if choices.variables_in_rows:
            return read_grid(list(rows_of(text, separator)), choices, separator)
        return _read(text, separator, head, choices)
    except csv.Error:
        raise InfoscapeError(
            f"A cell runs past {csv.field_size_limit():,} characters. Close any open quotation mark, or shorten it."
        ) from None


def read_grid(grid: Grid, choices: Choices, separator: str = "\t") -> "pd.DataFrame":
    """Cells that are already apart. Their separator, if they had one, hints at the decimal mark."""
    written, separator = io.StringIO(), "\t" if separator == SPACES else separator
    csv.writer(written, delimiter=separator).writerows(turned(grid) if choices.variables_in_rows else grid)
    text = written.getvalue().encode()
    return _read(text, separator, head_of(text, separator), choices)


def _read(text: bytes, separator: str, head: Grid, choices: Choices) -> "pd.DataFrame":
    layout = find_layout(head, choices.header)
    decimal = decimal_mark(head[layout.first_row :], separator)
    names = layout.names[layout.skipped :]
    as_text = {layout.skipped + j for j in listed(names, choices.labels)}
    wanted = range(len(names)) if choices.wanted is None else listed(names, choices.wanted)
    cells = _parsed(text, separator, decimal, layout, as_text)
    cells = _without_total(_without_blank_rows(cells, text, separator, layout))
    if cells.empty:
        raise InfoscapeError("The file has a header but no rows.")
    texts = {
        j: j in as_text for j, dtype in enumerate(cells.dtypes) if dtype.kind == "O" and j - layout.skipped in wanted
    }
    return _named(cells, layout, decimal, texts, "column" if choices.variables_in_rows else "line")


def _parsed(text: bytes, separator: str, decimal: str, layout: Layout, as_text: Collection[int]) -> "pd.DataFrame":
    import pandas as pd

    columns = range(len(layout.names))
    gaps: Any = {j: LABEL_GAPS if j in as_text else GAPS for j in columns} if as_text else GAPS
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                io.BytesIO(text),
                sep=r"\s+" if separator == SPACES else separator,
                decimal=decimal,
                names=columns,
                index_col=False,
                skiprows=layout.first_row,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=gaps,
                dtype=dict.fromkeys(as_text, str) or None,
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        if "out of memory" in str(error):
            raise MemoryError from None
        if unclosed := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise InfoscapeError(f"Line {int(unclosed[1]) + 1} opens a quotation mark. Close or remove it.") from None
        _refuse_ragged(text, separator, layout)
        raise InfoscapeError(f"The file is not a table: {error}") from None


def _without_blank_rows(cells: "pd.DataFrame", text: bytes, separator: str, layout: Layout) -> "pd.DataFrame":
    """pandas fills a blank or short line with gaps, so gaps in the last column call for a second look."""
    if not (ends_in_gap := cells[len(layout.names) - 1].isna().to_numpy()).any():
        return cells
    is_blank = np.zeros(len(cells), bool)
    suspects = np.flatnonzero(ends_in_gap & cells[layout.skipped].isna().to_numpy())
    is_blank[suspects] = cells.take(suspects).isna().all(axis=1) if len(suspects) else False
    if (is_blank[:-1] > is_blank[1:]).any():
        # Amid the data, a row that has all of its cells may be a step in time with no values, so it stays.
        end = layout.first_row + int(np.flatnonzero(~is_blank)[-1])
        for row, line in enumerate(islice(rows_of(text, separator), layout.first_row, end)):
            is_blank[row] &= len(line) != len(layout.names)
    above = sum(len(row[1:]) for row in islice(rows_of(text, separator), layout.first_row))
    n_separators = b"".join(text.split(b'"')[::2]).count(separator.encode())
    if separator == SPACES or n_separators != above + (len(layout.names) - 1) * np.count_nonzero(~is_blank):
        _refuse_ragged(text, separator, layout)
    return cells[~is_blank] if is_blank.any() else cells


def _without_total(cells: "pd.DataFrame") -> "pd.DataFrame":
    for position in cells.columns[: 2 * (len(cells) > 2)]:
        cell = cells[position].iat[-1]
        if _TOTAL.fullmatch(str(cell).strip()) and (cells[position] == cell).sum() == 1:
            notify(f"Left out the last line, {cell!r}, which sums up the others.")
            return cells.iloc[:-1]
    return cells


def _refuse_ragged(text: bytes, separator: str, layout: Layout) -> None:
    for line, row in islice(enumerate(rows_of(text, separator), 1), layout.first_row, None):
        if len(row) != len(layout.names) and filled(row):
            raise ragged(line, len(row), len(layout.names))


def _named(cells: "pd.DataFrame", layout: Layout, decimal: str, texts: dict[int, bool], line: str) -> "pd.DataFrame":
    """`texts` has the columns to interpret, and whether each is labels. `line` is the file's word for a row's place."""
    import pandas as pd

    def place_of(row: int, lines: "pd.Index[int]" = cells.index) -> str:
        return f"{line} {layout.first_row + lines[row] + 1}"

    names = {
        position: f"column {position}" if name == "" else name
        for position, name in islice(enumerate(layout.names), layout.skipped, None)
        if name != "" or cells[position].notna().any()
    }
    if found := [j for j in texts if j in names]:
        originals = dict(zip(found, cells[found].to_numpy(object).T, strict=True))
        columns = {j: interpret(names[j], originals[j], decimal, place_of, is_label=texts[j]) for j in found}
        if changed := {j: column for j, column in columns.items() if column is not originals[j]}:
            cells = pd.concat([cells.drop(columns=list(changed)), pd.DataFrame(changed, cells.index)], axis=1)
    if not cells.columns.equals(pd.Index(list(names))):
        cells = cells.reindex(columns=list(names))
    cells.index, cells.columns = pd.RangeIndex(len(cells)), pd.Index(list(names.values()), dtype=object)
    return cells
