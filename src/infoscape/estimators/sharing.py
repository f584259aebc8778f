"""Spread a few large steps of one estimate over the threads."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from infoscape.estimators.base import Share

Item = TypeVar("Item")
Result = TypeVar("Result")

FEWEST_ROWS_SHARED = 30_000
"""On fewer rows, the threads would only take turns at the interpreter."""
ROW_SECONDS = 3e-8


def shared_map(share: Share, n_rows: int, step: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Each step is a few passes over `n_rows` rows."""
    if n_rows < FEWEST_ROWS_SHARED:
        return list(map(step, items))
    results: dict[int, list[Result]] = {}
    share(lambda part: results.update({part.start: list(map(step, items[part]))}), len(items), n_rows * ROW_SECONDS)
    return [result for start in sorted(results) for result in results[start]]
