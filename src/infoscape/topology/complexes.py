"""The complex that the descending paths of a landscape span."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import whole_number
from infoscape.lattice.ranks import Block, face_ranks, unrank
from infoscape.results.details import Details
from infoscape.topology.descent import Tier
from infoscape.topology.homology import betti_numbers

Subset = tuple[Hashable, ...]


@dataclass(frozen=True, repr=False, eq=False)
class InformationComplex(Details):
    """The sets that a path of falling co-information reaches, with their subsets. Lists put larger sets first."""

    columns: Subset
    target: Hashable | None
    """The column that every path starts from, if there is one."""
    threshold: float | None
    """What a step must drop by, or None if steps were tested at `level`."""
    level: float | None
    is_truncated: bool
    """Whether some paths end only because the landscape does."""
    _tiers: list[Tier]
    _is_face: list[Array]
    _facets: list[Array]

    def __repr__(self) -> str:
        return f"{self.title}\n{self._footer()}"

    @property
    def title(self) -> str:
        rule = f"level {self.level:g}" if self.threshold is None else f"threshold {self.threshold:g}"
        anchor = "" if self.target is None else f" from {self.target}"
        sizes = f"{sum(map(len, self._facets)):,} facets, {self.path_count:,} paths, dimension {self.dimension}"
        return f"Complex of {len(self.columns):,} columns{anchor} at {rule}: {sizes}"

    @cached_property
    def facets(self) -> list[Subset]:
        """The reachable sets that lie inside no other."""
        return self._named(self._subsets(self._facets))

    @cached_property
    def terminal_sets(self) -> list[Subset]:
        """The sets where paths end. The size of one is the critical dimension of its paths."""
        return self._named(self._subsets([tier.terminal for tier in self._tiers]))

    @cached_property
    def witness_paths(self) -> list[Subset]:
        """For each terminal set, its columns in the order of one path that reaches it."""
        return self._named(self._witnesses(tier.terminal, order) for order, tier in [*enumerate(self._tiers, 1)][::-1])

    @property
    def path_count(self) -> int:
        """How many maximal paths there are, exactly."""
        return sum(tier.path_count for tier in self._tiers)

    @property
    def path_counts(self) -> dict[int, int]:
        """How many maximal paths have each critical dimension."""
        return {order: tier.path_count for order, tier in enumerate(self._tiers, 1) if tier.path_count}

    @property
    def n_reachable(self) -> int:
        """How many sets some path reaches."""
        return sum(int(np.count_nonzero(tier.last >= 0)) for tier in self._tiers)

    @property
    def dimension(self) -> int:
        """One less than the size of the largest facet."""
        return len(self._tiers) - 1

    @property
    def face_counts(self) -> tuple[int, ...]:
        """How many vertices, edges, triangles and so on there are."""
        return tuple(int(np.count_nonzero(flags)) for flags in self._is_face)

    @property
    def euler_characteristic(self) -> int:
        """The vertices, less the edges, plus the triangles, and so on."""
        return sum(self.face_counts[::2]) - sum(self.face_counts[1::2])

    @cached_property
    def betti_numbers(self) -> tuple[int, ...]:
        """How many components, loops, cavities and so on there are, over the field of two elements."""
        return betti_numbers(len(self.columns), self._is_face)

    def faces(self, order: int) -> list[Subset]:
        """The faces with `order` columns: 1 for vertices, 2 for edges."""
        if whole_number("order", order) > len(self._is_face):
            return []
        return self._named([unrank(np.flatnonzero(self._is_face[order - 1]), len(self.columns), order)])

    def _subsets(self, ranks: list[Array]) -> list[Array]:
        return [unrank(own, len(self.columns), order) for order, own in enumerate(ranks, 1)][::-1]

    def _named(self, groups: Iterable[Array]) -> list[Subset]:
        names = np.fromiter(self.columns, object, len(self.columns))
        return [tuple(subset) for places in groups for subset in names[places].tolist()]

    def _witnesses(self, ranks: Array, order: int) -> Array:
        n, rows = len(self.columns), np.arange(len(ranks))
        paths = np.empty((len(ranks), order), np.int64)
        for size in range(order, 0, -1):
            subsets, slots = unrank(ranks, n, size), self._tiers[size - 1].last[ranks]
            paths[:, size - 1], ranks = subsets[rows, slots], face_ranks(Block.of(n, subsets))[rows, slots]
        return paths
