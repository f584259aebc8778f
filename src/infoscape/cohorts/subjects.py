"""Gather the tables of a cohort into one, and read what is known about each subject."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from infoscape.data.columns import MISSING, Array, Column, make_column
from infoscape.data.dataset import Names
from infoscape.data.lags import subject_codes
from infoscape.data.summaries import Covariance
from infoscape.data.tables import RawColumn, raw_columns
from infoscape.errors import InfoscapeError, listing


def holds_tables(data: Any) -> bool:
    """Whether it is a list or a mapping of tables, rather than of rows or columns."""
    items = data.values() if isinstance(data, Mapping) else data if isinstance(data, list | tuple) else ()
    first = next(iter(items), None)
    if isinstance(first, Covariance):
        raise InfoscapeError("A cohort needs each subject's rows. Pass those, or one covariance matrix at a time.")
    if isinstance(first, Mapping):
        return any(np.ndim(values) for values in first.values())
    shape = getattr(first, "shape", ())
    return len(shape) == 2 and min(shape) > 1


class Subjects:
    def __init__(self, data: Any, subject: Any) -> None:
        self.reserved: dict[int, str] = {}
        """The columns that describe rows or subjects, and what each is."""
        if holds_tables(data):
            if subject is not None:
                raise InfoscapeError("Each table is one subject already. Leave subject= out, or pass one table.")
            tables = data if isinstance(data, Mapping) else dict(enumerate(data))
            self.names: list[Hashable] = list(tables)
            self.raw, self.codes = _stacked(tables)
        elif subject is None:
            raw_columns(data)  # which has the better advice for what is no table at all
            raise InfoscapeError("A cohort is a list of tables, or one table with subject= naming a column.")
        else:
            self.raw = raw_columns(data)
            self.codes, names = subject_codes(self._of_rows(subject, "subject"))
            self.names = names.tolist()
        if len(self.names) < 2:
            raise InfoscapeError("A cohort needs at least two subjects. Pass a single one as a plain table.")

    def is_kept(self, censored: Any) -> Array:
        """`censored` is a column, a flag for each row, or a list of flags for each subject."""
        if censored is None:
            return np.ones(len(self.codes), bool)
        if isinstance(censored, list | tuple) and censored and np.ndim(censored[0]):
            if [len(flags) for flags in censored] != np.bincount(self.codes).tolist():
                raise InfoscapeError("censored must hold a list for each subject, with a flag for each of its rows.")
            censored = np.concatenate(censored)[np.argsort(np.argsort(self.codes, kind="stable"))]
        flags = self._of_rows(censored, "censored").values
        if not np.isin(flags, (0, 1)).all():
            raise InfoscapeError("censored must be True or 1 for a row to leave out, and False or 0 for the others.")
        return flags == 0

    def trait(self, argument: Any, what: str) -> Column:
        """One value for each subject: from a column, a list in the subjects' order, or a mapping from their names."""
        if isinstance(argument, str | int | np.integer):
            trait = self._of_subjects(self._of_rows(argument, what))
        else:
            own, *others = raw_columns(self._in_order(argument, what), what)
            if others or len(own.values) != len(self.names):
                raise InfoscapeError(f"{what} must hold one value for each of the {len(self.names)} subjects.")
            trait = make_column(own.name, own.values, False, None)
        if lacking := [self.names[index] for index in np.flatnonzero(trait.codes == MISSING)]:
            raise InfoscapeError(
                f"{what} has no value for {listing(lacking)}. Fill it in, or leave those subjects out."
            )
        return trait

    def _in_order(self, argument: Any, what: str) -> Any:
        """A mapping or a pandas series is read by name, unless the series merely numbers its rows."""
        if not hasattr(argument, "keys") or np.ndim(argument) > 1:
            return argument
        keys = list(argument.keys())
        if set(self.names) <= set(keys):
            return [argument[name] for name in self.names]
        if keys == list(range(len(keys))):
            return [argument[key] for key in keys]
        raise InfoscapeError(f"{what} has no value for {listing(name for name in self.names if name not in keys)}.")

    def _of_subjects(self, own: RawColumn) -> Column:
        column = make_column(own.name, own.values, False, None)
        firsts = np.unique(self.codes, return_index=True)[1]
        if (differs := column.codes != column.codes[firsts][self.codes]).any():
            name = self.names[self.codes[differs.argmax()]]
            raise InfoscapeError(f"Column {own.name!r} varies within subject {name!r}. Give each subject one value.")
        return column.take(firsts)

    def _of_rows(self, argument: Any, what: str) -> RawColumn:
        if isinstance(argument, str | int | np.integer):
            position = Names(column.name for column in self.raw).position(argument)
            self.reserved[position] = f"used as {what}="
            return self.raw[position]
        column, *others = raw_columns(argument, what)
        if others or len(column.values) != len(self.raw[0].values):
            raise InfoscapeError(
                f"{what} must name a column, or hold a value for each of {len(self.raw[0].values):,} rows."
            )
        return column


def _stacked(tables: Mapping[Hashable, Any]) -> tuple[list[RawColumn], Array]:
    """Columns are matched by name."""
    parts = {name: {column.name: column for column in raw_columns(table)} for name, table in tables.items()}
    (first_name, first), *_ = parts.items()
    for name, part in parts.items():
        if odd := [key for key in (*first, *part) if key not in first or key not in part]:
            raise InfoscapeError(
                f"Subjects {first_name!r} and {name!r} do not both have {listing(odd)}. Give every subject the same "
                "columns, with a row for each observation."
            )
        if len({len(column.values) for column in part.values()}) > 1:
            raise InfoscapeError(f"The columns of subject {name!r} differ in length. Make them equal.")
    lengths = [len(next(iter(part.values())).values) for part in parts.values()]
    raw = [_joined([part[key] for part in parts.values()]) for key in first]
    return raw, np.repeat(np.arange(len(parts)), lengths)


def _joined(columns: Sequence[RawColumn]) -> RawColumn:
    arrays = [column.values for column in columns]
    if len({array.dtype.kind in "iuf" for array in arrays}) > 1:  # NumPy would turn the numbers into text
        arrays = [array.astype(object) for array in arrays]
    join = np.ma.concatenate if any(map(np.ma.isMaskedArray, arrays)) else np.concatenate
    return RawColumn(columns[0].name, join(arrays), any(column.categorical for column in columns))


def uselessness(column: Column, rows_of: Mapping[Hashable, Array]) -> str | None:
    """Why a column tells nothing within subjects, if it does not."""
    parts = {name: column.codes[rows] for name, rows in rows_of.items()}
    if empty := [name for name, codes in parts.items() if codes.max(initial=MISSING) == MISSING]:
        return f"empty in subject {listing(empty)}"
    if all(codes.min() == codes.max() for codes in parts.values()):
        return "constant within each subject"
    if column.is_ordered and all(_is_clock(column.levels[codes]) for codes in parts.values()):
        return "a count of each subject's rows"
    return None


def _is_clock(values: Array) -> bool:
    """Whether it always rises, and mostly by one and the same step."""
    steps = np.diff(values.astype(float))
    return len(steps) > 2 and bool(steps.min() > 0 and np.isclose(steps, steps.min(), atol=0).mean() > 0.5)
