"""The result of one measure on one set of columns."""

from dataclasses import dataclass

from infoscape.data.columns import Array
from infoscape.results.details import Details


@dataclass(frozen=True, repr=False, eq=False)
class Quantity(Details):
    measure: str
    value: float

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"{self.measure} = {self.value:.6g}\n{self._footer()}"


@dataclass(frozen=True, repr=False, eq=False)
class Significance(Quantity):
    p_value: float
    null: str
    """The null that was used, in words."""
    null_values: Array
    interval: tuple[float, float]
    confidence: float | None
    irreducible: float | None
    """For three or more variables: what they show beyond their own subsets and main effects."""
    p_irreducible: float | None

    @property
    def permutations(self) -> int:
        """How many null copies were drawn."""
        return len(self.null_values)

    @property
    def null_level(self) -> float:
        """The mean value under the null."""
        return float(self.null_values.mean())

    @property
    def effect(self) -> float:
        """The value less its null level."""
        return self.value - self.null_level

    def __repr__(self) -> str:
        low, high = self.interval
        interval = f", {self.confidence:.0%} interval {low:.4g} to {high:.4g}" if self.confidence else ""
        lines = [
            f"{self.measure} = {self.value:.4g}{interval}",
            f"p = {self.p_value:.3g} from {self.permutations:,} {self.null}, whose mean is {self.null_level:.2g}",
        ]
        if self.p_irreducible is not None:
            lines.append(f"Beyond its own subsets: {self.irreducible:.2g}, p = {self.p_irreducible:.2g}")
        return "\n".join([*lines, self._footer()])
