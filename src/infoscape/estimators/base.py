"""What the engine asks of an estimator."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.errors import InfoscapeError
from infoscape.lattice.arrays import on_host
from infoscape.lattice.forms import Terms
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Block

MOST_ALONE = 0.1
"""A subset is undersampled when more than this share of its rows are alone in their cell."""


class Estimates(NamedTuple):
    """Results for a block. The last axis of each array runs over its subsets."""

    values: Array
    """In bits. NaN where a subset has too few rows for any estimate."""
    rows: Array | None = None
    """The rows that each subset used, if they differ."""
    alone: Array | None = None
    """The share of rows alone in their cell, or for nearest neighbours in their class."""

    def part(self, span: slice | Array) -> "Estimates":
        return Estimates(self.values[..., span], *(None if array is None else array[span] for array in self[1:]))

    def on_host(self) -> "Estimates":
        return Estimates(on_host(self.values), *(None if array is None else on_host(array) for array in self[1:]))

    def undersampled(self) -> Array:
        return np.zeros(self.values.shape[-1], bool) if self.alone is None else self.alone > MOST_ALONE


Share = Callable[[Callable[[slice], None], int, float], None]
"""Calls an action on slices that cover a number of items, given the seconds that one item takes."""


def all_at_once(action: Callable[[slice], None], count: int, seconds: float) -> None:
    action(slice(0, count))


class Model(ABC):
    """An estimator bound to a dataset. Every entropy that it gives is conditional on `roles.given`."""

    shares_entropies = False
    """Whether a subset's entropy serves all of its supersets."""
    counts_cells = False
    """Whether its estimates tell how many rows are alone in their cell."""
    needs_offsets = True
    """Unset before any estimate, it spares the columns' own entropies, which cancel in a measure of dependence."""
    remarks: tuple[str, ...] = ()
    """What the user may want to know about how the last estimate was reached."""

    def __init__(self, dataset: Dataset, roles: Roles) -> None:
        self.dataset = dataset
        self.roles = roles
        """Blocks index `roles.members`, which a model may put in the order that suits it."""
        self.share: Share = all_at_once
        """How to run the parts of one long estimate. The engine puts its threads here."""

    def entropies(self, block: Block) -> Estimates:
        """The entropy of each subset and, in a second row if there is a target, of each subset with it."""
        masks = np.ones((1 + bool(self.roles.target), block.order + 1), bool)
        masks[0, -1] = False
        return self.forms(block, Terms(masks, np.eye(len(masks))))

    def in_column_order(self) -> "Model":
        """The same entropies with the members in the dataset's order, if the model can give that. It may be slower."""
        return self

    def settle(self, values: Array) -> Array:
        """Finish a measure's values once its entropies are summed."""
        return values

    @abstractmethod
    def forms(self, block: Block, terms: Terms) -> Estimates:
        """Each form, on each subset's complete rows."""

    def local(self, terms: Terms) -> Array:
        """Each form on all members, for each stored row. The mean over observations is the form's value."""
        raise NotImplementedError

    @abstractmethod
    def seconds(self, block: Block, n_terms: int | None) -> float:
        """Roughly how long one subset takes in `forms`, or in `entropies` if `n_terms` is None."""


@dataclass(frozen=True)
class Estimator(ABC):
    def prepare(self, dataset: Dataset, roles: Roles, order: int) -> tuple["Estimator", Dataset]:
        """Settle any automatic parameter for subsets of this order, and transform the data."""
        return self, dataset

    @abstractmethod
    def model(self, dataset: Dataset, roles: Roles) -> Model:
        """Bind to a dataset that `prepare` returned."""

    def remodel(self, model: Model, shuffled: Dataset) -> Model:
        """The model of a copy whose rows were moved within columns. Its members keep their order."""
        return self.model(shuffled, model.roles)

    @abstractmethod
    def supports(self, dataset: Dataset, roles: Roles, order: int) -> bool:
        """Whether the rows are enough to reach this order when the user names none."""

    def check(self, measure: Measure) -> None:
        """Refuse a measure that this estimator cannot give."""
        if measure.needs_counts:
            raise InfoscapeError(f"{measure.name} has no meaning for the entropies of {self!r}. Use Binned.")

    @property
    def respects_signs(self) -> bool:
        """Whether only round-off can make a non-negative measure negative."""
        return False

    @property
    def needs_all_columns(self) -> bool:
        """Whether a subset's estimate depends on columns outside it."""
        return False
