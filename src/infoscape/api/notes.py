"""Messages that several entry points share."""

from collections.abc import Hashable, Iterable

from infoscape.errors import listing


def exactly_dependent(names: Iterable[Hashable]) -> str:
    return (
        f"Among {listing(names)}, one column is an exact function of others, so some values are infinite. "
        "Leave out copies and derived columns."
    )


def with_trends(names: Iterable[Hashable]) -> list[str]:
    """The note on these columns, if there are any."""
    if not (listed := list(names)):
        return []
    return [
        f"The values of {listing(listed)} drift over the whole table, as with a trend or a random walk. Unrelated "
        "series then look dependent, and p-values are too small. Remove the trend, or take differences."
    ]


def too_few_rows(names: Iterable[Hashable]) -> str:
    return (
        f"Too few rows to estimate {listing(names)} together: the table, or one of its classes, has too few rows "
        "or too little variation for that many columns. Use fewer columns, or merge rare classes."
    )
