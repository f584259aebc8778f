"""What the user may say about a file."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple


class Choices(NamedTuple):
    header: bool | None = None
    sheet: str | int | None = None
    variables_in_rows: bool = False
    labels: Collection[Hashable] = ()
    """Columns to keep as text."""
    wanted: Collection[Hashable] | None = None
    """If only some columns will be used: those. The others are not checked."""


def is_listed(position: int, names: Sequence[Hashable], keys: Collection[Hashable]) -> bool:
    """Whether a key is this column's name, or its position and no other column's name."""
    return names[position] in keys or (position in keys and position not in names)
