"""Correlations that are read off small fitted networks."""

from collections.abc import Hashable, Sequence
from itertools import permutations
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from infoscape.api.numbers import numeric_question, numeric_rows
from infoscape.api.preparation import Question, announce
from infoscape.correlation.bottlenecks import Search, encoder, linear_autoencoder, nonlinear_autoencoder
from infoscape.correlation.local import Scaled, local_correlation
from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset, Names
from infoscape.data.tables import check_indexes, raw_columns
from infoscape.errors import InfoscapeError, listing, whole_number
from infoscape.estimators.samples import Arrangement, rounded, standardised
from infoscape.results.correlations import AutoencoderCorrelation, IntegratedCorrelation, IntegratedCorrelations

if TYPE_CHECKING:
    import pandas as pd

FEWEST_ROWS, FEWEST_NONLINEAR_ROWS = 20, 100
MOST_COLUMNS, MOST_NETWORK_COLUMNS = 10_000, 30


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
    check_indexes(data, weights)
    raw = raw_columns(data)
    wanted = [raw[j].name for j in Names(column.name for column in raw).positions(outputs)]
    question = numeric_question(raw, missing, categorical, weights, needed=wanted)
    columns = _varying(question, numeric_rows(question, FEWEST_NONLINEAR_ROWS if nonlinear else FEWEST_ROWS), wanted)
    _refuse_too_many(
        columns, *(("A nonlinear search", MOST_NETWORK_COLUMNS) if nonlinear else ("An autoencoder", MOST_COLUMNS))
    )
    scores, is_output = _scores(columns), np.array([column.name in wanted for column in columns])
    inputs, targets = ~is_output, is_output if wanted else ~is_output
    width = _checked_width(bottleneck, int(min(inputs.sum(), targets.sum())))
    search = _searched(Arrangement.of(columns), scores, is_output, nonlinear, width, rng)
    names = _names(columns)
    matrix, pearson = (
        pd.DataFrame(values, names[inputs], names[targets], copy=False)
        for values in (search.matrix, _pearson(scores[inputs], scores[targets]))
    )
    errors = pd.DataFrame({"error": search.errors, "shuffled": search.shuffled_errors}).rename_axis("width")
    return AutoencoderCorrelation(*_account(question), search.width, matrix, pearson, errors, nonlinear, tuple(wanted))


def _searched(
    arrangement: Arrangement,
    scores: Array,
    is_output: Array,
    nonlinear: bool,
    width: int | None,
    rng: np.random.Generator,
) -> Search:
    """Fitting in an order that the data decide keeps the user's order from changing the result."""
    values, is_output = rounded(arrangement.apply(scores)).T, is_output[arrangement.columns]
    inputs = targets = arrangement.columns[~is_output]
    if is_output.any():
        targets = arrangement.columns[is_output]
        search = encoder(values[:, ~is_output], values[:, is_output], nonlinear, width, rng)
    else:
        search = (nonlinear_autoencoder if nonlinear else linear_autoencoder)(values, width, rng)
    matrix = search.matrix[np.ix_(np.argsort(inputs), np.argsort(targets))]
    matrix *= arrangement.signs[np.sort(inputs)]
    matrix *= arrangement.signs[np.sort(targets)].T
    matrix += 0.0  # which mends -0
    return search._replace(matrix=matrix)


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
    check_indexes(x, y, weights)
    if y is None:
        return _integrated_matrix(numeric_question(raw_columns(x), missing, categorical, weights), seed)
    raw = [*raw_columns(x, "x"), *raw_columns(y, "y")]
    if len(raw) > 2:
        raise InfoscapeError("x and y must be one column each. For a matrix of pairs, pass one table and no y.")
    if raw[0].name == raw[1].name:
        raw[1] = raw[1]._replace(name=f"{raw[1].name} (y)")
    question = numeric_question(raw, missing, categorical, weights, needed=[column.name for column in raw])
    first, second = numeric_rows(question, FEWEST_ROWS).columns
    curve = local_correlation(Scaled.of(first), Scaled.of(second), seed)
    pearson = _pearson(_scores([first]), _scores([second])).item()
    figures = (curve.strength, curve.monotonicity, pearson)
    return IntegratedCorrelation(*_account(question), first.name, second.name, *figures, pd.DataFrame(curve._asdict()))


def _integrated_matrix(question: Question, seed: int) -> IntegratedCorrelations:
    import pandas as pd

    columns = _varying(question, numeric_rows(question, FEWEST_ROWS))
    _refuse_too_many(columns, "A matrix of integrated correlations", MOST_NETWORK_COLUMNS)
    strength, monotonicity = np.eye(len(columns)), np.eye(len(columns))
    scaled = list(map(Scaled.of, columns))
    for pair in permutations(range(len(columns)), 2):
        curve = local_correlation(scaled[pair[0]], scaled[pair[1]], seed)
        strength[pair], monotonicity[pair] = curve.strength, curve.monotonicity
    scores, names = _scores(columns), _names(columns)
    frames = [pd.DataFrame(matrix, names, names) for matrix in (strength, monotonicity, _pearson(scores, scores))]
    return IntegratedCorrelations(*_account(question), *frames)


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


def _refuse_too_many(columns: Sequence[Column], job: str, most: int) -> None:
    if len(columns) > most:
        raise InfoscapeError(
            f"{job} takes at most {most:,} columns, not {len(columns):,}. Choose some with scan first."
        )


def _checked_width(bottleneck: int | None, most: int) -> int | None:
    if bottleneck is not None and whole_number("bottleneck", bottleneck) > most:
        raise InfoscapeError(f"bottleneck can be at most {most} for these columns, not {bottleneck}.")
    return bottleneck


def _scores(columns: Sequence[Column]) -> Array:
    values = np.array([standardised(column) for column in columns])
    return values - values.mean(axis=1, keepdims=True)


def _pearson(first: Array, second: Array) -> Array:
    """From scores, with a row for each column."""
    products = (first / first.shape[1]) @ second.T
    return np.clip(products, -1, 1, out=products)


def _names(columns: Sequence[Column]) -> "pd.Index[Any]":
    import pandas as pd

    return pd.Index([column.name for column in columns], tupleize_cols=False)


def _account(question: Question) -> tuple[int, dict[Hashable, str], tuple[str, ...]]:
    announce(question.notes)
    return question.dataset.n_rows, question.left_out, tuple(question.notes)
