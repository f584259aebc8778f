"""Transfer entropy between every two series."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from infoscape.results.details import Details

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Transfers(Details):
    table: "pd.DataFrame"
    """One row for each ordered pair, highest first: source, target and value, then any p-values."""
    matrix: "pd.DataFrame"
    """The values, from each row's series to each column's. The diagonal is NaN."""
    permutations: int

    @property
    def method(self) -> str:
        tested = f"; {self.permutations:,} circular shifts of the sources" if self.permutations else ""
        return super().method + tested

    def __repr__(self) -> str:
        table = self.table.head(10).to_string(index=False)
        return f"Highest transfer entropy, of {len(self.table):,} ordered pairs\n{table}\n{self._footer()}"
