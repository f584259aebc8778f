"""The results of the correlations that are read off fitted networks. They have no units."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Fitted:
    rows: int
    left_out: dict[Hashable, str]
    """The columns that were left out, and why."""
    notes: tuple[str, ...]

    def _described(self, *parts: str) -> str:
        return "\n".join([*parts, f"{self.rows:,} rows", *self.notes])


def _printed(matrix: "pd.DataFrame") -> str:
    return matrix.to_string(max_rows=30, max_cols=20, float_format="{:z.2f}".format)


@dataclass(frozen=True, repr=False, eq=False)
class AutoencoderCorrelation(Fitted):
    bottleneck: int
    """The width of the middle layer."""
    matrix: "pd.DataFrame"
    """Lambda: which columns share a place in the bottleneck. For an encoder, the slope of each output by each input."""
    pearson: "pd.DataFrame"
    errors: "pd.DataFrame"
    """For each width: the share of variance lost, as `error`, and on shuffled columns, as `shuffled`."""
    nonlinear: bool
    outputs: tuple[Hashable, ...]
    """The columns that an encoder predicts. An autoencoder has none."""

    @property
    def matrix_name(self) -> str:
        return "Slopes" if self.outputs else "Lambda"

    def __repr__(self) -> str:
        title = f"{'Nonlinear' if self.nonlinear else 'Linear'} bottleneck of width {self.bottleneck}"
        return self._described(title, self.matrix_name, _printed(self.matrix), "Pearson", _printed(self.pearson))


@dataclass(frozen=True, repr=False, eq=False)
class IntegratedCorrelation(Fitted):
    x: Hashable
    y: Hashable
    strength: float
    """From 0 to 1: the mean size of the local correlation over the range of x."""
    monotonicity: float
    """From -1 to 1: its mean sign."""
    pearson: float
    curve: "pd.DataFrame"
    """At evenly spaced `x`: the `fitted` y, and the local `correlation`."""

    def __repr__(self) -> str:
        figures = f"strength {self.strength:.3f}, monotonicity {self.monotonicity:.2f}, Pearson {self.pearson:.3f}"
        return self._described(f"{self.y} on {self.x}: {figures}")


@dataclass(frozen=True, repr=False, eq=False)
class IntegratedCorrelations(Fitted):
    """Each matrix has a row for each x, and a column for each y. Only Pearson's is symmetric."""

    strength: "pd.DataFrame"
    monotonicity: "pd.DataFrame"
    pearson: "pd.DataFrame"

    def __repr__(self) -> str:
        parts = ("Strength (of each column on each row)", _printed(self.strength))
        return self._described(*parts, "Monotonicity", _printed(self.monotonicity))
