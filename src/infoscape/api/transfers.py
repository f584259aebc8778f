"""Transfer entropy between every two series, from one model of all their lagged copies."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.api.notes import too_few_rows, with_trends
from infoscape.api.preparation import Question, Table, announce, table_question
from infoscape.api.series import Series, past
from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import POLICIES
from infoscape.data.trends import trending
from infoscape.engine.budget import Demand, require_fit
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import Estimates, Estimator, Model
from infoscape.estimators.binned import ROWS_PER_CELL, Binned
from infoscape.estimators.choice import CORRECTION, chosen
from infoscape.estimators.gaussian import Copula
from infoscape.estimators.knn import KNN
from infoscape.inference.nulls import moved
from infoscape.inference.reordering import Groups
from infoscape.inference.replicates import at_least, repeated
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Block
from infoscape.results.details import checked_base, details_of
from infoscape.results.transfers import Transfers

if TYPE_CHECKING:
    import pandas as pd

BYTES_PER_PAIR = 200
FEW_LEVELS = 3


def transfer_entropy_matrix(
    data: Any,
    given: Any = None,
    *,
    conditional: bool = False,
    columns: Any = None,
    history: int = 1,
    delay: int = 1,
    subject: Any = None,
    permutations: int | None = None,
    estimator: Estimator | str = "auto",
    base: float = 2,
    categorical: Any = None,
    missing: str = "drop",
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> Transfers:
    """`transfer_entropy` from each column to each other.

    Parameters
    ----------
    conditional
        Also condition on every other column at the source's lag, which removes indirect links.
    permutations
        Repeat the matrix on this many circular shifts of the sources, and give each pair p-values.
    estimator
        "auto" is `Copula` for continuous series, corrected counts for discrete ones, and `KNN` for a mix. Numbers
        with too many values for the rows to count get `Copula` too.
    """
    check_choice("missing", missing, POLICIES)
    seed, count = whole_number("random_state", random_state, 0), whole_number("permutations", permutations or 0, 0)
    series, runner = Series(data, None, given, subject, categorical, columns), Runner(n_jobs, progress)
    usable = _usable_series(series, are_named=columns is not None)
    n, question = len(usable.roles.members), _lagged_question(series, usable, history, delay, conditional, missing)
    order = 2 + history + (n - 2) * conditional
    estimator = chosen(estimator, question.dataset) or _automatic(question, 2 + history)
    prepared, details = question.prepared(estimator, order, checked_base(base))
    model = details.estimator.model(prepared, question.roles)
    seconds = model.seconds(Block.of(len(question.roles.members), np.arange(order)[None]), 4)
    demand = Demand(n * (n - 1), n * n * (BYTES_PER_PAIR + 24 * order), (1 + count) * n * n * seconds)
    require_fit(lambda _: demand, 1, runner.threads, "Use fewer columns or permutations.")
    pairs = _Pairs(n, history, min(delay, history + 1) + 1 if conditional else None, seconds)
    with runner:
        runner.expect(demand.seconds)
        estimates = pairs.transfers(model, runner)
        if np.isnan(bits := estimates.values).all():
            raise InfoscapeError(too_few_rows(prepared.names(pairs.subsets[0])))
        subjects = prepared.columns[-1].codes if series.subject else np.zeros(len(prepared), int)
        tested = pairs.p_values(details.estimator, model, bits, subjects, count, seed, runner) if count else {}
    details = replace(details, notes=(*usable.notes, *details.notes, *_doubts(estimates)), left_out=usable.left_out)
    announce(details.notes)
    table, matrix = pairs.frames(usable.dataset.names(usable.roles.members), details._from_bits(bits), tested)
    return Transfers(**details_of(details), table=table, matrix=matrix, permutations=count)


def _usable_series(series: Series, are_named: bool) -> Question:
    fixed = [series.raw[j].name for j in series.given + series.subject]
    table = Table.of_columns(series.raw, None, None)
    usable = table_question(table, "category", series.sources if are_named else None, None, fixed)
    if len(usable.roles.members) < 2:
        raise InfoscapeError("A transfer entropy matrix needs at least two series, as the columns of a table.")
    if not series.subject:
        usable.notes += with_trends(usable.dataset.names(trending(usable.dataset, usable.roles.members)))
    return usable


def _lagged_question(
    series: Series, usable: Question, history: int, delay: int, conditional: bool, missing: str
) -> Question:
    """Its members are in the runs that `_Pairs` expects."""
    condition = series.condition(history, delay)
    lags = [delay, 0, *range(1, history + 1), *([delay] if conditional and delay > history else [])]
    members = [copy for lag in lags for copy in past(usable.roles.members, 1, lag)]
    dataset = Dataset.from_raw(series.timeline.copies(members + condition))
    roles = Roles(tuple(range(len(members))), (), tuple(range(len(members), len(dataset.columns))))
    return Question(dataset.with_columns(column.as_numbers() for column in dataset.columns), roles, missing)


def _doubts(estimates: Estimates) -> Iterator[str]:
    if undersampled := np.count_nonzero(estimates.undersampled()):
        yield f"{undersampled:,} pairs are undersampled: over a tenth of their rows are alone in their cell."
    if singular := np.count_nonzero(~np.isfinite(estimates.values)):
        yield f"{singular:,} pairs have no finite value, since a series is an exact function of others."


def _automatic(question: Question, order: int) -> Estimator:
    """Never bins: the past that they blur would pass for transfer."""
    columns = [column for column in question.dataset.columns if len(column.levels) > 1]
    members = [c for c in question.dataset.select(question.roles.members).columns if len(c.levels) > 1]
    if any(column.kind == "continuous" for column in columns):
        return Copula() if all(column.kind == "continuous" for column in members) else KNN()
    # By the chance that two rows agree, which rare values hardly move.
    n_rows = len(question.dataset)
    levels = np.median([n_rows**2 / np.square(column.counts(), dtype=float).sum() for column in members] or 1)
    if all(c.is_ordered for c in members) and levels > FEW_LEVELS and levels**order * ROWS_PER_CELL > n_rows:
        question.notes.append("The rows are too few to count these values, so Copula is used: it sees monotone links.")
        return Copula()
    return Binned(bins=max([2, *(len(column.levels) for column in columns)]), correction=CORRECTION)


class _Pairs:
    """The lagged table has runs of `n` columns: the sources, the present, then each lag of the history."""

    def __init__(self, n: int, history: int, run_of_others: int | None, seconds: float) -> None:
        self._n, self._seconds = n, seconds
        self.source, self.target = np.nonzero(~np.eye(n, dtype=bool))
        self.subsets = np.column_stack([self.source, self.target[:, None] + n * np.arange(1, history + 2)])
        if run_of_others is not None:
            is_other = (np.arange(n) != self.source[:, None]) & (np.arange(n) != self.target[:, None])
            others = np.nonzero(is_other)[1].reshape(len(is_other), n - 2)
            self.subsets = np.hstack([self.subsets, others + n * run_of_others])
        masks = np.ones((4, self.subsets.shape[1] + 1), bool)
        masks[:, :2], masks[:, -1] = [(1, 0), (0, 1), (1, 1), (0, 0)], False
        self._terms = Terms(masks, np.array([[1.0, 1.0, -1.0, -1.0]]))

    def transfers(self, model: Model, runner: Runner) -> Estimates:
        # Unsorted, since the terms tell the source and the target by their slots.
        slots = np.argsort(model.roles.members)[self.subsets]
        whole = Block(len(model.roles.members), slots.shape[1], 0, len(slots), slots)
        parts = list(runner.map(lambda block: model.forms(block, self._terms), whole, self._seconds, whole.order + 4))
        alone = None if parts[0].alone is None else np.concatenate([np.asarray(part.alone) for part in parts])
        return Estimates(model.settle(np.concatenate([part.values[0] for part in parts])), alone=alone)

    def frames(
        self, names: tuple[Hashable, ...], values: Array, tested: dict[str, Array]
    ) -> tuple["pd.DataFrame", "pd.DataFrame"]:
        """The pairs from the strongest down, and the matrix."""
        import pandas as pd

        index, matrix = pd.Index(names, tupleize_cols=False), np.full((self._n, self._n), np.nan)
        matrix[self.source, self.target] = values
        table = pd.DataFrame({"source": index[self.source], "target": index[self.target], "value": values, **tested})
        table = table.sort_values("value", ascending=False, kind="stable", ignore_index=True)
        return table, pd.DataFrame(matrix, index.rename("source"), index.rename("target"))

    def p_values(
        self, estimator: Estimator, model: Model, bits: Array, subjects: Array, count: int, seed: int, runner: Runner
    ) -> dict[str, Array]:
        """All sources shift together, so that they line up again with the targets as rarely as one would."""
        groups = Groups(subjects, np.ones(len(subjects), bool))

        def on_copy(rng: np.random.Generator, inner: Runner) -> Array:
            rows = np.empty_like(groups.rows)
            rows[groups.rows] = groups.rows[groups.shift(rng)]
            copy = moved(model.dataset, dict.fromkeys(range(self._n), rows))
            return self.transfers(estimator.remodel(model, copy), inner).values

        single, familywise = np.ones((2, len(bits)))
        for null in repeated(on_copy, count, seed, self._seconds * len(bits), runner):
            single += at_least(null, bits)
            familywise += at_least(np.fmax.reduce(null, keepdims=True), bits)
        return {"p_value": single / (count + 1), "p_familywise": np.maximum(single, familywise) / (count + 1)}
