"""The queries that the entropies of every subset up to an order can answer."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, comb, log2
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.engine.ranking import DIRECTIONS, rank_stage
from infoscape.engine.sweep import Sweep
from infoscape.engine.values import columns_of_block, estimate_all_members
from infoscape.errors import InfoscapeError, check_choice, listing, share, whole_number
from infoscape.estimators.base import MOST_ALONE
from infoscape.inference.bands import chance_bands
from infoscape.inference.chance import are_series, chance_levels
from infoscape.inference.families import Family, Tail
from infoscape.lattice.ranks import Block
from infoscape.results.entropies import Entropies, pieces
from infoscape.results.frames import stacked, subset_columns

if TYPE_CHECKING:
    import pandas as pd

# InfoTopo's rule: a subset is saturated within this share of the range of H below log N...
SATURATION_MARGIN = 1 / 200
# ...and an order is undersampled when more than this share of its subsets are.
MOST_SATURATED = 0.05
BAND_SECONDS = 10.0


@dataclass(frozen=True, repr=False, eq=False)
class Landscape(Entropies):
    """Every subset of a table's columns up to `max_order`.

    Queries take a measure by name. With `target` or `given`, subsets are drawn from the other columns, and the
    order, the target and the condition together must stay within `max_order`.

    Attributes
    ----------
    max_order
        The size of its largest subsets.
    estimator, base, rows, kinds, left_out, notes
        How it was obtained, as on every result.
    """

    def __repr__(self) -> str:
        return f"{self.title}\n{self._footer()}"

    @property
    def title(self) -> str:
        """One line that says what it holds."""
        return f"Landscape of {len(self._members):,} columns to order {self.max_order}: {self.n_subsets:,} subsets"

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The names of the columns in the landscape."""
        return self._dataset.names(self._members)

    @property
    def n_subsets(self) -> int:
        """How many subsets it holds, over all orders."""
        return sum(comb(len(self._members), order) for order in range(1, self.max_order + 1))

    @property
    def edges(self) -> dict[Hashable, Array]:
        """The boundaries of each binned column. `np.searchsorted(edges, values, "right")` bins new values."""
        return {column.name: column.edges for column in self._dataset.columns if column.edges is not None}

    def value(self, measure: str, columns: Any, *, target: Any = None, given: Any = None) -> float:
        """A measure on one subset."""
        members = tuple(sorted(self._positions(columns)))
        roles = self._roles(len(members), target, given)
        if repeated := set(members) & set(roles.fixed):
            raise InfoscapeError(f"{listing(self._dataset.names(repeated))} cannot be both measured and fixed.")
        definition, (model, stored) = self._measure(measure), self._model(roles._replace(members=members))
        with self._runner() as runner:
            bits = estimate_all_members(model, definition, runner, stored).values
        return float(self._in_units(definition, bits)[0])

    def subsets(self, order: int, *, target: Any = None, given: Any = None) -> Array:
        """The subsets of an order, one row each, as positions in the table."""
        members = np.array(self._roles(order, target, given).members)
        whole = Block.whole(len(members), order)
        self._require_memory((whole.size, order))
        subsets = np.empty((whole.size, order), np.int64)
        with self._runner() as runner:
            runner.run(lambda block: members.take(block.subsets(), out=subsets[block.span]), whole, 2e-8 * order, order)
        return subsets

    def values(self, measure: str, order: int, *, target: Any = None, given: Any = None) -> Array:
        """A measure on each row of `subsets(order)`."""
        size = comb(len(self._roles(order, target, given).members), order)
        return self._gathered(self._stream(measure, order, target, given), (size,))

    def conditional_values(self, order: int) -> Array:
        """The co-information of every subset of `order` columns given one more.

        Entry (i, j) is that of row i of `subsets(order + 1)` without its j-th member, given that member.
        """
        size = comb(len(self._members), whole_number("order", order) + 1)
        return self._gathered(self._conditional_stream(order), (size, order + 1))

    @property
    def null(self) -> str:
        """What the `chance` of `top` comes from, in words."""
        if self._dataset.is_summary:
            return "samples from independent normal columns"
        return "circular shifts, since the rows are autocorrelated" if self._are_series else "shuffles"

    @cached_property
    def _are_series(self) -> bool:
        return are_series(self._dataset, self._members)

    def top(
        self,
        measure: str,
        order: int,
        n: int = 10,
        direction: str = "highest",
        *,
        target: Any = None,
        given: Any = None,
    ) -> "pd.DataFrame":
        """The `n` subsets of an order with the "highest" or "lowest" values, or "both".

        `chance` is a subset's mean value once its columns are shuffled apart, or shifted if they are series.
        `undersampled` marks those with over a tenth of the rows alone in their cell.
        """
        check_choice("direction", direction, DIRECTIONS)
        roles, definition = self._roles(order, target, given), self._measure(measure)
        parts = []
        with self._runner() as runner:
            stage = self._stage(definition, roles, order, runner)
            for name, hits in rank_stage(stage, whole_number("n", n), direction, self.rows).hits.items():
                subsets = np.array(roles.members)[stage.whole.subsets(hits["index"])]
                chance = chance_levels(
                    self.estimator,
                    self._dataset,
                    roles,
                    definition,
                    subsets,
                    self._are_series,
                    self.random_state,
                    runner,
                )
                parts.append(
                    subset_columns(self._dataset, subsets)
                    | {"value": self._in_units(definition, hits["value"]), "chance": self._in_units(definition, chance)}
                    | {"undersampled": hits["undersampled"] | self._undersampled(roles, subsets)}
                    | ({"direction": np.full(len(hits), name)} if direction == "both" else {})
                )
        return stacked(parts)

    def matrix(self, measure: str = "mutual_information", *, target: Any = None, given: Any = None) -> "pd.DataFrame":
        """The measure on each pair of columns, and on each single column along the diagonal."""
        import pandas as pd

        names = pd.Index(self._dataset.names(self._roles(2, target, given).members), tupleize_cols=False)
        matrix = self._empty((len(names), len(names)))
        np.fill_diagonal(matrix, np.nan)
        for block, values in self._stream(measure, 2, target, given):
            low, high = block.subsets().T
            matrix[low, high] = matrix[high, low] = values
        if measure == "information_correlation" and target is None:
            np.fill_diagonal(matrix, 1)
        elif self._measure(measure).least_order == 1:
            np.fill_diagonal(matrix, self.values(measure, 1, target=target, given=given))
        return pd.DataFrame(matrix, names, names, copy=False)

    def mean_path(self, measure: str = "co_information", *, target: Any = None, given: Any = None) -> "pd.DataFrame":
        """The `mean` of a measure at each `order`, and its `rate`: the mean over the order."""
        definition, roles = self._measure(measure), self._roles(1, target, given)
        orders = np.array(self._orders(definition, roles))
        streams = (self._stream(measure, order, target, given) for order in orders.tolist())
        sums = [sum(float(values.sum()) for _, values in stream) for stream in streams]
        means = np.divide(sums, [float(comb(len(roles.members), order)) for order in orders.tolist()])
        return stacked([{"order": orders, "mean": means, "rate": means / orders}])

    def chance_band(
        self,
        measure: str = "co_information",
        permutations: int | None = None,
        level: float = 0.05,
        null: str = "auto",
        *,
        target: Any = None,
        given: Any = None,
    ) -> "pd.DataFrame":
        """For each `order`: the null's `mean`, and a `low` and `high` that some subset passes with chance `level`.

        By default it draws the fewest permutations that the level allows, up to 199 if they are quick, and stops
        at the order that keeps the work to some seconds.
        """
        definition, roles = self._measure(measure), self._roles(1, target, given)
        fewest = ceil(2 / share("level", level)) - 1
        count = whole_number("permutations", permutations or fewest, fewest)
        replicates = self._replicates(roles, null, count)
        wholes = [Block.whole(len(roles.members), order) for order in self._orders(definition, roles)]
        if permutations is None:
            while (
                seconds := Sweep(replicates.model, definition, wholes).demand().seconds
            ) * count > BAND_SECONDS and len(wholes) > 2:
                wholes.pop()
            replicates = replace(replicates, count=max(count, 199) if seconds * 199 < 1 else count)
        with self._runner() as runner:
            low, mean, high = (
                self._in_units(definition, bits) for bits in chance_bands(replicates, definition, wholes, level, runner)
            )
        band = stacked([{"order": [whole.order for whole in wholes], "low": low, "mean": mean, "high": high}])
        band.attrs["null"] = str(replicates.null)
        return band

    def network(
        self,
        measure: str = "mutual_information",
        level: float = 0.05,
        permutations: int = 199,
        null: str = "auto",
        *,
        target: Any = None,
        given: Any = None,
    ) -> "pd.DataFrame":
        """The pairs whose value is high beyond chance, at a family-wise `level`, strongest first."""
        definition, roles = self._measure(measure), self._roles(2, target, given)
        replicates = self._replicates(
            roles, null, whole_number("permutations", permutations, ceil(1 / share("level", level)) - 1)
        )
        whole, pairs = Block.whole(len(roles.members), 2), np.arange(comb(len(roles.members), 2))
        with self._runner() as runner:
            bits = Sweep(replicates.model, definition, [whole]).only_stage(runner).collect().values
            (tested,) = Family(replicates, definition, [Tail(whole, "highest", pairs)], False).p_values(runner)
        kept = np.argsort(-bits, kind="stable")
        kept = kept[tested["p_familywise"][kept] <= level]
        columns = {"value": self._in_units(definition, bits), **tested}
        subsets = subset_columns(self._dataset, columns_of_block(replicates.model, whole, kept))
        return stacked([subsets | {name: values[kept] for name, values in columns.items()}])

    def undersampling(self) -> "pd.DataFrame":
        """For each order: the mean share of rows `alone` in their cell, whether that makes it `undersampled`,
        and the share of subsets `saturated` at an entropy near log N.
        """
        if not self._source.counts_cells:
            raise InfoscapeError(f"Undersampling is about cells, and {self.estimator!r} has none. Use Binned.")
        spread = max(map(np.max, self._entropies)) - min(map(np.min, self._entropies))
        ceiling, alone = log2(self.rows) - SATURATION_MARGIN * spread, np.array(self._alone)
        saturated = [
            sum(np.count_nonzero(piece >= ceiling) for _, piece in pieces(entropies)) / len(entropies)
            for entropies in self._entropies
        ]
        orders = np.arange(1, self.max_order + 1)
        return stacked([{"order": orders, "alone": alone, "undersampled": alone > MOST_ALONE, "saturated": saturated}])

    @property
    def undersampling_dimension(self) -> int | None:
        """InfoTopo's k_u: the first order at which over 5% of subsets are saturated. It is optimistic."""
        saturated = self.undersampling()["saturated"].to_numpy() > MOST_SATURATED
        return int(saturated.argmax()) + 1 if saturated.any() else None
