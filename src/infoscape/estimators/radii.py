"""The shared-radius evaluator: any linear form in joint entropies, from counts of neighbours.

Each row's radius is the distance to its k-th neighbour in all columns of the form. A term's entropy is then
psi(N) - psi(rows inside that radius in the term's own columns). The volumes that this leaves out cancel when each
column's coefficients sum to zero, and a column's own entropy makes up any difference.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import compress
from operator import call
from typing import Any, NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset
from infoscape.data.scores import normal_scores
from infoscape.estimators.base import MOST_ALONE, Share
from infoscape.estimators.layouts import Variable
from infoscape.estimators.sharing import shared_map
from infoscape.estimators.spacings import level_surprises
from infoscape.kernels.neighbours import UNIT, Tree, build_tree, count_on_line, count_within, find_radii

Columns = frozenset[int]
ColumnForm = Mapping[Columns, float]
"""A coefficient for the joint entropy of each set of columns."""

EARLY_INDEXES = 3
FEWEST_ROWS_FOR_COPIES = 12
"""With fewer rows, equal ranks can be chance."""


class Local(NamedTuple):
    nats: Array
    """For each row."""
    alone: float = 0.0
    """The share of rows that have no neighbour in their class."""


def merged(terms: Iterable[tuple[Iterable[int], float]]) -> ColumnForm:
    form: dict[Columns, float] = defaultdict(float)
    for columns, coefficient in terms:
        form[frozenset(columns)] += coefficient
    return {columns: coefficient for columns, coefficient in form.items() if columns and coefficient}


def column_forms(columns: Sequence[int], masks: Sequence[Sequence[bool]], weights: Array) -> list[ColumnForm]:
    """Each row of weights as a form in these columns. The last mask, the condition, is taken from each other one."""
    terms = [tuple(compress(columns, mask)) for mask in masks]
    return [merged(zip(terms, [*row, -sum(row)], strict=True)) for row in weights.tolist()]


@lru_cache(maxsize=4)
def _count_surprises(n_rows: int) -> Array:
    """psi(N) - psi(count), for each count from 1."""
    harmonic = np.append([0, 0], np.cumsum(1 / np.arange(1, n_rows)))
    return harmonic[-1] - harmonic


def _fixed_scores(counts: Array) -> Array:
    return np.rint(normal_scores(counts) * UNIT).astype(np.int32)


@lru_cache(maxsize=4)
def _untied_scores(n_rows: int) -> Array:
    return _fixed_scores(np.ones(n_rows))


class RankedRows:
    """Complete, unweighted rows. What is worked out for a column is kept for its other subsets."""

    def __init__(self, dataset: Dataset, k: int, share: Share) -> None:
        self.dataset, self.k, self.share = dataset, k, share
        self.size = len(dataset)
        """How many local values a form has."""
        self._scores: dict[int, Array] = {}
        self._lines: dict[int, tuple[Array, Array]] = {}
        self._fingerprints: dict[int, int] = {}

    def scores(self, position: int) -> Array:
        """A column's normal scores, in fixed point."""
        if position not in self._scores:
            column = self.dataset.columns[position]
            is_untied = len(column.levels) == len(column.codes)
            fixed = _untied_scores(len(column.codes)) if is_untied else _fixed_scores(column.counts())
            self._scores[position] = fixed.take(column.codes)
        return self._scores[position]

    def local(self, form: ColumnForm, balanced_local: Callable[["RankedRows", ColumnForm], Local]) -> Local:
        """Any form, by `balanced_local` once it is balanced and free of copies and constants."""
        surplus = merged(((j,), coefficient) for columns, coefficient in form.items() for j in columns)
        terms = [*form.items(), *((column, -coefficient) for column, coefficient in surplus.items())]
        originals = self._originals({j for columns, _ in terms for j in columns})
        if infinite := sum(coefficient * self._n_exact_copies(columns, originals) for columns, coefficient in terms):
            return Local(np.full(self.size, -infinite * np.inf))
        balanced = merged(((originals[j] for j in columns if j in originals), weight) for columns, weight in terms)
        nats, alone = balanced_local(self, balanced) if balanced else Local(np.zeros(self.size))
        for (position,), coefficient in surplus.items():
            column = self.dataset.columns[position]
            nats += coefficient * level_surprises(column, column.counts())[column.codes]
        return Local(nats, alone)

    def _originals(self, positions: set[int]) -> dict[int, int]:
        """For each column that varies, the first with the same ranks or their reverse."""
        firsts: dict[int, int] = {}
        varying = [j for j in sorted(positions) if len(self.dataset.columns[j].levels) > 1]
        fingerprints = shared_map(self.share, self.size, self.fingerprint, varying)
        return {j: firsts.setdefault(fingerprint, j) for j, fingerprint in zip(varying, fingerprints, strict=True)}

    def fingerprint(self, position: int) -> int:
        """Equal for columns with the same ranks or their reverse."""
        if position not in self._fingerprints:
            column = self.dataset.columns[position]
            scores = self.scores(position)
            oriented = -scores if (scores[0] or scores[np.argmax(scores != 0)]) < 0 else scores
            self._fingerprints[position] = hash((column.kind, column.has_gap_level, oriented.tobytes()))
        return self._fingerprints[position]

    def _n_exact_copies(self, columns: Columns, originals: Mapping[int, int]) -> int:
        """Copies of columns with few ties, which have no joint density with their original."""
        if len(self.dataset) < FEWEST_ROWS_FOR_COPIES:
            return 0
        untied = [j for j in columns if (c := self.dataset.columns[j]).kind == "continuous" and c.is_mostly_untied]
        return len(untied) - len({originals[j] for j in untied})

    def shared_radius(self, form: ColumnForm) -> Local:
        """A balanced form."""
        space = frozenset().union(*form)
        axes = self._axes(space)
        strata = self._strata(space, axes)
        # The first few indexes are built side by side. All at once could outgrow memory.
        early: list[Callable[[], Any]] = [partial(self._tree, sorted(axes), strata) if axes else lambda: None]
        early += [partial(self._counter, columns, axes) for columns in form if columns != space][:EARLY_INDEXES]
        tree, *counters = shared_map(self.share, self.size, call, early)
        radii, closer = self._radii(tree)
        nats, surprises = np.zeros(self.size), _count_surprises(len(self.dataset))
        for columns, coefficient in form.items():
            if columns == space and closer is not None:
                counts = closer
            else:
                counts = (counters.pop(0) if counters and columns != space else self._counter(columns, axes))(radii)
            nats += coefficient * surprises.take(counts)
        sizes = np.bincount(strata.codes) if strata.levels > self.size // len(self.dataset) else np.zeros(1)
        return Local(nats, np.count_nonzero(sizes == 1) / self.size)

    def _axes(self, space: Columns) -> Columns:
        """The columns to measure distance along. Discrete ones are classes, unless that leaves those too small."""
        ordered = frozenset(j for j in space if self.dataset.columns[j].is_ordered)
        continuous = frozenset(j for j in ordered if self.dataset.columns[j].kind == "continuous")
        if continuous == ordered:
            return ordered
        sizes = np.bincount(self._strata(space, continuous).codes)
        return ordered if sizes[sizes <= self.k].sum() > MOST_ALONE * self.size else continuous

    def _strata(self, columns: Columns, axes: Columns) -> Variable:
        parts = [Variable.of([self.dataset.columns[j]], 0) for j in sorted(columns - axes)]
        for column in (self.dataset.columns[j] for j in sorted(columns & axes)):
            if column.has_gap_level:
                parts.append(Variable((column.codes == len(column.levels) - 1).astype(np.int8), 2))
        return Variable.of(parts, len(self.dataset))

    def _radii(self, tree: Tree | None) -> tuple[Array, Array | None]:
        """The radii and, unless some rows have k exact ties, the rows inside them."""
        radii, closer = np.zeros((2, self.size), np.int32)
        if tree:
            seconds = leaf_seconds(len(self.dataset), len(tree.points))
            self.share(
                lambda part: find_radii(tree, tree.leaves[part], self.k, radii, closer), len(tree.leaves), seconds
            )
        # Within a radius of 1, the least there is, lie exactly the ties.
        return (radii, closer) if radii.all() else (np.maximum(radii, 1), None)

    def _counter(self, columns: Columns, axes: Columns) -> Callable[[Array], Array]:
        """An index on these columns, which counts the rows within each row's radius."""
        own, strata = sorted(columns & axes), self._strata(columns, axes)
        if not own:
            return lambda _: np.bincount(strata.codes)[strata.codes]
        if len(own) == 1:
            return partial(self._counts_on_line, *self._line(own[0], strata))
        return partial(self._counts_in_tree, self._tree(own, strata))

    def _counts_on_line(self, ascending: Array, keys: Array, radii: Array) -> Array:
        counts = np.empty(self.size, np.int32)
        self.share(lambda part: count_on_line(ascending, keys[part], radii[part], counts[part]), self.size, 2e-8)
        return counts

    def _counts_in_tree(self, tree: Tree, radii: Array) -> Array:
        counts, seconds = np.empty(self.size, np.int32), leaf_seconds(self.size, len(tree.points) + 1)
        self.share(lambda part: count_within(tree, tree.leaves[part], radii, counts), len(tree.leaves), seconds)
        return counts

    def _tree(self, axes: list[int], strata: Variable) -> Tree:
        return build_tree(np.array([self.scores(j) for j in axes]), strata.codes.astype(np.int64), strata.levels)

    def _line(self, axis: int, strata: Variable) -> tuple[Array, Array]:
        if strata.levels == 1 and axis in self._lines:
            return self._lines[axis]
        keys = (strata.codes.astype(np.int64) << 33) + self.scores(axis)
        line = np.sort(keys), keys
        if strata.levels == 1:
            self._lines[axis] = line
        return line


class StackedRows(RankedRows):
    """The rows of several subsets, one after another. Each subset is a stratum, so one tree serves them all.

    A form names the columns of the first subset. The others must differ from it only in their scores.
    """

    def __init__(self, rows: RankedRows, subsets: Sequence[Sequence[int]]) -> None:
        super().__init__(rows.dataset, rows.k, rows.share)
        self.size, self._n_subsets = len(subsets) * len(rows.dataset), len(subsets)
        for position, *others in zip(*subsets, strict=True):
            self._fingerprints[position] = rows.fingerprint(position)
            self._scores[position] = np.concatenate([rows.scores(j) for j in (position, *others)])

    def _strata(self, columns: Columns, axes: Columns) -> Variable:
        codes, levels = super()._strata(columns, axes)
        return Variable((codes + levels * np.arange(self._n_subsets)[:, None]).ravel(), levels * self._n_subsets)


def leaf_seconds(n_rows: int, n_axes: int) -> float:
    """Roughly what a search from one leaf takes: it meets ever more points with each dimension, up to all."""
    return 1e-9 * min(n_rows, 25 * 2.7 ** min(n_axes, 30)) * (1.5 + 0.4 * n_axes)
