"""What a landscape holds, how it is saved, and how the engine reads it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb, prod
from pathlib import Path
from typing import Any, Self

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.shuffling import expanded_for_shuffling
from infoscape.engine.budget import Demand, require_fit
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Stage, Sweep
from infoscape.engine.values import block_of_columns
from infoscape.errors import InfoscapeError, whole_number
from infoscape.estimators.base import Estimates, Model
from infoscape.estimators.stored import StoredModel
from infoscape.files.folders import PathLike, write_folder
from infoscape.inference.nulls import Null
from infoscape.inference.replicates import Replicates
from infoscape.lattice.measures import Measure, measure_named
from infoscape.lattice.ranks import Block, face_ranks
from infoscape.results.details import Details
from infoscape.results.encoding import decode_dataset, decode_details, encode_dataset, encode_details

PIECE = 2**20


def pieces(entropies: Array) -> Iterator[tuple[int, Array]]:
    """Views of an array that may outgrow memory, each with its start."""
    return ((start, entropies[start : start + PIECE]) for start in range(0, len(entropies), PIECE))


@dataclass(frozen=True, repr=False, eq=False)
class Entropies(Details):
    max_order: int
    random_state: int
    _dataset: Dataset
    _members: tuple[int, ...]
    _entropies: Sequence[Array]
    _alone: Sequence[float]
    _n_jobs: int | None = None
    _folder: Path | None = None
    """Where the entropies are mapped from. They may outgrow memory, so queries map their large tables there too."""

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the landscape to a folder that `load` opens. It holds the table's rows, binned if they were."""
        write_folder(path, *self._encoded(), overwrite)

    def _encoded(self) -> tuple[dict[str, Any], dict[str, Array]]:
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
        return content, arrays

    @classmethod
    def _restore(cls, content: dict[str, Any], arrays: dict[str, Array], path: PathLike) -> Self:
        names = (f"entropy-{order}" for order in range(1, content["max_order"] + 1))
        return cls(
            **decode_details(content["details"]),
            max_order=content["max_order"],
            random_state=content["random_state"],
            _dataset=decode_dataset(content["table"], arrays),
            _members=tuple(content["members"]),
            _entropies=[arrays[name] for name in names if name in arrays],
            _alone=content["alone"],
            _folder=Path(path).absolute(),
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
            sweep = Sweep(model, measure, [whole], stored)
            if self._folder is None:
                advice = "Save the landscape and load it, so that its queries keep their tables on disk."
                require_fit(lambda _: sweep.demand(), 1, runner.threads, advice)
            return sweep.only_stage(runner)
        key = (measure.name, roles, order)
        if key not in self._remembered:
            listed = block_of_columns(model, np.array(roles.members)[whole.subsets()])
            self._remembered[key] = Sweep(model, measure, [listed]).only_stage(runner).collect()
        return Stage(whole, lambda block: self._remembered[key].part(block.span), 1e-8, 1, runner)

    def _stream(self, measure: str, order: int, target: Any = None, given: Any = None) -> Iterator[tuple[Block, Array]]:
        """A measure on the subsets of an order, in its units, a block at a time."""
        roles, definition = self._roles(order, target, given), self._measure(measure)
        with self._runner() as runner:
            stage = self._stage(definition, roles, order, runner)
            yield from stage.map(lambda block, estimates: (block, self._in_units(definition, estimates.values)))

    def _streams(self, measures: Sequence[str], order: int, **roles: Any) -> Iterator[tuple[Block, Array]]:
        """The same with a row for each of several measures, whose blocks are all cut alike."""
        for parts in zip(*(self._stream(name, order, **roles) for name in measures), strict=True):
            yield parts[0][0], np.array([values for _, values in parts])

    def _conditional_stream(self, order: int) -> Iterator[tuple[Block, Array]]:
        """Rows of `conditional_values`, a block at a time."""
        if not self._entropies:
            raise InfoscapeError("This landscape holds no entropies to take slopes of. Use values(..., given=column).")
        self._roles(whole_number("order", order) + 1, None, None)
        lower = self._gathered(self._stream("co_information", order), (comb(len(self._members), order),))
        for block, joined in self._stream("co_information", order + 1):
            with np.errstate(invalid="ignore"):
                slopes = lower[face_ranks(block)] - joined[:, None]
            yield block, slopes

    def _gathered(self, stream: Iterator[tuple[Block, Array]], shape: tuple[int, ...]) -> Array:
        values = self._empty(shape)
        for block, part in stream:
            values[block.span] = part
        return values

    def _empty(self, shape: tuple[int, ...]) -> Array:
        """It is mapped if it is large and the landscape is."""
        if self._folder is None:
            self._require_memory(shape)
        return self._runner().scratch(shape)

    @staticmethod
    def _require_memory(shape: tuple[int, ...]) -> None:
        advice = "Use top, mean_path or the export command, which stream."
        require_fit(lambda _: Demand(shape[0], 8 * prod(shape), 0), 1, 1, advice)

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
        return Runner(self._n_jobs, scratch_folder=self._folder)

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
