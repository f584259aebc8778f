"""Correlations that are read off small fitted networks."""

from collections.abc import Hashable, Sequence
from itertools import permutations
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from infoscape.api.numbers import numeric_question, numeric_rows
from infoscape.api.preparation import Question, announce
from infoscape.correlation.bottlenecks import encoder, linear_autoencoder, nonlinear_autoencoder
from infoscape.correlation.local import local_correlation
from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset, Names
from infoscape.data.tables import raw_columns
from infoscape.errors import InfoscapeError, listing, whole_number
from infoscape.estimators.samples import Arrangement, rounded, standardised
from infoscape.results.correlations import AutoencoderCorrelation, IntegratedCorrelation, IntegratedCorrelations

if TYPE_CHECKING:
    import pandas as pd

FEWEST_ROWS, FEWEST_NONLINEAR_ROWS = 20, 100
MOST_NETWORK_COLUMNS = 30


def autoencoder_correlation(
    data: Any,
    *,
    nonlinear: bool = False,
    outputs: Any = None,
    bottleneck: int | None = None,
    categorical: Any = None,
    weights: Any = None,
    missing: str = "drop",
    random_state: int = 0,
) -> AutoencoderCorrelation:
    """How few numbers reconstruct the columns, and which columns share a place among them.

    Parameters
    ----------
    nonlinear
        Also try tanh networks, which can follow a curved surface.
    outputs
        Columns to predict from the others, which makes it an encoder.
    bottleneck
        A width to use instead of searching for one.
    """
    import pandas as pd

    rng = np.random.default_rng(whole_number("random_state", random_state, least=0))
    raw = raw_columns(data)
    wanted = [raw[j].name for j in Names(column.name for column in raw).positions(outputs)]
    question = numeric_question(raw, missing, categorical, weights, needed=wanted)
    columns = _varying(question, numeric_rows(question, FEWEST_NONLINEAR_ROWS if nonlinear else FEWEST_ROWS), wanted)
    if nonlinear:
        _refuse_too_many(columns, "A nonlinear search")
    # Fitting in an order that the data decide keeps the user's order from changing the result.
    arrangement, names = Arrangement.of(columns), [column.name for column in columns]
    values = rounded(arrangement.apply(_scores(columns))).T
    is_output = np.array([names[j] in wanted for j in arrangement.columns])
    inputs, targets = arrangement.columns[~is_output], arrangement.columns[is_output if wanted else ~is_output]
    width = _checked_width(bottleneck, min(len(inputs), len(targets)))
    if wanted:
        search = encoder(values[:, ~is_output], values[:, is_output], nonlinear, width, rng)
    else:
        search = (nonlinear_autoencoder if nonlinear else linear_autoencoder)(values, width, rng)
    signed = search.matrix * arrangement.signs[inputs] * arrangement.signs[targets].T + 0.0  # 0 mends -0
    pearson = _pearson(columns).iloc[np.sort(inputs), np.sort(targets)]
    matrix = pd.DataFrame(signed[np.argsort(inputs)][:, np.argsort(targets)], pearson.index, pearson.columns)
    errors = pd.DataFrame({"error": search.errors, "shuffled": search.shuffled_errors}).rename_axis("width")
    return AutoencoderCorrelation(*_account(question), search.width, matrix, pearson, errors, nonlinear, tuple(wanted))


