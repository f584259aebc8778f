"""What happens to missing cells. They are never ranked or imputed."""

from collections.abc import Sequence

import numpy as np

from infoscape.data.dataset import Dataset, Roles
from infoscape.errors import InfoscapeError, check_choice, listing

POLICIES = ("drop", "category", "raise")
SCAN_POLICIES = ("available", *POLICIES)
FEWEST_ROWS_LEFT = 10
SPARSE_SHARE = 0.25


def without_incomplete_rows(dataset: Dataset, roles: Roles, missing: str) -> tuple[Dataset, list[str]]:
    """Apply the policy's effect on rows, and say what was dropped."""
    check_choice("missing", missing, SCAN_POLICIES)
    if missing == "available":
        dataset = _without_empty_rows(dataset, roles.members)
    required = {"available": roles.fixed, "category": ()}.get(missing, roles.columns)
    blamed = [position for position in required if dataset.columns[position].n_missing]
    if not blamed:
        return dataset, []
    culprits = _by_missing_cells(dataset, blamed)
    complete = dataset.is_complete(blamed)
    if missing == "raise":
        raise InfoscapeError(
            f"Cells are missing in {culprits}, first in row {complete.argmin()}. "
            "Use missing='drop' or missing='category'."
        )
    kept = dataset.take(complete)
    if kept.n_rows < max(2, min(FEWEST_ROWS_LEFT, dataset.n_rows / 2)):
        raise InfoscapeError(
            f"Only {kept.n_rows} of {dataset.n_rows:,} rows are complete, because of {culprits}. "
            "Leave those columns out, or use missing='category'."
        )
    dropped = dataset.n_rows - kept.n_rows
    return kept, [f"Dropped {dropped:,} of {dataset.n_rows:,} rows with missing cells in {culprits}."]


def _without_empty_rows(dataset: Dataset, members: Sequence[int]) -> Dataset:
    """No subset can use such a row, and a table that has no other gaps then takes the fast path."""
    is_used = np.zeros(len(dataset), bool)
    for position in members:
        is_used |= dataset.is_complete([position])
        if is_used.all():
            return dataset
    return dataset.take(is_used)


def mean_complete_rows(dataset: Dataset, members: Sequence[int], order: int) -> float:
    """Over the subsets of this order, without the columns that are nearly empty beside the fullest."""
    if not dataset.has_gaps(members):
        return dataset.n_rows
    columns, n_gaps = dataset.select(members).columns, np.zeros(len(dataset), np.int32)
    fewest = SPARSE_SHARE * (len(dataset) - min(column.n_missing for column in columns))
    filled = [column for column in columns if len(dataset) - column.n_missing >= fewest]
    for column in filled:
        n_gaps += column.codes < 0
    rows, left = np.bincount(n_gaps, dataset.weights), len(filled) - np.arange(min(order, len(filled)))
    return float(rows @ np.prod(np.maximum(0, 1 - np.arange(len(rows))[:, None] / left), axis=1))


def with_missing_as_level(dataset: Dataset) -> Dataset:
    return dataset.with_columns(column.with_missing_as_level() for column in dataset.columns)


def _by_missing_cells(dataset: Dataset, positions: Sequence[int]) -> str:
    return listing(dataset.names(sorted(positions, key=lambda j: -dataset.columns[j].n_missing)))
