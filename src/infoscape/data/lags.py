"""Earlier values of columns. Time is the order of each subject's rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from infoscape.data.columns import MISSING, Array, make_column
from infoscape.data.tables import RawColumn
from infoscape.errors import InfoscapeError


def subject_codes(subject: RawColumn) -> tuple[Array, Array]:
    """Each row's subject, numbered by first appearance, and the subjects' names."""
    column = make_column(subject.name, subject.values, True, None)
    if column.n_missing:
        row = int(np.argmax(column.codes == MISSING))
        raise InfoscapeError(f"Row {row} has no subject in {subject.name!r}. Fill that cell or drop the row.")
    appearance = np.argsort(np.unique(column.codes, return_index=True)[1])
    return np.argsort(appearance)[column.codes], column.levels[appearance]


class Timeline:
    def __init__(self, raw: Sequence[RawColumn], subject: Sequence[int]) -> None:
        """`subject` holds the position of the column of subjects, if there is one."""
        if len({len(column.values) for column in raw}) > 1:
            lengths = ", ".join(dict.fromkeys(f"{len(column.values):,}" for column in raw))
            raise InfoscapeError(f"The series have {lengths} rows. Pass series of equal length.")
        if len(subject) > 1:
            raise InfoscapeError("subject is one column, with a label for each row.")
        self._raw = raw
        self.subjects = subject_codes(raw[subject[0]])[0] if subject else np.zeros(len(raw[0].values), np.int8)

    @cached_property
    def _ordered(self) -> Array:
        return np.argsort(self.subjects, kind="stable")

    def _earlier(self, lag: int) -> Array:
        """For each row, the one `lag` steps before it in its subject, or -1."""
        rows = np.full(len(self._ordered), -1)
        now, before = self._ordered[lag:], self._ordered[: max(0, len(rows) - lag)]
        rows[now] = np.where(self.subjects[now] == self.subjects[before], before, -1)
        return rows

    def copies(self, wanted: Sequence[tuple[int, int]]) -> list[RawColumn]:
        """A copy for each (position, lag), on the rows that have a past as long as the longest lag."""
        reach = max(lag for _, lag in wanted)
        has_past = self._earlier(reach) >= 0
        if has_past.sum() < 2:
            raise InfoscapeError(
                f"No series is long enough to look {reach:,} rows back. Use a shorter history or delay, "
                "and pass one row for each time step."
            )
        rows = {lag: self._earlier(lag)[has_past] for lag in {lag for _, lag in wanted}}
        columns = ((self._raw[position], lag) for position, lag in wanted)
        return [RawColumn(lagged_name(c.name, lag), c.values[rows[lag]], c.categorical) for c, lag in columns]


def lagged_name(name: object, lag: int) -> str:
    return f"{name}[t-{lag}]" if lag else str(name)
