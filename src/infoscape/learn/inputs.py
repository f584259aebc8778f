"""From scikit-learn's X and y to columns, by its conventions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from infoscape.api.preparation import Table, announce, table_question
from infoscape.data.columns import Array, Column, make_column
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.tables import RawColumn, raw_columns
from infoscape.errors import InfoscapeError


@contextmanager
def as_bad_input(*kinds: type[Exception]) -> Iterator[None]:
    """scikit-learn's complaints keep their words, but join this package's family of errors."""
    try:
        yield
    except kinds as error:
        raise InfoscapeError(str(error)) from None


def taking_any_table(tags: Tags) -> Tags:
    tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
    tags.target_tags.required = True
    return tags


def feature_columns(estimator: Any, table: Any, is_fitting: bool) -> list[RawColumn]:
    """The columns of X. Their names and number are recorded in a fit, and checked afterwards."""
    if not hasattr(table, "columns"):
        # NumPy would turn the numbers in a list that also has text into text.
        with as_bad_input(ValueError):
            is_mixed = isinstance(table, list | tuple) and np.asarray(table).dtype.kind == "U"
            options = {"accept_sparse": "csr", "ensure_all_finite": False, "estimator": estimator}
            table = check_array(table, dtype=object if is_mixed else None, **options)
    columns = raw_columns(table)
    with as_bad_input(TypeError, ValueError):
        validate_data(estimator, table, reset=is_fitting, skip_check_array=True)
    return [column._replace(values=_in_one_time_unit(column.values)) for column in columns]


def target_column(estimator: Any, y: Any) -> RawColumn:
    if y is None:
        raise InfoscapeError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    with as_bad_input(ValueError):
        values = column_or_1d(y, warn=True)
    is_label = getattr(getattr(y, "dtype", None), "name", "") == "category"
    column = make_column("y", values, is_label, None)
    if column.n_missing or (values.dtype.kind == "f" and np.isinf(values).any()):
        raise InfoscapeError("Input y contains NaN or infinity. Leave out the rows that have no target.")
    return RawColumn("y", values, is_label)


def labelled(features: list[RawColumn], target: RawColumn, categorical: Any) -> tuple[Dataset, Roles]:
    """The features, with the target as a last column. Identifiers and empty columns get no role."""
    if len(target.values) != len(features[0].values):
        raise InfoscapeError(f"X has {len(features[0].values):,} rows, but y has {len(target.values):,}. Match them.")
    if len(target.values) < 2:
        raise InfoscapeError("There is only 1 sample. Pass at least two rows.")
    question = table_question(Table.of_columns(features, categorical, None), "category", None)
    announce(question.notes)
    outcome = replace(make_column(*target, None).as_numbers(), name=object())
    dataset = question.dataset.with_columns([*question.dataset.columns, outcome])
    return dataset, Roles(question.roles.members, target=(len(features),))


def plain_column(raw: RawColumn) -> Column:
    return make_column(raw.name, raw.values, raw.categorical, None)


def _in_one_time_unit(values: Array) -> Array:
    return values.astype(f"{values.dtype.kind}8[us]") if values.dtype.kind in "mM" else values
