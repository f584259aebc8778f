"""Null hypotheses, as ways to move the rows of some columns while the others stay."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from math import comb
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import with_missing_as_level
from infoscape.data.scores import row_scores
from infoscape.data.serial import unshuffleable
from infoscape.data.summaries import independent_summary
from infoscape.data.trends import trending
from infoscape.errors import InfoscapeError, check_choice, listing
from infoscape.estimators.base import MOST_ALONE
from infoscape.estimators.layouts import Variable
from infoscape.inference.reordering import Groups, Trend, neighbourhoods

_SERIAL = {
    "shift": "circular shifts",
    "blocks": "circular shifts of shuffled blocks",
    "reversal": "reversals of shuffled blocks",
}
NULLS = ("auto", "shuffle", "target", "strata", "neighbours", *_SERIAL)

ROWS_PER_SHIFTED_PAIR = 40
MOST_DRIFTING_SHARE = 0.25


class _Mover(NamedTuple):
    """Columns that move as one, and the name of their null."""

    columns: tuple[int, ...]
    name: str


class Null:
    """With a target it moves the target, and otherwise each member. The condition stays where it is."""

    def __init__(self, dataset: Dataset, roles: Roles, name: str) -> None:
        """`dataset` is unweighted."""
        check_choice("null", name, NULLS)
        self._dataset, self._roles = dataset, roles
        self._check(name)
        self._classes, self._axes = self._split_condition()
        self._strata = strata_of(dataset, self._classes)
        drifting = unshuffleable(dataset, roles, self._strata) if name == "auto" and not dataset.is_summary else []
        if roles.target and 0 < len(drifting) <= MOST_DRIFTING_SHARE * len(roles.members):
            # Shifts have little power against a sorted target, so only the few columns that need them get them.
            steady = tuple(sorted(set(roles.members) - set(drifting)))
            self._movers = [_Mover(steady, name), _Mover(tuple(drifting), "shift")]
            self._summary = (
                f"shuffles against the target (circular shifts for {listing(dataset.names(drifting))}, "
                "whose drift is not taken as evidence)"
            )
        else:
            name = ("blocks" if self._shifts_would_meet() else "shift") if drifting else name
            groups = [roles.target] if roles.target and name != "shuffle" else [(j,) for j in roles.members]
            self._movers = [_Mover(group, name) for group in groups]
            self._summary = (
                f"{_SERIAL.get(name, 'shuffles')} of {'the target' if roles.target in groups else 'each column'}"
            )
        self.is_serial = name in _SERIAL
        self.has_memory = any(mover.name in _SERIAL for mover in self._movers)

    def __str__(self) -> str:
        if self._dataset.is_summary:
            return "samples from independent normal columns"
        words = [self._summary]
        if self._classes:
            words.append(f"within strata of {listing(self._dataset.names(self._classes))}")
        if self._axes:
            words.append("around the trend in" if self.is_serial else "among near neighbours in")
            words.append(listing(self._dataset.names(self._axes)))
        return " ".join(words)

    def trending(self) -> tuple[Hashable, ...]:
        """The series for which it cannot stand in. A continuous condition is taken to hold any trend."""
        is_at_risk = self.has_memory and not self._axes
        return self._dataset.names(
            trending(self._dataset, self._roles.members + self._roles.target) if is_at_risk else ()
        )

    def draw(self, prepared: Dataset, rng: np.random.Generator) -> Dataset:
        """One null copy of a dataset that has the same rows as this null's."""
        if not prepared.is_summary:
            return moved(prepared, self.moves(rng))
        groups = [mover.columns for mover in self._movers]
        return independent_summary(
            prepared, [*groups, sorted(set(range(len(prepared.columns))).difference(*groups))], rng
        )

    def moves(self, rng: np.random.Generator, among: Collection[int] | None = None) -> dict[int, Array]:
        """For each column that moves, or each of those `among` some: the row that each row takes its value from."""
        moves: dict[int, Array] = {}
        for (columns, name), (groups, trend) in zip(self._movers, self._plans, strict=True):
            if wanted := [j for j in columns if among is None or j in among]:
                rows = np.arange(len(self._dataset))
                rows[groups.rows] = groups.rows[self._sources(name, columns[0], groups, trend, rng)]
                moves |= dict.fromkeys(wanted, rows)
        return moves

    def _sources(self, name: str, first: int, groups: Groups, trend: Trend | None, rng: np.random.Generator) -> Array:
        if name in ("blocks", "reversal"):
            values = trend.residuals if trend else self._dataset.columns[first].codes[groups.rows]
            sources = groups.shuffle_blocks(rng, values)[groups.shift(rng) if name == "blocks" else groups.reverse(rng)]
        else:
            sources = groups.shift(rng) if name == "shift" else groups.shuffle(rng)
        return trend.keeping(sources) if trend else sources

    def _shifts_would_meet(self) -> bool:
        """Among many shifted series some pair always lines up again, and its real dependence swamps the null."""
        n = len(self._roles.members)
        return not self._roles.target and n > 2 and comb(n, 2) * ROWS_PER_SHIFTED_PAIR > len(self._dataset)

    def _split_condition(self) -> tuple[list[int], list[int]]:
        """The given columns that form strata, and those along which rows can be near."""
        columns = {j: self._dataset.columns[j] for j in self._roles.given}
        discrete = [j for j, column in columns.items() if column.kind != "continuous"]
        sizes = np.bincount(strata_of(self._dataset, discrete))
        if np.count_nonzero(sizes == 1) > MOST_ALONE * len(self._dataset):
            discrete = [j for j in discrete if not columns[j].is_ordered]
        return discrete, [j for j in columns if j not in discrete]

    def _check(self, name: str) -> None:
        if name == "target" and not self._roles.target:
            raise InfoscapeError("null='target' shuffles the target. Name one with target=.")
        if name in ("strata", "neighbours") and not self._roles.given:
            raise InfoscapeError(f"null={name!r} keeps a condition fixed. Name its columns with given=.")
        if self._dataset.is_summary and name in _SERIAL:
            raise InfoscapeError(f"null={name!r} needs the rows, which a covariance matrix lacks.")

    @cached_property
    def _plans(self) -> list[tuple[Groups, Trend | None]]:
        dataset, plans = self._dataset, []
        axes = np.array([row_scores(dataset.columns[j]) for j in self._axes]).reshape(-1, len(dataset))
        near = self._strata
        if self._axes and not self.is_serial:
            near = neighbourhoods(strata_of(dataset, self._classes + self._axes), self._strata, axes)
        complete = Groups(near, np.ones(len(dataset), bool))
        for (first, *others), _ in self._movers:
            column, groups, trend = dataset.columns[first], complete, None
            if column.n_missing and not others:  # its gaps stay, so that each subset keeps its rows
                groups = Groups(near, dataset.is_complete([first]))
            if column.kind == "continuous" and not others and self._axes:
                trend = Trend(row_scores(column)[groups.rows], axes[:, groups.rows], self._strata[groups.rows])
            plans.append((groups, trend))
        return plans


def strata_of(dataset: Dataset, positions: Iterable[int]) -> Array:
    """A number for each combination of these columns' values. A gap is one more value."""
    return Variable.of(with_missing_as_level(dataset.select(positions)).columns, len(dataset)).codes


def moved(dataset: Dataset, moves: Mapping[int, Array]) -> Dataset:
    columns = list(dataset.columns)
    for position, rows in moves.items():
        columns[position] = replace(columns[position], codes=columns[position].codes[rows])
    return dataset.with_columns(columns)
