"""The complete numeric rows that divergences and correlations work on."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from infoscape.api.preparation import Question, Table, table_question
from infoscape.data.dataset import Dataset
from infoscape.data.shuffling import MOST_EXPANDED_ROWS, is_too_heavy_to_expand
from infoscape.data.tables import RawColumn
from infoscape.errors import InfoscapeError, check_choice, listing


def numeric_question(
    raw: Sequence[RawColumn], missing: str, categorical: Any = None, weights: Any = None, needed: Any = None
) -> Question:
    """Labels and identifiers are left out with a note, unless they are among the `needed` columns."""
    check_choice("missing", missing, ("drop", "raise"))
    table = Table.of_columns(raw, categorical, weights)
    columns, asked = table.dataset.columns, table.dataset.lookup.positions(needed)
    labels = [j for j, column in enumerate(columns) if column.is_label and not _is_two_valued(table.dataset, j)]
    if empty := [j for j in asked if not len(columns[j].levels)]:
        raise InfoscapeError(f"{listing(table.dataset.names(empty))} is empty. Leave it out.")
    if refused := [j for j in asked if j in labels]:
        raise InfoscapeError(
            f"{listing(table.dataset.names(refused))} must hold numbers. For labels, use mutual_information."
        )
    numbers = table.dataset.with_columns(c.as_numbers() if j in asked else c for j, c in enumerate(columns))
    skipped: dict[Hashable, str] = dict.fromkeys(numbers.names(labels), "labels, not numbers")
    skipped |= {column.name: "an identifier" for column in numbers.columns if column.kind == "identifier"}
    kept = [j for j, column in enumerate(columns) if column.name not in skipped]
    if not kept:
        raise InfoscapeError(f"The table has no column of numbers: {listing(skipped)} hold labels or identifiers.")
    question = table_question(table._replace(dataset=numbers), missing, kept)
    question.left_out |= skipped
    question.notes += [f"Left out {listing(skipped)}: labels or identifiers."] if skipped else []
    return question


def _is_two_valued(dataset: Dataset, position: int) -> bool:
    """Two labels are as good as 0 and 1."""
    return 0 < len(dataset.columns[position].levels) <= 2


def numeric_rows(question: Question, least: int) -> Dataset:
    """The members alone, as finite numbers, with one row for each observation."""
    dataset = question.dataset.select(question.roles.members)
    if is_too_heavy_to_expand(dataset):
        raise InfoscapeError(f"weights may sum to at most {MOST_EXPANDED_ROWS:,} here. Pass a sample of the rows.")
    if dataset.n_rows < least:
        raise InfoscapeError(
            f"{dataset.n_rows} rows are too few for {listing(column.name for column in dataset.columns)}. "
            f"Pass at least {least}."
        )
    columns = [
        c.recoded(np.arange(len(c.levels)), np.arange(len(c.levels))) if c.is_label else c for c in dataset.columns
    ]
    for column in columns:
        if np.isinf(column.levels[[0, -1]]).any():
            raise InfoscapeError(f"Column {column.name!r} holds an infinite value. Empty that cell.")
    return dataset.with_columns(columns).expanded()
