"""What is asked across subjects, as a t statistic and its permutations.

A sample has the axes (subject, copy, subset). Copy 0 is the subject's data, and the others are its null copies.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.errors import InfoscapeError, listing

DRAWS_AT_ONCE = 64


class _Parts(NamedTuple):
    """Of a t statistic, for each draw and subset."""

    numerator: Array
    variance: Array
    freedom: Array | None = None
    """Its degrees of freedom, if they vary."""


def null_levels(sample: Array) -> Array:
    return sample[:, 1:].sum(axis=1) / max(1, sample.shape[1] - 1)


def effects(sample: Array) -> Array:
    """Each subject's value less its own null level."""
    return sample[:, 0] - null_levels(sample)


@dataclass(frozen=True, eq=False)
class Design(ABC):
    values: Array
    """A number for each subject."""
    question: str
    """In words."""
    size_name: ClassVar[str]
    fewest: ClassVar[int]
    """The subjects that it needs in each stratum."""

    @abstractmethod
    def size(self, sample: Array) -> Array:
        """The answer for each subset, in the measure's units."""

    @abstractmethod
    def _t(self, draws: Array, terms: Array, squares: Array) -> _Parts:
        """From the terms that the draws weigh, and their squares."""

    def score(self, sample: Array, as_t: bool = False) -> Array:
        """What subsets are ranked by."""
        return next(self.statistics(sample, self.values[None], as_t))[0]

    def draws(self, count: int, n_copies: int, rng: np.random.Generator) -> Array:
        """The arrangement of the subjects as observed, then `count` random ones."""
        return np.vstack([self.values, rng.permuted(np.tile(self.values, (count, 1)), axis=1)])

    def statistics(self, sample: Array, draws: Array, as_t: bool = False) -> Iterator[Array]:
        """A row for each draw, a few rows at a time. Where freedom varies, t becomes Wallace's normal score."""
        terms = self._terms(sample)
        squares = terms**2
        for start in range(0, len(draws), DRAWS_AT_ONCE):
            numerator, variance, freedom = self._t(draws[start : start + DRAWS_AT_ONCE], terms, squares)
            # Subjects that agree exactly leave only round-off for a variance.
            floor = 1e-12 * squares.mean(axis=0) + np.finfo(float).tiny
            t = numerator / np.sqrt(np.maximum(variance, floor, out=variance), out=variance)
            yield t if as_t or freedom is None else np.copysign(np.sqrt((freedom - 0.5) * np.log1p(t * t / freedom)), t)

    def among(self, subjects: Array) -> Self:
        return replace(self, values=self.values[subjects])

    def halves(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Two sets of subjects with a like spread of values."""
        if min(self._strata_sizes()) < 2 * self.fewest:
            raise InfoscapeError(
                f"A search looks in half of the subjects and tests in the rest, so it needs {2 * self.fewest} in "
                "each group. Use scan, or permutations=0."
            )
        ordered = np.lexsort((rng.random(len(self.values)), self.values))
        return np.sort(ordered[1::2]), np.sort(ordered[::2])

    def _strata_sizes(self) -> list[int]:
        return [len(self.values)]

    def _terms(self, sample: Array) -> Array:
        own = effects(sample)
        return own - own.mean(axis=0)


class GroupEffect(Design):
    """The mean effect. Under the null a subject's data is as any of its copies, so a draw picks one of them."""

    size_name, fewest = "effect", 2

    @classmethod
    def of(cls, n_subjects: int) -> Self:
        return cls(np.zeros(n_subjects), "the group effect")

    def size(self, sample: Array) -> Array:
        return effects(sample).mean(axis=0)

    def score(self, sample: Array, as_t: bool = False) -> Array:
        return self.size(sample)

    def draws(self, count: int, n_copies: int, rng: np.random.Generator) -> Array:
        picks = np.vstack([self.values, rng.integers(0, 1 + n_copies, (count, len(self.values)))])
        return (picks[..., None] == np.arange(1 + n_copies)).reshape(1 + count, -1).astype(float)

    def _terms(self, sample: Array) -> Array:
        centre = sample.mean(axis=1, keepdims=True) if sample.shape[1] > 1 else 0
        return (sample - centre).reshape(-1, sample.shape[2])

    def _t(self, draws: Array, terms: Array, squares: Array) -> _Parts:
        return _Parts(*_mean_and_its_variance(draws @ terms, draws @ squares, len(self.values)))


class Contrast(Design):
    """The second group less the first, by Welch's t, whose permutations allow for unequal variances."""

    size_name, fewest = "difference", 2

    @classmethod
    def of(cls, groups: Column) -> Self:
        labels = groups.levels.tolist()
        if len(labels) != 2:
            raise InfoscapeError(
                f"groups must hold two labels, not {len(labels)}: {listing(labels)}. Compare two groups at a time, "
                "or pass numbers as covariate=."
            )
        if groups.counts().min() < cls.fewest:
            raise InfoscapeError(f"Group {labels[groups.counts().argmin()]!r} has one subject. It needs at least two.")
        return cls(groups.codes.astype(float), f"group {labels[1]!r} minus group {labels[0]!r}")

    def size(self, sample: Array) -> Array:
        own = effects(sample)
        return own[self.values == 1].mean(axis=0) - own[self.values == 0].mean(axis=0)

    def _strata_sizes(self) -> list[int]:
        return np.bincount(self.values.astype(int)).tolist()

    def _t(self, draws: Array, terms: Array, squares: Array) -> _Parts:
        (n_first, n_second), sums, summed_squares = self._strata_sizes(), draws @ terms, draws @ squares
        first, of_first = _mean_and_its_variance(-sums, squares.sum(axis=0) - summed_squares, n_first)
        second, of_second = _mean_and_its_variance(sums, summed_squares, n_second)
        variance = of_first + of_second
        share = np.divide(of_first, variance, out=np.zeros_like(variance), where=variance > 0).clip(0, 1)
        return _Parts(second - first, variance, 1 / (share**2 / (n_first - 1) + (1 - share) ** 2 / (n_second - 1)))


class Slope(Design):
    """The regression on a covariate. Its t takes each subject's own spread, which may follow the covariate."""

    size_name, fewest = "slope", 3

    @classmethod
    def of(cls, covariate: Column) -> Self:
        if covariate.is_label or len(covariate.levels) < 2 or not np.isfinite(covariate.levels).all():
            raise InfoscapeError("covariate must hold finite numbers that differ. For labels, use groups=.")
        if len(covariate.codes) < cls.fewest:
            raise InfoscapeError(f"A covariate needs at least {cls.fewest} subjects.")
        return cls(covariate.levels[covariate.codes].astype(float), f"the slope on {covariate.name!r}")

    def size(self, sample: Array) -> Array:
        centred = self.values - self.values.mean()
        return centred @ effects(sample) / (centred @ centred)

    def _t(self, draws: Array, terms: Array, squares: Array) -> _Parts:
        standard = (draws - self.values.mean()) / (self.values.std() or 1)
        return _Parts(standard @ terms, standard**2 @ squares)


def _mean_and_its_variance(sums: Array, squares: Array, count: int) -> tuple[Array, Array]:
    mean = sums / count
    return mean, (squares - sums * mean) / (count * (count - 1))
