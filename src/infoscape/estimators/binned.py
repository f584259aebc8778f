"""The estimator that bins columns and counts cells."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Literal

import numpy as np

from infoscape.data.binning import STRATEGIES, bin_dataset
from infoscape.data.columns import MOST_DISCRETE_LEVELS
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import mean_complete_rows
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import Estimator, Model
from infoscape.estimators.counting import CountModel, EscortModel
from infoscape.kernels.cell_terms import CORRECTIONS
from infoscape.lattice.measures import Measure

ROWS_PER_CELL = 5


@dataclass(frozen=True)
class Binned(Estimator):
    """Bin numeric columns, and estimate entropies from the counts of cells. Labels are never merged.

    Parameters
    ----------
    bins
        The most bins for a column: one number, a list with one for each column, or a mapping from columns to
        numbers. "auto" gives as many as the rows support at the order asked.
    strategy
        "quantile" for bins of equal frequency, "uniform" for equal width, or "infotopo" for that tool's rule.
    correction
        The bias correction: None, "miller_madow", "grassberger" or "schurmann".
    shared_range
        Place one set of edges for the whole table instead of one for each column.
    escort
        The exponent q that deforms the joint distribution of all columns into p^q / sum(p^q).
    """

    bins: int | Literal["auto"] | Sequence[int] | Mapping[Hashable, int] = "auto"
    strategy: str = "quantile"
    correction: str | None = None
    shared_range: bool = False
    escort: float | None = None

    def __post_init__(self) -> None:
        check_choice("strategy", self.strategy, STRATEGIES)
        check_choice("correction", self.correction, CORRECTIONS)
        if isinstance(self.bins, Mapping):
            object.__setattr__(self, "bins", {key: whole_number("bins", n, 2) for key, n in self.bins.items()})
        elif np.ndim(self.bins):
            object.__setattr__(self, "bins", tuple(whole_number("bins", n, 2) for n in self.bins))  # type: ignore[union-attr]
        elif self.bins != "auto":
            object.__setattr__(self, "bins", whole_number("bins", self.bins, 2))
        if self.escort is not None:
            if not isinstance(self.escort, Real) or not math.isfinite(self.escort):
                raise InfoscapeError(f"escort must be a finite number, not {self.escort!r}.")
            if self.correction:
                raise InfoscapeError("Escort probabilities are not counts, so they take no bias correction.")
            object.__setattr__(self, "escort", float(self.escort))

    def __repr__(self) -> str:
        optional = {"shared_range": self.shared_range or None, "escort": self.escort}
        extras = "".join(f", {name}={value}" for name, value in optional.items() if value is not None)
        bins = repr(self.bins)
        if isinstance(self.bins, Mapping) and len(self.bins) > 8:
            bins = f"{min(self.bins.values())} to {max(self.bins.values())}"
        return f"Binned(bins={bins}, strategy={self.strategy!r}, correction={self.correction!r}{extras})"

    def prepare(self, dataset: Dataset, roles: Roles, order: int) -> tuple["Binned", Dataset]:
        bins = automatic_bins(dataset, roles, order)
        if self.shared_range:
            bins = [min(bins)] * len(bins)
        for position, n_bins in self._chosen_bins(dataset).items():
            bins[position] = n_bins
        settled = self if isinstance(self.bins, int) else replace(self, bins=self._summary(dataset, roles, bins))
        return settled, bin_dataset(dataset, bins, self.strategy, self.shared_range)

    def _summary(self, dataset: Dataset, roles: Roles, bins: Sequence[int]) -> int | dict[Hashable, int]:
        """The bins of each column, or one number that has the same effect."""
        columns = {j: dataset.columns[j] for j in roles.columns if dataset.columns[j].is_ordered}
        reach = {j: math.inf if self.strategy == "infotopo" else len(column.levels) for j, column in columns.items()}
        finest = int(max([2, *(min(bins[j], reach[j]) for j in columns)]))
        if all(min(bins[j], reach[j]) == min(finest, reach[j]) for j in columns):
            return finest
        return {column.name: bins[j] for j, column in columns.items()}

    def _chosen_bins(self, dataset: Dataset) -> dict[int, int]:
        n_columns = len(dataset.columns)
        if isinstance(self.bins, str):
            return {}
        if isinstance(self.bins, int):
            return dict.fromkeys(range(n_columns), self.bins)
        if isinstance(self.bins, Mapping):
            return {dataset.lookup.position(key): n_bins for key, n_bins in self.bins.items()}
        if len(self.bins) != n_columns:
            raise InfoscapeError(f"bins lists {len(self.bins)} numbers, but there are {n_columns} columns.")
        return dict(enumerate(self.bins))

    def model(self, dataset: Dataset, roles: Roles) -> Model:
        if self.escort is not None:
            return EscortModel(dataset, roles, self.escort)
        return CountModel(dataset, roles, self.correction)

    def remodel(self, model: Model, shuffled: Dataset) -> Model:
        return model.of_shuffled(shuffled) if isinstance(model, CountModel) else super().remodel(model, shuffled)

    def supports(self, dataset: Dataset, roles: Roles, order: int) -> bool:
        """With automatic bins: whether a typical cell is well filled at three bins a column."""
        columns = dataset.select(roles.members).columns
        levels = [min(len(column.levels), 3) if column.is_ordered else len(column.levels) for column in columns]
        typical = np.exp(np.mean(np.log(np.maximum(levels, 2))))
        return self.bins != "auto" or bool(supported_bins(dataset, roles, order) >= typical)

    def check(self, measure: Measure) -> None:
        """Counts give every measure."""

    @property
    def refers_to_table(self) -> bool:
        """Whether the bins of a column depend on its place in the table, or on the other columns."""
        return self.shared_range or not isinstance(self.bins, int | str)

    @property
    def respects_signs(self) -> bool:
        return self.correction is None

    @property
    def needs_all_columns(self) -> bool:
        return self.escort is not None


def automatic_bins(dataset: Dataset, roles: Roles, order: int) -> list[int]:
    supported = min(max(2, int(supported_bins(dataset, roles, order))), MOST_DISCRETE_LEVELS)
    useful = min(supported, finest_bins(dataset))
    return [
        useful if column.kind == "continuous" else min(supported, max(useful, len(column.levels)))
        for column in dataset.columns
    ]


def finest_bins(dataset: Dataset) -> int:
    """Finer bins than this add more noise than resolution to a continuous column."""
    return min(max(2, round(math.cbrt(dataset.n_rows))), MOST_DISCRETE_LEVELS)


def supported_bins(dataset: Dataset, roles: Roles, order: int) -> float:
    """How many bins leave enough rows in a cell of `order` members, the target and the condition."""
    cells, free = mean_complete_rows(dataset, roles.members, order) / ROWS_PER_CELL, order
    fixed = sorted((dataset.columns[j] for j in roles.fixed), key=lambda c: (c.is_ordered, len(c.levels)))
    for index, column in enumerate(fixed):
        # Labels, and columns with fewer levels than their share, leave the rest to the others.
        if column.is_ordered and len(column.levels) > cells ** (1 / (order + len(fixed) - index)):
            free += 1
        else:
            cells /= max(1, len(column.levels))
    return float(cells ** (1 / free)) * (1 + 1e-12)
