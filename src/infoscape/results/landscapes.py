"""The stored entropies of every subset up to an order, and all that follows from them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, comb, log2
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.shuffling import expanded_for_shuffling
from infoscape.engine.ranking import DIRECTIONS, rank_stage
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Stage, Sweep
from infoscape.engine.values import block_of_columns, columns_of_block, estimate_all_members
from infoscape.errors import InfoscapeError, check_choice, listing, share, whole_number
from infoscape.estimators.base import MOST_ALONE, Estimates, Model
from infoscape.estimators.stored import StoredModel
from infoscape.files.folders import PathLike, write_folder
from infoscape.inference.bands import chance_bands
from infoscape.inference.chance import chance_levels
from infoscape.inference.families import Family, Tail
from infoscape.inference.nulls import Null
from infoscape.inference.replicates import Replicates
from infoscape.lattice.measures import Measure, measure_named
from infoscape.lattice.ranks import Block, face_ranks
from infoscape.results.details import Details
from infoscape.results.encoding import decode_dataset, decode_details, encode_dataset, encode_details
from infoscape.results.frames import stacked, subset_columns

if TYPE_CHECKING:
    import pandas as pd

# InfoTopo's rule: a subset is saturated within this share of the range of H below log N...
SATURATION_MARGIN = 1 / 200
# ...and an order is undersampled when more than this share of its subsets are.
MOST_SATURATED = 0.05
BAND_SECONDS = 10.0


@dataclass(frozen=True, repr=False, eq=False)
class Landscape(Details):
    """Every subset of a table's columns up to `max_order`.

    Queries take a measure by name. With `target` or `given`, subsets are drawn from the other columns, and the
    order, the target and the condition together must stay within `max_order`.
    """

    max_order: int
    random_state: int
    _dataset: Dataset
    _members: tuple[int, ...]
    _entropies: Sequence[Array]
    _alone: Sequence[float]
    _n_jobs: int | None = None

    def __repr__(self) -> str:
        return f"{self.title}\n{self._footer()}"

    @property
    def title(self) -> str:
        return f"Landscape of {len(self._members):,} columns to order {self.max_order}: {self.n_subsets:,} subsets"

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The names of the columns in the landscape."""
        return self._dataset.names(self._members)

    @property
    def n_subsets(self) -> int:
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
        subsets: Array = members[Block.whole(len(members), order).subsets()]
        return subsets

    def values(self, measure: str, order: int, *, target: Any = None, given: Any = None) -> Array:
        """A measure on each row of `subsets(order)`."""
        roles, definition = self._roles(order, target, given), self._measure(measure)
        with self._runner() as runner:
            return self._in_units(definition, self._stage(definition, roles, order, runner).collect().values)

    def conditional_values(self, order: int) -> Array:
        """The co-information of every subset of `order` columns given one more.

        Entry (i, j) is that of row i of `subsets(order + 1)` without its j-th member, given that member.
        """
        if not self._entropies:
            raise InfoscapeError("This landscape holds no entropies to take slopes of. Use values(..., given=column).")
        joined = self.values("co_information", whole_number("order", order) + 1)
        faces = face_ranks(Block.whole(len(self._members), order + 1))
        with np.errstate(invalid="ignore"):
            return self.values("co_information", order)[faces] - joined[:, None]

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

        `chance` is a subset's mean value once its columns are shuffled apart. `undersampled` marks those with
        over a tenth of the rows alone in their cell.
        """
        check_choice("direction", direction, DIRECTIONS)
        roles, definition = self._roles(order, target, given), self._measure(measure)
        parts = []
        with self._runner() as runner:
            stage = self._stage(definition, roles, order, runner)
            for name, hits in rank_stage(stage, whole_number("n", n), direction, self.rows).hits.items():
                subsets = np.array(roles.members)[stage.whole.subsets(hits["index"])]
                chance = chance_levels(
                    self.estimator, self._dataset, roles, definition, subsets, self.random_state, runner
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
        matrix = np.full((len(names), len(names)), np.nan)
        below = np.tril_indices(len(names), -1)
        matrix[below] = matrix.T[below] = self.values(measure, 2, target=target, given=given)
        if measure == "information_correlation" and target is None:
            np.fill_diagonal(matrix, 1)
        elif self._measure(measure).least_order == 1:
            np.fill_diagonal(matrix, self.values(measure, 1, target=target, given=given))
        return pd.DataFrame(matrix, names, names)

    def mean_path(self, measure: str = "co_information", *, target: Any = None, given: Any = None) -> "pd.DataFrame":
        """The `mean` of a measure at each `order`, and its `rate`: the mean over the order."""
        definition, roles = self._measure(measure), self._roles(1, target, given)
        orders = np.array(self._orders(definition, roles))
        means = np.array([self.values(measure, order, target=target, given=given).mean() for order in orders.tolist()])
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
        return stacked([{"order": [whole.order for whole in wholes], "low": low, "mean": mean, "high": high}])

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
        saturated = [np.mean(entropies >= ceiling) for entropies in self._entropies]
        orders = np.arange(1, self.max_order + 1)
        return stacked([{"order": orders, "alone": alone, "undersampled": alone > MOST_ALONE, "saturated": saturated}])

    @property
    def undersampling_dimension(self) -> int | None:
        """InfoTopo's k_u: the first order at which over 5% of subsets are saturated. It is optimistic."""
        saturated = self.undersampling()["saturated"].to_numpy() > MOST_SATURATED
        return int(saturated.argmax()) + 1 if saturated.any() else None

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the landscape to a folder that `load` opens. It holds the table's rows, binned if they were."""
        table, arrays = encode_dataset(self._dataset)
        arrays |= {f"entropy-{order}": entropies for order, entropies in enumerate(self._entropies, 1)}
        content = {
            "type": "landscape",
            "details": encode_details(self),
            "max_order": self.max_order,
            "random_state": self.random_state,
            "table": table,
            "members": list(self._members),
            "alone": list(self._alone),
        }
        write_folder(path, content, arrays, overwrite)

    @classmethod
    def _restore(cls, content: dict[str, Any], arrays: dict[str, Array]) -> Self:
        names = (f"entropy-{order}" for order in range(1, content["max_order"] + 1))
        return cls(
            **decode_details(content["details"]),
            max_order=content["max_order"],
            random_state=content["random_state"],
            _dataset=decode_dataset(content["table"], arrays),
            _members=tuple(content["members"]),
            _entropies=[arrays[name] for name in names if name in arrays],
            _alone=content["alone"],
        )

    @cached_property
    def _source(self) -> Model:
        return self.estimator.model(self._dataset, Roles(self._members))

    def _model(self, roles: Roles) -> tuple[Model, dict[int, Estimates]]:
        if not self._entropies:
            return self.estimator.model(self._dataset, roles), {}
        model = StoredModel(self._source, self._entropies, roles)
        return model, model.tables()

    def _stage(self, measure: Measure, roles: Roles, order: int, runner: Runner) -> Stage:
        (model, stored), whole = self._model(roles), Block.whole(len(roles.members), order)
        if self._entropies:
            return Sweep(model, measure, [whole], stored).only_stage(runner)
        key = (measure.name, roles, order)
        if key not in self._remembered:
            listed = block_of_columns(model, np.array(roles.members)[whole.subsets()])
            self._remembered[key] = Sweep(model, measure, [listed]).only_stage(runner).collect()
        return Stage(whole, lambda block: self._remembered[key].part(block.span), 1e-8, 1, runner)

    @cached_property
    def _remembered(self) -> dict[Hashable, Estimates]:
        """Where there are no entropies to share, each measure is estimated when first asked for."""
        return {}

    def _orders(self, measure: Measure, roles: Roles) -> range:
        highest = self.max_order - len(roles.fixed)
        return range(measure.least_order, (min(highest, 2) if measure.pairwise and not roles.target else highest) + 1)

    def _replicates(self, roles: Roles, null: str, count: int) -> Replicates:
        dataset = self._dataset if self._dataset.is_summary else expanded_for_shuffling(self._dataset)
        model = self.estimator.model(dataset, roles)
        return Replicates(self.estimator, model, Null(dataset, model.roles, null), count, self.random_state)

    def _runner(self) -> Runner:
        return Runner(self._n_jobs)

    def _measure(self, name: str) -> Measure:
        measure = measure_named(name)
        self.estimator.check(measure)
        return measure

    def _positions(self, columns: Any) -> tuple[int, ...]:
        positions = self._dataset.lookup.positions(columns)
        for name in self._dataset.names(positions):
            if name in self.left_out:
                raise InfoscapeError(f"Column {name!r} is not in the landscape: it is {self.left_out[name]}.")
        return positions

    def _roles(self, order: int, target: Any, given: Any) -> Roles:
        roles = Roles.among(self._dataset, self._members, self._positions(target), self._positions(given))
        needed = whole_number("order", order) + len(roles.fixed)
        if needed > self.max_order:
            fix = f"Compute it with max_order={needed}." if needed <= len(self._members) else "It has too few columns."
            raise InfoscapeError(f"This needs order {needed}, but the landscape stops at {self.max_order}. {fix}")
        return roles

    def _undersampled(self, roles: Roles, subsets: Array) -> Array:
        if not self._source.counts_cells:
            return np.zeros(len(subsets), bool)
        joined = np.column_stack([subsets, np.tile(np.array(roles.fixed, np.int64), (len(subsets), 1))])
        return self._source.entropies(block_of_columns(self._source, joined)).undersampled()