@overload
def integrated_correlation(x: Any, y: None = None, **options: Any) -> IntegratedCorrelations: ...
@overload
def integrated_correlation(x: Any, y: Any, **options: Any) -> IntegratedCorrelation: ...
def integrated_correlation(  # type: ignore[misc]
    x: Any,
    y: Any = None,
    *,
    categorical: Any = None,
    weights: Any = None,
    missing: str = "drop",
    random_state: int = 0,
) -> IntegratedCorrelation | IntegratedCorrelations:
    """How closely `y` follows a curve in `x`, and whether that curve rises or falls. For a line it is Pearson's.

    Without `y`, `x` is a table, and the result holds a matrix over its ordered pairs of columns.
    """
    import pandas as pd

    seed = whole_number("random_state", random_state, least=0)
    if y is None:
        return _integrated_matrix(numeric_question(raw_columns(x), missing, categorical, weights), seed)
    raw = [*raw_columns(x, "x"), *raw_columns(y, "y")]
    if len(raw) > 2:
        raise InfoscapeError("x and y must be one column each. For a matrix of pairs, pass one table and no y.")
    if raw[0].name == raw[1].name:
        raw[1] = raw[1]._replace(name=f"{raw[1].name} (y)")
    question = numeric_question(raw, missing, categorical, weights, needed=[column.name for column in raw])
    first, second = numeric_rows(question, FEWEST_ROWS).columns
    curve, pearson = local_correlation(first, second, seed), float(_pearson([first, second]).to_numpy()[0, 1])
    return IntegratedCorrelation(
        *_account(question),
        first.name,
        second.name,
        curve.strength,
        curve.monotonicity,
        pearson,
        pd.DataFrame(curve._asdict()),
    )


def _integrated_matrix(question: Question, seed: int) -> IntegratedCorrelations:
    import pandas as pd

    columns = _varying(question, numeric_rows(question, FEWEST_ROWS))
    _refuse_too_many(columns, "A matrix of integrated correlations")
    strength, monotonicity = np.eye(len(columns)), np.eye(len(columns))
    for pair in permutations(range(len(columns)), 2):
        curve = local_correlation(columns[pair[0]], columns[pair[1]], seed)
        strength[pair], monotonicity[pair] = curve.strength, curve.monotonicity
    pearson = _pearson(columns)
    matrices = (pd.DataFrame(matrix, pearson.index, pearson.columns) for matrix in (strength, monotonicity))
    return IntegratedCorrelations(*_account(question), next(matrices), next(matrices), pearson)


def _varying(question: Question, dataset: Dataset, needed: Sequence[Hashable] = ()) -> list[Column]:
    """A constant has no correlation, so it is left out, and the question records that."""
    constants = [column.name for column in dataset.columns if len(column.levels) == 1]
    if unpredictable := [name for name in needed if name in constants]:
        raise InfoscapeError(f"There is nothing to predict in the constant {listing(unpredictable)}.")
    question.left_out |= dict.fromkeys(constants, "constant")
    question.notes += [f"Left out {listing(constants)}: constant."] if constants else []
    if len(dataset.columns) - len(constants) <= max(1, len(needed)):
        more = "a varying numeric column beside the outputs" if needed else "two or more varying numeric columns"
        raise InfoscapeError(" ".join([f"Pass a table with {more}.", *question.notes]))
    return [column for column in dataset.columns if len(column.levels) > 1]


def _refuse_too_many(columns: Sequence[Column], job: str) -> None:
    if len(columns) > MOST_NETWORK_COLUMNS:
        raise InfoscapeError(
            f"{job} takes at most {MOST_NETWORK_COLUMNS} columns, not {len(columns):,}. Choose some with scan first."
        )


def _checked_width(bottleneck: int | None, most: int) -> int | None:
    if bottleneck is not None and whole_number("bottleneck", bottleneck) > most:
        raise InfoscapeError(f"bottleneck can be at most {most} for these columns, not {bottleneck}.")
    return bottleneck


def _scores(columns: Sequence[Column]) -> Array:
    values = np.array([standardised(column) for column in columns])
    return values - values.mean(axis=1, keepdims=True)


def _pearson(columns: Sequence[Column]) -> "pd.DataFrame":
    import pandas as pd

    scores, names = _scores(columns), pd.Index([column.name for column in columns], tupleize_cols=False)
    return pd.DataFrame(np.clip(scores @ scores.T / scores.shape[1], -1, 1), names, names)


def _account(question: Question) -> tuple[int, dict[Hashable, str], tuple[str, ...]]:
    announce(question.notes)
    return question.dataset.n_rows, question.left_out, tuple(question.notes)
