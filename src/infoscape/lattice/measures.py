"""Every measure, defined once. `H(t)` is the sum of the entropies of all subsets of t of the k columns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from infoscape.errors import InfoscapeError, check_choice
from infoscape.lattice.forms import Form, Formula, H, Maximum
from infoscape.lattice.ranks import Array

Definition = Callable[[int], Formula]


def _co_information(k: int) -> Form:
    return sum(((-1) ** (t + 1) * H(t) for t in range(1, k + 1)), Form())


def _total_correlation(k: int) -> Form:
    return H(1) - H(k)


def _dual_total_correlation(k: int) -> Form:
    return H(k - 1) - (k - 1) * H(k)


def _o_information(k: int) -> Form:
    return _total_correlation(k) - _dual_total_correlation(k)


def _about_target(k: int) -> Form:
    """I(S;Y) for a set S of k columns."""
    return H(k) + H(0, with_target=True) - H(k, with_target=True)


def _each_about_target(k: int) -> Form:
    """The sum of I(j;Y) over k columns."""
    return H(1) + k * H(0, with_target=True) - H(1, with_target=True)


@dataclass(frozen=True)
class Measure:
    name: str
    alone: Definition | None
    """The formula without a target, if there is one."""
    targeted: Definition
    least_order: int = 1
    pairwise: bool = False
    """Without a target, it compares two columns."""
    non_negative: bool = False
    needs_counts: bool = False
    """It has no meaning for differential entropies."""
    is_dependence: bool = True
    """It is 0 on independent columns."""
    unitless: Callable[[Array], Array] | None = None
    """For a measure with no units: an increasing map from its formula's values to its own."""

    @property
    def is_about_target(self) -> bool:
        """Whether a target is what the subset tells about, rather than one more column."""
        return self.alone is None or self.pairwise

    def formula(self, order: int, has_target: bool) -> Formula:
        if order < self.least_order:
            raise InfoscapeError(f"{self.name} needs at least {self.least_order} columns, not {order}.")
        if has_target:
            return _built(self.targeted, order)
        if self.alone is None:
            raise InfoscapeError(f"{self.name} is about a target. Name one with target=.")
        if self.pairwise and order > 2:
            raise InfoscapeError(
                f"Without a target, {self.name} compares two columns, not {order}. "
                "Name a target, or use co_information or total_correlation."
            )
        return _built(self.alone, order)


@lru_cache(maxsize=256)
def _built(definition: Definition, order: int) -> Formula:
    return definition(order)


def _symmetric(form: Callable[[int], Form]) -> tuple[Definition, Definition]:
    """A measure that treats all columns alike takes a target as one more column."""
    return lambda k: Formula(k, form(k)), lambda k: Formula(k, form(k + 1).with_target_as_member(k))


def _as_correlation(bits: Array) -> Array:
    """Linfoot's coefficient: the correlation of a normal pair that shares as much information."""
    return np.sqrt(-np.expm1(-np.log(4) * np.maximum(bits, 0)))


_MUTUAL: tuple[Definition, Definition] = (
    lambda k: Formula(k, _co_information(k)),
    lambda k: Formula(k, _about_target(k)),
)

MEASURES = {
    measure.name: measure
    for measure in (
        Measure("entropy", *_symmetric(H), non_negative=True, is_dependence=False),
        Measure("energy", *_symmetric(lambda k: H(1)), non_negative=True, is_dependence=False),
        Measure("co_information", *_symmetric(_co_information)),
        Measure("total_correlation", *_symmetric(_total_correlation), non_negative=True),
        Measure("dual_total_correlation", *_symmetric(_dual_total_correlation), non_negative=True),
        Measure("o_information", *_symmetric(_o_information)),
        Measure(
            "s_information",
            *_symmetric(lambda k: _total_correlation(k) + _dual_total_correlation(k)),
            non_negative=True,
        ),
        Measure(
            "information_volume",
            *_symmetric(lambda k: H(k) - _co_information(k)),
            needs_counts=True,
            is_dependence=False,
        ),
        Measure("mutual_information", *_MUTUAL, pairwise=True, non_negative=True),
        Measure("information_correlation", *_MUTUAL, pairwise=True, non_negative=True, unitless=_as_correlation),
        Measure(
            "information_quality_ratio",
            lambda k: Formula(k, _co_information(k), divisor=H(k)),
            lambda k: Formula(k, _about_target(k), divisor=H(k, with_target=True)),
            pairwise=True,
            non_negative=True,
            needs_counts=True,
            unitless=np.asarray,
        ),
        Measure(
            "synergy",
            None,
            lambda k: Formula(k, _about_target(k), Maximum(k - 1, _about_target(k - 1))),
            least_order=2,
            non_negative=True,
        ),
        # The least I(j;Y) is minus the largest -I(j;Y).
        Measure("redundancy", None, lambda k: Formula(k, Form(), Maximum(1, -1 * _about_target(1))), non_negative=True),
        Measure("redundancy_synergy_index", None, lambda k: Formula(k, _about_target(k) - _each_about_target(k))),
        Measure(
            "o_information_gradient",
            None,
            lambda k: Formula(k, _o_information(k + 1).with_target_as_member(k) - _o_information(k)),
        ),
    )
}


def measure_named(name: str) -> Measure:
    check_choice("measure", name, MEASURES)
    return MEASURES[name]
