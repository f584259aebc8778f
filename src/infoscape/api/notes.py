"""Messages that several entry points share."""

from collections.abc import Hashable, Iterable

from infoscape.errors import listing


def exactly_dependent(names: Iterable[Hashable]) -> str:
    return (
        f"Among {listing(names)}, one column is an exact function of others, so some values are infinite. "
        "Leave out copies and derived columns."
    )


def too_few_rows(names: Iterable[Hashable]) -> str:
    return (
        f"Too few rows to estimate {listing(names)} together: the table, or one of its classes, has too few rows "
        "or too little variation for that many columns. Use fewer columns, or merge rare classes."
    )
