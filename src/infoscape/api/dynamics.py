"""Information in time: what series store, and what they pass to each other."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from infoscape.api.estimation import Estimation
from infoscape.api.inference import significance
from infoscape.api.quantities import Options
from infoscape.api.series import Lagged, Series, SeriesOptions
from infoscape.data.lags import lagged_name
from infoscape.data.tables import RawColumn
from infoscape.engine.sweep import Sweep
from infoscape.engine.values import block_of_columns
from infoscape.errors import InfoscapeError, check_choice, listing, whole_number
from infoscape.results.quantities import Significance

if TYPE_CHECKING:
    import pandas as pd

MEASURES_IN_TIME = ("transfer_entropy", "active_information_storage", "dynamic_o_information")


def lagged(data: Any, lags: int | Iterable[int] = 1, *, columns: Any = None, subject: Any = None) -> "pd.DataFrame":
    """The table, followed by copies such as "x[t-1]" of its columns, which are empty where a subject has no past.

    Parameters
    ----------
    lags
        One lag or several, in rows.
    columns
        The columns to copy. By default, all but the subject.
    subject
        A column, or a label for each row. Lags stay within a subject.
    """
    import pandas as pd

    series = Series(data, None, None, subject, columns=columns)
    table = data if isinstance(data, pd.DataFrame) else _as_frame(series.raw, data)
    for position in series.subject:
        table = table.copy(deep=False)
        table[series.raw[position].name] = pd.Categorical(series.raw[position].values)
    sources = table if series.sources == tuple(range(table.shape[1])) else table.iloc[:, list(series.sources)]
    each_subject = sources.groupby(series.timeline.subjects) if series.subject else sources
    parts, names = [table], table.columns.tolist()
    for lag in dict.fromkeys(lags if isinstance(lags, Iterable) else [lags]):
        parts.append(each_subject.shift(min(whole_number("A lag", lag), len(table))))
        names += [lagged_name(series.raw[j].name, lag) for j in series.sources]
    frame = pd.concat(parts, axis=1, ignore_index=True)
    frame.columns = pd.Index(names, tupleize_cols=False)
    if not frame.columns.is_unique:
        repeated = listing(frame.columns[frame.columns.duplicated()])
        raise InfoscapeError(f"The table already has {repeated}. Choose others with columns=.")
    return frame


def _as_frame(raw: Sequence[RawColumn], data: Any) -> "pd.DataFrame":
    import pandas as pd

    columns = {c.name: pd.Categorical(c.values) if c.categorical else c.values for c in raw}
    return pd.DataFrame(columns, data.index if isinstance(data, pd.Series) else None)


def transfer_entropy(
    source: Any,
    target: Any,
    given: Any = None,
    *,
    history: int = 1,
    delay: int = 1,
    source_history: int = 1,
    subject: Any = None,
    **options: Unpack[SeriesOptions],
) -> float:
    """What the source's past adds to the target's own: I(target now; source past | target past, given past).

    Other keywords are those of `measure`, except `weights`.

    Parameters
    ----------
    source, target, given
        One series or several, with a row for each time step. The last two may name columns of `source`.
    history
        How many past values of the target, and of `given`, are conditioned on.
    delay, source_history
        The source's past starts `delay` rows back, and holds `source_history` values.
    subject
        A column, or a label for each row. Lags stay within a subject, and the value is conditional on the subject.
    """
    series = Series(source, target, given, subject, options.get("categorical"))
    return _value(series.transfer(history, delay, source_history), options)


def active_information_storage(
    x: Any, given: Any = None, *, history: int = 1, subject: Any = None, **options: Unpack[SeriesOptions]
) -> float:
    """What a series' last `history` values tell about its next. The keywords are those of `transfer_entropy`."""
    return _value(Series(x, None, given, subject, options.get("categorical")).storage(history), options)


def dynamic_o_information(
    data: Any,
    target: Any = None,
    given: Any = None,
    *,
    history: int = 1,
    delay: int = 1,
    subject: Any = None,
    **options: Unpack[SeriesOptions],
) -> float:
    """Whether the series drive the target redundantly (positive) or synergistically (negative).

    Without a target, it is the sum with each series as the target in turn. The keywords are those of
    `transfer_entropy`.
    """
    series = Series(data, target, given, subject, options.get("categorical"))
    targets = [series.target] if series.target else [(j,) for j in series.sources]
    return sum(_value(series.dynamic_o_information(each, history, delay), options) for each in targets)


