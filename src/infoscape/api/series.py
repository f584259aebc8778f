"""From the user's series to the lagged table that a measure in time is taken on."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypedDict

from infoscape.api.arguments import positions_in
from infoscape.data.dataset import Names
from infoscape.data.lags import Timeline
from infoscape.data.tables import RawTable, check_indexes, raw_columns
from infoscape.engine.runner import ProgressOption
from infoscape.errors import InfoscapeError, listing, whole_number
from infoscape.estimators.base import Estimator

Copies = list[tuple[int, int]]
"""Columns of a lagged table, each as (position, lag)."""


class SeriesOptions(TypedDict, total=False):
    """The keywords of `landscape` that apply to series."""

    estimator: Estimator | str
    base: float
    categorical: Any
    missing: str
    random_state: int
    n_jobs: int | None
    progress: ProgressOption


class Lagged(NamedTuple):
    """A measure in time, as the arguments of an ordinary one."""

    data: RawTable
    measure: str
    target: list[Any]
    given: list[Any]


class Series:
    """`target`, `given` and `subject` are values, or columns of `data`. Its other columns are the sources."""

    def __init__(
        self, data: Any, target: Any, given: Any, subject: Any, categorical: Any = None, columns: Any = None
    ) -> None:
        check_indexes(data, target, given, subject)
        raw = raw_columns(data, None if target is None else "x")
        n_own, named = len(raw), {"y": target, "given": given, "subject": subject}
        self.target, self.given, self.subject = (positions_in(raw, n_own, v, label) for label, v in named.items())
        fixed, names = (*self.target, *self.given, *self.subject), Names(column.name for column in raw)
        if twice := {raw[j].name for j in fixed if fixed.count(j) > 1}:
            raise InfoscapeError(f"{listing(twice)} can be only one of target, given and subject.")
        self.sources = tuple(j for j in names.positions(columns) or range(n_own) if j not in fixed)
        if not self.sources:
            raise InfoscapeError("No series is left beside the target, the condition and the subject.")
        labels = {*names.of_option(categorical), *self.subject}
        self.raw = [c._replace(categorical=True) if j in labels else c for j, c in enumerate(raw)]
        self.timeline = Timeline(self.raw, self.subject)

    def transfer(self, history: int, delay: int, source_history: int) -> Lagged:
        """The source stands as the target, so that a null moves its lags as one and leaves the rest in step."""
        now, condition = self._predicted(self.target, history, delay, source_history)
        return self._lagged("mutual_information", now, past(self.sources, source_history, delay), condition)

    def storage(self, history: int) -> Lagged:
        condition = self.condition(history, 1)
        return self._lagged("mutual_information", past(self.sources, 1, 0), past(self.sources, history), condition)

    def dynamic_o_information(self, target: tuple[int, ...], history: int, delay: int) -> Lagged:
        sources = [j for j in self.sources if j not in target]
        if len(sources) < 2:
            raise InfoscapeError("dynamic_o_information needs at least two series beside the target.")
        now, condition = self._predicted(target, history, delay)
        return self._lagged("o_information_gradient", past(sources, 1, delay), now, condition)

    def condition(self, history: int, delay: int, source_history: int = 1) -> Copies:
        """The given series over the history and at the source's lags. Subjects are compared only with themselves."""
        history, delay = whole_number("history", history), whole_number("delay", delay)
        source_history = whole_number("source_history", source_history)
        if (reach := max(history, delay + source_history - 1)) >= len(self.raw[0].values):
            raise InfoscapeError(f"The series are too short to look {reach:,} rows back. Use less history or delay.")
        lags = {*past(self.given, history), *past(self.given, source_history, delay)}
        return sorted(lags) + past(self.subject, 1, 0)

    def _predicted(self, target: tuple[int, ...], history: int, *source_lags: int) -> tuple[Copies, Copies]:
        if not target:
            raise InfoscapeError("Name the series that receives the information with target=.")
        condition = self.condition(history, *source_lags)
        return past(target, 1, 0), past(target, history) + condition

    def _lagged(self, measure: str, members: Copies, target: Copies, given: Copies) -> Lagged:
        copies = self.timeline.copies(members + target + given)
        names = [column.name for column in copies]
        if len(set(names)) < len(names):
            raise InfoscapeError(f"Lagged copies would share a name among {listing(names)}. Rename those columns.")
        return Lagged(
            RawTable(copies),
            measure,
            names[len(members) : len(members) + len(target)],
            names[len(members) + len(target) :],
        )


def past(positions: Iterable[int], length: int, delay: int = 1) -> Copies:
    return [(position, lag) for position in positions for lag in range(delay, delay + length)]
