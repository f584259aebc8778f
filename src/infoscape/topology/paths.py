"""Greedy paths: from each start, add the column that gives the highest or the lowest value."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from infoscape.data.columns import Array
from infoscape.topology.noise import SlopeTest
from infoscape.topology.steps import Steps

if TYPE_CHECKING:
    import pandas as pd

MOST_LISTED_CANDIDATES = 2**18


@dataclass
class Path:
    places: list[int]
    values: list[float]
    slopes: list[float] = field(default_factory=list)
    significant: int = 1
    """How many of its leading columns the test supports."""
    has_ended: bool = False

    def cut(self) -> "Path":
        length = self.significant
        has_ended = self.has_ended or length < len(self.places)
        return Path(self.places[:length], self.values[:length], self.slopes[: length - 1], length, has_ended)


def paths_frame(paths: Sequence[Path], names: Sequence[Hashable]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(
        {
            "path": [tuple(names[place] for place in path.places) for path in paths],
            "length": [len(path.places) for path in paths],
            "values": [tuple(path.values) for path in paths],
            "slopes": [tuple(path.slopes) for path in paths],
            "significant": [path.significant for path in paths],
            "critical_dimension": pd.array([len(path.places) if path.has_ended else None for path in paths], "Int64"),
        }
    )


@dataclass
class GreedyWalk:
    steps: Steps
    extend: Callable[[Array], Array]
    """From sets, one ascending row each, to the measure on each set joined by each column."""
    test: SlopeTest
    measure: str
    direction: str
    threshold: float | None
    """None lets the test end a path."""

    def paths(self, starts: Sequence[int], max_order: int) -> list[Path]:
        """A path for each start, longest first. Equal lengths keep the order of their starts' entropies."""
        entropies = self.steps.values("entropy", np.array(starts, np.int64)[:, None])
        ranked = np.argsort(self._sign * entropies, kind="stable")
        paths = [Path([starts[index]], [float(entropies[index])]) for index in ranked]
        batch = max(1, MOST_LISTED_CANDIDATES // self.steps.n)
        for _ in range(1, max_order):
            growing = [path for path in paths if not path.has_ended]
            for start in range(0, len(growing), batch):
                self._extend(growing[start : start + batch])
        n_varying = int(np.count_nonzero(self.steps.levels > 1))
        for path in paths:
            path.has_ended |= len(path.places) >= n_varying
        paths = [path.cut() for path in paths] if self.threshold is None else paths
        return sorted(paths, key=lambda path: -len(path.places))

    @property
    def _sign(self) -> int:
        return 1 if self.direction == "highest" else -1

    def _extend(self, paths: Sequence[Path]) -> None:
        sets = np.array([path.places for path in paths])
        added, values = self._best_extensions(sets)
        with np.errstate(invalid="ignore"):
            slopes = values - np.array([path.values[-1] for path in paths])
        found = np.flatnonzero(~np.isnan(values))
        sets, added = sets[found], added[found]
        if self.measure == "co_information" and not self.steps.has_chain_rule:
            slopes[found] = -self.steps.drops(sets, added)
        drops = -slopes[found] if self.measure == "co_information" else None
        passes = self.test.passes(sets, added, drops, self.steps.links(sets, added))
        for path in paths:
            path.has_ended = True
        for index, place, has_passed in zip(found.tolist(), added.tolist(), passes, strict=True):
            self._take(paths[index], place, float(values[index]), float(slopes[index]), has_passed)

    def _best_extensions(self, sets: Array) -> tuple[Array, Array]:
        """The best column for each set and the value that it gives, which is NaN if there is none."""
        distinct, which = np.unique(np.sort(sets, axis=1), axis=0, return_inverse=True)
        is_free = np.tile(self.steps.levels > 1, (len(distinct), 1))
        np.put_along_axis(is_free, distinct, False, axis=1)
        values = np.where(is_free, self.extend(distinct), np.nan)
        best = np.nan_to_num(self._sign * values, nan=-np.inf).argmax(axis=1)
        return best[which], values[np.arange(len(best)), best][which]

    def _take(self, path: Path, place: int, value: float, slope: float, has_passed: bool) -> None:
        length = len(path.places)
        # Synergy starts from an independent pair, so the second step of a lowest path can vouch for the first.
        excused = 2 if self.direction == "lowest" and self.measure == "co_information" else 1
        is_significant = has_passed and (path.significant == length or length == excused)
        if self._is_too_flat(slope, length) or (self.threshold is None and not is_significant and length >= excused):
            return
        path.places.append(place)
        path.values.append(value)
        path.slopes.append(slope)
        path.significant, path.has_ended = length + 1 if is_significant else path.significant, False

    def _is_too_flat(self, slope: float, length: int) -> bool:
        if self.measure == "entropy":
            return bool(self.threshold) and abs(slope) < (self.threshold or 0)
        if length == 1 and not self.steps.counts_cells:
            return False  # this slope is a differential entropy, whose sign depends on the units
        return not -slope >= (self.threshold or 0)
