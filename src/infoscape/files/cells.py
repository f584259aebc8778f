"""What the text of a cell means: a number, a gap or a label."""

import re
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

import numpy as np

from infoscape.errors import InfoscapeError

if TYPE_CHECKING:
    import pandas as pd

GAPS = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "null", "NULL", "#N/A", "<NA>", "\\N", "?"})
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


def looks_numeric(text: str) -> bool:
    return parse_number(text, ".") is not None or parse_number(text, ",") is not None


def interpret(name: Hashable, texts: "pd.Series[str]", decimal: str, place_of: Callable[[int], str]) -> "pd.Series":
    """Numbers if the column's cells are numbers, else labels without their padding."""
    import pandas as pd

    codes, distinct = pd.factorize(texts)
    cells = [str(cell).strip() for cell in distinct.tolist()]
    # A sample settles a column of labels without parsing each of them.
    sample = [cell for cell in texts.iloc[:: len(texts) // 500 + 1].dropna().astype(str) if not is_gap(cell)]
    if sample and 2 * sum(map(looks_numeric, sample)) <= len(sample):
        labels = np.array([*(None if cell in GAPS else cell for cell in cells), None], object)
        return pd.Series(labels[codes], texts.index)
    counts = np.bincount(codes + 1, minlength=len(cells) + 1)[1:]
    present = np.array([not is_gap(cell) for cell in cells], bool)
    readings = [
        np.array([parse_number(cell, mark) for cell in cells], float) for mark in (decimal, ",."[decimal == ","])
    ]
    numbers = max(readings, key=lambda reading: counts[~np.isnan(reading)].sum())
    if (stray := present & np.isnan(numbers)).any():
        cell = int(stray.argmax())
        raise InfoscapeError(
            f"Column {name!r} holds numbers, but {place_of(int(np.argmax(codes == cell)))} has {cells[cell]!r}. "
            "Correct or empty that cell, or declare the column categorical."
        )
    return pd.Series(np.append(numbers, np.nan)[codes], texts.index)
