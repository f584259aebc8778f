"""The parts of what two sources tell about a target."""

from dataclasses import dataclass

from infoscape.results.details import Details


@dataclass(frozen=True, repr=False, eq=False)
class Decomposition(Details):
    redundancy: float
    """What either source tells."""
    unique: tuple[float, float]
    """What only the first tells, and only the second."""
    synergy: float
    """What only both together tell."""
    definition: str
    """Of redundancy, which settles the other parts."""

    @property
    def total(self) -> float:
        """The mutual information that the four parts sum to."""
        return self.redundancy + sum(self.unique) + self.synergy

    def __repr__(self) -> str:
        first, second = self.unique
        parts = f"redundancy {self.redundancy:.4g}, unique {first:.4g} and {second:.4g}, synergy {self.synergy:.4g}"
        return f"{parts} ({self.definition})\n{self._footer()}"
