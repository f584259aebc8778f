"""What the rows cannot settle about one quantity, as refusals and notices."""

import math
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, cast

import numpy as np

from infoscape.api.notes import exactly_dependent, too_few_rows
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.scores import tame_rows
from infoscape.data.serial import memory_spans
from infoscape.engine.runner import Runner
from infoscape.engine.values import estimate_all_members
from infoscape.errors import InfoscapeError, listing
from infoscape.estimators.base import MOST_ALONE, Estimator, Model
from infoscape.estimators.binned import Binned
from infoscape.estimators.choice import CORRECTION, TINY_ROWS
from infoscape.estimators.gaussian import Gaussian
from infoscape.estimators.knn import KNN
from infoscape.estimators.rbig import RBIG
from infoscape.lattice.measures import Measure

NOTABLE_SPAN = 3
STRONG_BITS = 1.0
NOTABLE_BIAS = 0.02
FIRST_LOOK_ROWS = 1000
"""An exact relation holds in any sample of the rows, so one this small clears most tables."""
UNRESOLVED_BITS = 0.42
"""Four times the neighbours lower an exact function of up to four columns by more than this."""


def refuse_identifiers(dataset: Dataset, roles: Roles) -> None:
    for column in (dataset.columns[j] for j in roles.columns):
        if column.kind == "identifier":
            raise InfoscapeError(
                f"Column {column.name!r} is an identifier: its classes are too small, since nearly every row has "
                "its own. Leave it out, or group its labels."
            )


def serial_notes(dataset: Dataset, roles: Roles) -> list[str]:
    continuous = tuple(j for j in roles.members + roles.target if dataset.columns[j].kind == "continuous")
    spans = memory_spans(dataset, continuous).tolist() if len(continuous) > 1 else []
    # It takes two long memories to fake a dependence. A sorted column is not listed, and counts as one.
    if min(sorted(span for span in spans if span > 1)[-2:], default=1) < NOTABLE_SPAN:
        return []
    names = listing(dataset.names(compress(continuous, (span > 1 for span in spans))))
    return [
        f"The values of {names} are autocorrelated, so the rows are fewer observations than they seem, and even "
        "independent series can show dependence. A test of significance allows for that."
    ]


class Checks(NamedTuple):
    """Second looks at an estimate."""

    estimator: Estimator
    model: Model
    measure: Measure
    runner: Runner
    is_automatic: bool

    def doubts(self, bits: float, is_undersampled: bool) -> list[str]:
        dataset, roles, estimator = self.model.dataset, self.model.roles, self.estimator
        names = dataset.names(roles.columns)
        if math.isnan(bits):
            raise InfoscapeError(too_few_rows(names))
        if math.isinf(bits):
            return [exactly_dependent(names)]
        if not isinstance(estimator, KNN | RBIG):
            return self._mostly_bias(bits) if self.is_automatic and isinstance(estimator, Binned) else []
        doubts = []
        if is_undersampled:
            labels = listing(column.name for column in dataset.select(roles.columns).columns if not column.is_ordered)
            doubts.append(
                f"The classes of {labels} are too small: over {MOST_ALONE:.0%} of the rows have no neighbour in "
                "theirs, and add nothing."
            )
        if not estimator.supports(dataset, roles, len(roles.members)):
            doubts.append(f"{dataset.n_rows} rows are too few for a reliable estimate on {listing(names)}.")
        elif isinstance(estimator, KNN) and self._grows_with_resolution(estimator.k, bits):
            doubts.append(
                f"The dependence among {listing(names)} is finer than {dataset.n_rows:,} rows resolve. The true "
                "value may lie further out, and is infinite if one column is an exact function of others."
            )
        return doubts

    def linear_infinity(self) -> float | None:
        """Neighbours cannot see that a column is exactly a sum of many others, but a covariance can."""
        dataset = self.model.dataset
        columns = [dataset.columns[j] for j in self.model.roles.columns]
        if not isinstance(self.estimator, KNN) or len(columns) < 3:
            return None
        if not all(column.kind == "continuous" and column.is_mostly_untied for column in columns):
            return None
        step = len(dataset) // (FIRST_LOOK_ROWS + 10 * len(columns))
        if step > 2 and math.isfinite(self._linear_bits(dataset.take(np.arange(0, len(dataset), step)))):
            return None
        return bits if math.isinf(bits := self._linear_bits(dataset)) else None

    def _linear_bits(self, dataset: Dataset) -> float:
        """The Gaussian estimate without wild rows, or NaN if too few are left."""
        columns = dataset.select(self.model.roles.columns).columns
        is_tame = tame_rows(np.array([column.levels.take(column.codes) for column in columns], float))
        if is_tame.sum() <= 2 * len(columns):
            return math.nan
        return self._bits(Gaussian(), dataset if is_tame.all() else dataset.take(is_tame))

    def _mostly_bias(self, bits: float) -> list[str]:
        """Plain counts are what other tools give, so they stand, with the corrected value beside them."""
        dataset, estimator = self.model.dataset, cast(Binned, self.estimator)
        cells = math.prod(len(dataset.columns[j].levels) for j in self.model.roles.columns)
        is_suspect = NOTABLE_BIAS < abs(bits) < 2 * min(cells, dataset.n_rows) / dataset.n_rows
        if estimator.correction or not (self.measure.is_dependence and is_suspect and dataset.n_rows > TINY_ROWS):
            return []
        corrected = replace(estimator, correction=CORRECTION)
        if abs(other := self._bits(corrected, dataset)) > abs(bits) / 2:
            return []
        return [
            f"Most of these {bits:.2g} bits are the bias of plain counts in thinly filled cells. With "
            f"estimator={corrected!r}, they are {other:.2g}."
        ]

    def _grows_with_resolution(self, k: int, bits: float) -> bool:
        """A resolved estimate barely moves with the number of neighbours; that of an exact function does."""
        dataset = self.model.dataset
        n_continuous = sum(dataset.columns[j].kind == "continuous" for j in self.model.roles.columns)
        is_weak = self.measure.is_dependence and abs(bits) < STRONG_BITS
        if n_continuous < 2 or dataset.n_rows <= 8 * k or is_weak:
            return False
        fine = self._bits(KNN(k), dataset) if self.model.remarks else bits
        return abs(self._bits(KNN(4 * k), dataset) - fine) > UNRESOLVED_BITS

    def _bits(self, estimator: Estimator, dataset: Dataset) -> float:
        model = estimator.model(dataset, self.model.roles)
        return float(estimate_all_members(model, self.measure, self.runner).values[0])
