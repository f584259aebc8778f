"""What the user may say about a file."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple


class Choices(NamedTuple):
    header: bool | None = None
    sheet: str | int | None = None
    variables_in_rows: bool = False
    labels: Collection[Hashable] | bool = False
    """Columns to keep as text, or True for all."""
    wanted: Collection[Hashable] | None = None
    """If only some columns will be used: those. The others are not checked."""


def listed(names: Sequence[Hashable], keys: Collection[Hashable] | bool) -> set[int]:
    """The columns that the keys give: by name, or else by position. Unknown keys are refused later."""
    if isinstance(keys, bool) or not keys:
        return set(range(len(names) if keys else 0))
    positions: dict[Hashable, int] = {j: j for j in range(len(names))}
    positions |= {name: j for j, name in enumerate(names)}
    return {positions[key] for key in keys if key in positions}