def temporal_significance(
    data: Any,
    measure: str,
    columns: Any = None,
    *,
    target: Any = None,
    given: Any = None,
    history: int = 1,
    delay: int = 1,
    source_history: int = 1,
    subject: Any = None,
    permutations: int = 999,
    confidence: float | None = 0.95,
    **options: Unpack[SeriesOptions],
) -> Significance:
    """`significance` for "transfer_entropy", "active_information_storage" or "dynamic_o_information".

    Transfer is tested against circular shifts within each subject, and storage against shuffles. Other keywords are
    those of `transfer_entropy`.

    Parameters
    ----------
    columns
        The sources. By default, all columns that have no other role.
    permutations, confidence
        As in `significance`.
    """
    check_choice("measure", measure, MEASURES_IN_TIME)
    series, null = Series(data, target, given, subject, options.get("categorical"), columns), "shift"
    if measure == "transfer_entropy":
        table = series.transfer(history, delay, source_history)
    elif source_history != 1:
        raise InfoscapeError(f"{measure} takes no source_history. Leave it out.")
    elif measure == "dynamic_o_information":
        table = series.dynamic_o_information(series.target, history, delay)
    elif series.target or delay != 1:
        raise InfoscapeError(f"{measure} takes no target or delay. Name the series with columns=.")
    else:
        table, null = series.storage(history), "target"
    result = significance(
        table.data,
        table.measure,
        target=table.target,
        given=table.given,
        permutations=permutations,
        null=null,
        confidence=confidence,
        **_for_lagged(options),
    )
    moved = "the target" if measure == "dynamic_o_information" else ", ".join(map(repr, table.target))
    null = result.null.replace("the target", moved, 1)
    return replace(result, measure=measure, null=null, irreducible=None, p_irreducible=None)


def o_information_gradients(
    data: Any, given: Any = None, *, order: int = 1, **options: Unpack[Options]
) -> "pd.Series[float]":
    """What each column adds to the O-information of all: O(S) - O(S - i).

    With `order=2`, what each pair adds beyond that: O(S) - O(S - i) - O(S - j) + O(S - i - j). Other keywords are
    those of `measure`.
    """
    import pandas as pd

    if whole_number("order", order) > 2:
        raise InfoscapeError(f"order is 1 for columns or 2 for pairs, not {order}.")
    estimation = Estimation(data, "o_information", None, given, **options)
    model, members = estimation.model, sorted(estimation.model.roles.members)
    if len(members) < 3:
        raise InfoscapeError("O-information gradients need at least three columns.")
    without: dict[tuple[int, ...], float] = {}
    with estimation.runner as runner:
        details = estimation.checked_bits()[1]
        for size in range(order + 1):
            removed = list(combinations(members, size))
            kept = block_of_columns(model, np.array([[j for j in members if j not in gone] for gone in removed]))
            values = Sweep(model, estimation.measure, [kept]).only_stage(runner).collect().values
            without |= dict(zip(removed, details._from_bits(values).tolist(), strict=True))
    gradients = [
        sum((-1) ** size * without[gone] for size in range(order + 1) for gone in combinations(part, size))
        for part in removed
    ]
    names = [model.dataset.names(part) for part in removed]
    index = [name for (name,) in names] if order == 1 else pd.MultiIndex.from_tuples(names)
    return pd.Series(gradients, index, dtype=float)


def _for_lagged(options: SeriesOptions) -> dict[str, Any]:
    """The lagged columns already know which of them are labels."""
    if "weights" in options:
        raise InfoscapeError("A series has one row for each time step, so it takes no weights.")
    return {**options, "categorical": None}


def _value(table: Lagged, options: SeriesOptions) -> float:
    # As for a test, autocorrelation is expected here and needs no notice.
    estimation = Estimation(table.data, table.measure, table.target, table.given, None, True, **_for_lagged(options))
    return estimation.quantity().value
