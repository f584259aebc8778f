"""What the text of a cell means: a number, a date, a gap or a label."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np

from infoscape.data.codes import Array
from infoscape.errors import InfoscapeError
from infoscape.files.dates import as_dates, looks_like_date

JUDGED_CELLS = 500
GAPS = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "#N/A", "<NA>", "\\N", "?"})
LABEL_GAPS = GAPS - {"NA"}
"""Among words that are declared to be labels, NA may be North America or Namibia."""
GAPS_AMONG_NUMBERS = frozenset(
    {"na", "n.a.", "n/a", "nan", "null", "none", "nil", "missing", ".", "..", "-", "--", "\u2013", "\u2014"}
    | {"#div/0!", "#value!", "#num!", "#ref!", "#null!"}
)
"""Among labels these may be labels themselves."""

_UNIT = re.compile(r"^[$€£¥]\s?|(?<=^[-+(])[$€£¥]|\s?[$€£¥%]$")
_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE | re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([, '\u2019\xa0\u202f]\d{2,3})*[, '\u2019\xa0\u202f]\d{3}(\.\d*)?")
_SWAP_MARKS = str.maketrans(",.", ".,")


def is_gap(text: str) -> bool:
    return text.strip() in GAPS or text.strip().lower() in GAPS_AMONG_NUMBERS


def parse_number(text: str, decimal: str) -> float | None:
    """Read a number as a spreadsheet may show it: grouped, with a currency or per cent sign, or in brackets."""
    text = _UNIT.sub("", text.strip().replace("\u2212", "-"))
    text = f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text
    text = text.translate(_SWAP_MARKS) if decimal == "," else text
    if _PLAIN.fullmatch(text):
        return float(text)
    return float(re.sub(r"[^-\d.]", "", text)) if _GROUPED.fullmatch(text) else None


@lru_cache(maxsize=1024)
def looks_numeric(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text)) or parse_number(text, ".") is not None or parse_number(text, ",") is not None


def mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(map(looks_numeric, cells)) > len(cells)


def interpret(name: Hashable, texts: Array, decimal: str, place_of: Callable[[int], str], is_label: bool) -> Array:
    """Numbers or dates if the column's cells are, else labels without their padding: `texts` itself, if none."""
    import pandas as pd

    codes, distinct = pd.factorize(texts)
    cells = list(map(str.strip, map(str, distinct)))
    values = None
    if not is_label:
        # A sample settles a column of labels without parsing each of them.
        sampled = codes[:: len(codes) // JUDGED_CELLS + 1].tolist()
        gaps = {-1, *(code for code in set(sampled) if code >= 0 and is_gap(cells[code]))}
        sample = [cells[code] for code in sampled if code not in gaps]
        if not sample or mostly_numbers(sample):
            values = _numbers(name, cells, codes, decimal, place_of)
        elif looks_like_date(sample[0]):
            values = as_dates(name, [*(None if is_gap(cell) else cell for cell in cells), None])
    if values is None:
        are_words = is_label and any(cell not in GAPS and not looks_numeric(cell) for cell in cells)
        absent = LABEL_GAPS if are_words else GAPS
        if cells == distinct.tolist() and absent.isdisjoint(cells):
            return texts
        values = np.array([*(None if cell in absent else cell for cell in cells), None], object)
    return values[codes]


def _numbers(name: Hashable, cells: list[str], codes: Array, decimal: str, place_of: Callable[[int], str]) -> Array:
    """One for each distinct cell, and a last for gaps. The column's own decimal mark beats the table's."""
    present = np.array([not is_gap(cell) for cell in cells], bool)
    numbers = np.array([parse_number(cell, decimal) for cell in cells], float)
    if np.isnan(numbers[present]).any():
        counts = np.bincount(codes + 1, minlength=len(cells) + 1)[1:]
        other = np.array([parse_number(cell, ",."[decimal == ","]) for cell in cells], float)
        numbers = max(numbers, other, key=lambda reading: counts[~np.isnan(reading)].sum())
    if (stray := present & np.isnan(numbers)).any():
        cell = int(stray.argmax())
        raise InfoscapeError(
            f"Column {name!r} holds numbers, but {place_of(int(np.argmax(codes == cell)))} has {cells[cell]!r}. "
            "Correct or empty that cell, or declare the column categorical."
        )
    return np.append(numbers, np.nan)
