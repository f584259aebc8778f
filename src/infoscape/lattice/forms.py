"""Linear forms in joint entropies, and the formulas built from them.

Conditioning needs no form of its own: estimators give every entropy conditional on `given`.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from infoscape.errors import InfoscapeError
from infoscape.lattice.ranks import Array

MOST_TERM_CELLS = 2**25


class Layer(NamedTuple):
    """The summed entropies of all subsets with `size` members, each joined by the target or not."""

    size: int
    with_target: bool = False


class Form(dict[Layer, float]):
    """A coefficient for each layer."""

    def __add__(self, other: "Form") -> "Form":
        total = {layer: self.get(layer, 0) + other.get(layer, 0) for layer in (*self, *other)}
        return Form({layer: weight for layer, weight in total.items() if weight})

    def __rmul__(self, factor: float) -> "Form":
        return Form({layer: factor * weight for layer, weight in self.items() if factor})

    def __sub__(self, other: "Form") -> "Form":
        return self + -1 * other

    def with_target_as_member(self, order: int) -> "Form":
        """Rewrite a form on `order + 1` members as one on `order` members and the target."""
        rewritten = Form()
        for (size, _), weight in self.items():
            rewritten += weight * (H(size - 1, with_target=True) + (H(size) if size <= order else Form()))
        return rewritten


def H(size: int, with_target: bool = False) -> Form:  # noqa: N802 (the field's symbol)
    return Form({Layer(size, with_target): 1.0} if size or with_target else {})


class Maximum(NamedTuple):
    """The largest value of `form` over the subsets with `size` members: single columns, or faces."""

    size: int
    form: Form


class Terms(NamedTuple):
    """Forms spelled out for one subset: form f is the sum over t of `weights[f, t]` times H(`masks[t]`).

    A mask has a flag for each member and a last one for the target.
    """

    masks: Array
    weights: Array

    @property
    def is_balanced(self) -> bool:
        """Whether each variable's own entropy cancels, as it does in a measure of dependence."""
        return not (self.weights @ self.masks).any()

    def sum(self, joint: Array) -> Array:
        """The forms, from a row of entropies for each term and a last one for the condition alone."""
        # Not a matrix product: BLAS would set its own threads spinning against ours.
        return np.einsum("ft,tm->fm", self.weights, joint[:-1] - joint[-1])


@dataclass(frozen=True, eq=False)
class Formula:
    """A measure at one order: (linear - maximum) / divisor."""

    order: int
    linear: Form
    maximum: Maximum | None = None
    divisor: Form | None = None

    def combine(self, linear: Array, maximum: Array | None, divisor: Array | None) -> Array:
        values = linear if maximum is None else linear - maximum
        if divisor is None:
            return values
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(divisor > 0, values / divisor, 0.0)

    def from_terms(self, forms: Array) -> Array:
        """The formula's values from those of the forms in `terms`."""
        faces = forms[1 + bool(self.divisor) :]
        return self.combine(forms[0], faces.max(axis=0) if self.maximum else None, forms[1] if self.divisor else None)

    @cached_property
    def n_terms(self) -> int:
        """At most this many entropies make up one value."""
        count = sum(comb(self.order, size) for size, _ in {*self.linear, *(self.divisor or ())})
        return count + (self.order * len(self.maximum.form) if self.maximum else 0)

    @cached_property
    def terms(self) -> Terms:
        if self.n_terms * self.order > MOST_TERM_CELLS:
            raise InfoscapeError(
                f"One value on {self.order} columns needs more entropies than can be listed. "
                "Use fewer columns, or a measure with fewer terms such as total_correlation."
            )
        members = tuple(range(self.order))
        forms = [(self.linear, members), *([(self.divisor, members)] if self.divisor else [])]
        if self.maximum:
            forms += [(self.maximum.form, part) for part in combinations(members, self.maximum.size)]
        index: dict[tuple[int, ...], int] = {}
        entries = [
            (row, index.setdefault(slots + (self.order,) * with_target, len(index)), weight)
            for row, (form, part) in enumerate(forms)
            for (size, with_target), weight in form.items()
            for slots in combinations(part, size)
        ]
        terms = Terms(np.zeros((len(index), self.order + 1), bool), np.zeros((len(forms), len(index))))
        for term, slots in enumerate(index):
            terms.masks[term, slots] = True
        for row, term, weight in entries:
            terms.weights[row, term] = weight
        return terms
