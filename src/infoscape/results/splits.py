"""The result of splitting a total correlation."""

from dataclasses import dataclass

from infoscape.results.details import Details


@dataclass(frozen=True, repr=False, eq=False)
class DependenceSplit(Details):
    total: float
    second_order: float
    """The total correlation of a Gaussian with the same covariance."""

    @property
    def higher_order(self) -> float:
        """The rest. It is negative when the columns, one by one, are further from Gaussian than they are together."""
        return self.total - self.second_order

    def __repr__(self) -> str:
        parts = f"{self.second_order:.4g} second order + {self.higher_order:.4g} higher order"
        return f"total_correlation = {self.total:.4g} = {parts}\n{self._footer()}"
