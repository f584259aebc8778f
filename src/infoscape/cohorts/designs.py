"""What is asked across subjects, as a t statistic and its draws under the null.

A sample has the axes (subject, copy, subset). Copy 0 is the subject's data, and the others are its null copies.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.errors import InfoscapeError, listing

DRAWS_AT_ONCE = 64
NUISANCE_LEVEL = 0.05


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
    resamples: bool = False
    """Whether a draw resamples the subjects with their own values, as it must if they cannot trade places.

    Permutations reject too often when skewed effects have one mean, but spreads that follow the values.
    """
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
        return self.statistic(sample, as_t)

    def statistic(self, sample: Array, as_t: bool = False) -> Array:
        """Where freedom varies, t becomes Wallace's normal score, unless `as_t`."""
        return next(_statistics(self._t, self._terms(sample), self._as_observed(sample.shape[1] - 1), as_t))[0]

    def draws(self, count: int, n_copies: int, rng: np.random.Generator) -> Array:
        """A row for each draw: the subjects' values dealt out again, or how often each subject is resampled."""
        if not self.resamples:
            return rng.permuted(np.tile(self.values, (count, 1)), axis=1)
        counts = np.zeros((count, len(self.values)))
        for stratum in self._strata():
            counts[:, stratum] = rng.multinomial(len(stratum), np.full(len(stratum), 1 / len(stratum)), count)
        return counts

    def null_statistics(self, sample: Array, draws: Array) -> Iterator[Array]:
        """The `statistic` of each draw, a few draws at a time."""
        if not self.resamples:
            return _statistics(self._t, self._terms(sample), draws)
        residuals = self._terms(sample) * self._leverage()[:, None]
        for stratum in self._strata():
            residuals[stratum] -= residuals[stratum].mean(axis=0)
        return _statistics(self._resampled_t, residuals, draws)

    def is_followed_by(self, nuisance: Array) -> bool:
        """Whether a number for each subject is significantly correlated with the values."""
        from scipy.special import stdtrit

        own, other = self.values - self.values.mean(), nuisance - nuisance.mean()
        explained, freedom = (own @ other) ** 2, len(own) - 2
        unexplained = (own @ own) * (other @ other) - explained
        return bool(freedom * explained > stdtrit(freedom, NUISANCE_LEVEL / 2) ** 2 * unexplained)

    def among(self, subjects: Array) -> Self:
        return replace(self, values=self.values[subjects])

    def halves(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Two sets of subjects with a like spread of values."""
        if min(map(len, self._strata())) < 2 * self.fewest:
            raise InfoscapeError(
                f"A search looks in half of the subjects and tests in the rest, so it needs {2 * self.fewest} in "
                "each group. Use scan, or permutations=0."
            )
        ordered = np.lexsort((rng.random(len(self.values)), self.values))
        return np.sort(ordered[1::2]), np.sort(ordered[::2])

    def _as_observed(self, n_copies: int) -> Array:
        return self.values[None]

    def _strata(self) -> list[Array]:
        return [np.arange(len(self.values))]

    def _leverage(self) -> Array:
        """What each subject's term is multiplied by before it is resampled."""
        return np.ones(len(self.values))

    def _resampled_t(self, counts: Array, terms: Array, squares: Array) -> _Parts:
        return _Parts(counts @ terms, counts @ squares)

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
        return np.eye(1 + n_copies)[rng.integers(0, 1 + n_copies, (count, len(self.values)))].reshape(
            count, len(self.values) * (1 + n_copies)
        )

    def _as_observed(self, n_copies: int) -> Array:
        return np.tile(np.eye(1, 1 + n_copies), len(self.values))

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

    def _strata(self) -> list[Array]:
        return [np.flatnonzero(self.values == group) for group in (0, 1)]

    def _t(self, draws: Array, terms: Array, squares: Array) -> _Parts:
        sums, summed_squares = draws @ terms, draws @ squares
        return self._welch((-sums, squares.sum(axis=0) - summed_squares), (sums, summed_squares))

    def _resampled_t(self, counts: Array, terms: Array, squares: Array) -> _Parts:
        return self._welch(*((counts[:, own] @ terms[own], counts[:, own] @ squares[own]) for own in self._strata()))

    def _welch(self, *groups: tuple[Array, Array]) -> _Parts:
        """From each group's sums of terms, and of squares."""
        n_first, n_second = map(len, self._strata())
        first, of_first = _mean_and_its_variance(*groups[0], n_first)
        second, of_second = _mean_and_its_variance(*groups[1], n_second)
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

    def _leverage(self) -> Array:
        return self.values - self.values.mean()


def _statistics(
    t_of: Callable[[Array, Array, Array], _Parts], terms: Array, draws: Array, as_t: bool = False
) -> Iterator[Array]:
    squares = terms**2
    floor = 1e-12 * squares.mean(axis=0) + np.finfo(float).tiny  # subjects that agree exactly leave only round-off
    for start in range(0, len(draws), DRAWS_AT_ONCE):
        numerator, variance, freedom = t_of(draws[start : start + DRAWS_AT_ONCE], terms, squares)
        t = numerator / np.sqrt(np.maximum(variance, floor, out=variance), out=variance)
        yield t if as_t or freedom is None else np.copysign(np.sqrt((freedom - 0.5) * np.log1p(t * t / freedom)), t)


def _mean_and_its_variance(sums: Array, squares: Array, count: int) -> tuple[Array, Array]:
    mean = sums / count
    return mean, (squares - sums * mean) / (count * (count - 1))
