"""The result of one measure on one set of columns."""

from dataclasses import dataclass

from infoscape.results.details import Details


@dataclass(frozen=True, repr=False, eq=False)
class Quantity(Details):
    measure: str
    value: float

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"{self.measure} = {self.value:.6g}\n{self._footer()}"
