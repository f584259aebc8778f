"""Dates and times written as text."""

import re
import warnings
from collections.abc import Hashable, Sequence

import numpy as np

from infoscape.data.codes import Array
from infoscape.errors import notify

_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?([-/.])\d\d?\2|\d\d?[- ][A-Za-z]{3,9}[- ]|[A-Za-z]{3,9} \d\d?, )\d{4}(?!\d)")


def looks_like_date(text: str) -> bool:
    return bool(_YEAR_FIRST.match(text) or _YEAR_LAST.match(text))


def as_dates(name: Hashable, cells: Sequence[str | None]) -> Array | None:
    """The times, in UTC if they name a zone. None unless exactly one reading fits every cell."""
    import pandas as pd

    n_present = sum(cell is not None for cell in cells)
    parsed = (
        pd.to_datetime(np.array(cells, object), format=form, errors="coerce", utc=True) for form in _formats(cells)
    )
    readings = [times for times in parsed if np.count_nonzero(times.notna()) == n_present]
    if readings and all(times.equals(readings[0]) for times in readings):
        return readings[0].tz_localize(None).to_numpy()
    if readings:
        notify(
            f"The dates in {name!r} fit both day/month and month/day, so they stay labels. Write them as 2024-12-31."
        )
    return None


def _formats(cells: Sequence[str | None]) -> set[str]:
    from pandas.tseries.api import guess_datetime_format

    example = next(filter(None, cells))
    if _YEAR_FIRST.match(example):
        return {"ISO8601"}
    orders = [True] if re.match(r"\d+\.", example) else [True, False]  # with dots, the day comes first
    with warnings.catch_warnings(action="ignore"):  # pandas warns when only the other order fits
        return {form for is_day_first in orders if (form := guess_datetime_format(example, is_day_first))}
