"""How a result was obtained."""

import html
import math
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from infoscape.data.columns import Array, Kind
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Estimator
from infoscape.lattice.measures import Measure

_UNITS = {2.0: "bits", math.e: "nats", 10.0: "hartleys"}


def checked_base(base: object) -> float:
    if not isinstance(base, Real) or not 1 < float(base) < math.inf:
        raise InfoscapeError(f"base must be a number above 1, such as 2 for bits or math.e for nats, not {base!r}.")
    return float(base)


@dataclass(frozen=True, repr=False, eq=False)
class Details:
    """What every result states about itself.

    Attributes
    ----------
    estimator
        The estimator used, with its automatic parameters settled.
    base
        The base of the logarithm.
    rows
        The rows used. With missing="available", a subset may use fewer.
    kinds
        The kind of each column, as decided from its values.
    left_out
        The columns that were left out, and why.
    notes
        The notices that the call gave.
    """

    estimator: Estimator
    base: float
    rows: int
    kinds: dict[Hashable, Kind]
    left_out: dict[Hashable, str]
    notes: tuple[str, ...]

    @property
    def units(self) -> str:
        """Such as "bits" or "nats"."""
        return _UNITS.get(self.base, f"base-{self.base:g} units")

    @property
    def method(self) -> str:
        """The rows, units and estimator, in one line."""
        return f"{self.rows:,} rows, in {self.units}, by {self.estimator!r}"

    def _in_units(self, measure: Measure, bits: Array) -> Array:
        if measure.non_negative and self.estimator.respects_signs:
            bits = np.maximum(bits, 0)
        return (measure.unitless or self._from_bits)(bits) + 0.0  # 0 mends -0

    def _from_bits(self, bits: Array) -> Array:
        return bits / math.log2(self.base)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    def _footer(self) -> str:
        return "\n".join([self.method, *self.notes])


def details_of(result: Details) -> dict[str, Any]:
    return {field: getattr(result, field) for field in Details.__dataclass_fields__}
