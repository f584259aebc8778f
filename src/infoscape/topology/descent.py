"""Every descending path at once: whether a step descends depends on its set alone, not on the way there."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.engine.runner import Runner
from infoscape.kernels.descents import LIMB_BITS, carry_paths, subsets_and_faces
from infoscape.lattice.ranks import Block, binomials
from infoscape.topology.noise import SlopeTest
from infoscape.topology.steps import Steps

STEP_SECONDS = 3e-8


class Tier(NamedTuple):
    """The subsets of one order, by rank."""

    last: Array
    """The slot of the member that a witness path adds last, or -1 where no path arrives."""
    terminal: Array
    """The ranks of the sets where paths end."""
    path_count: int
    """How many paths end there."""


def listed(block: Block) -> tuple[Array, Array]:
    """A block's subsets, and the ranks of their faces."""
    return subsets_and_faces(binomials(block.n, block.order), block.first(), block.size)


@dataclass
class Descent:
    steps: Steps
    rule: float | SlopeTest
    """What a drop must exceed, or the test that a step must pass."""

    def tiers(self, starts: Array) -> Iterator[Tier]:
        """From single columns up to the highest order that a path reaches."""
        counts = np.zeros((self.steps.n, 2), np.int64)
        counts[starts, 0] = 1
        last = (counts[:, 0] - 1).astype(np.int8)
        values = self._orders()
        below = next(values)
        for order in range(2, self.steps.land.max_order + 1):
            above = next(values)
            next_counts, next_last, continues = self._climb(order, counts, last >= 0, below, above)
            if not continues.any():
                break
            yield _tier(counts, last, continues)
            counts, last, below = next_counts, next_last, above
        yield _tier(counts, last, np.zeros(len(last), bool))

    def _orders(self) -> Iterator[Array]:
        """The co-information of each order in turn, where drops are differences of it."""
        land = self.steps.land
        if not self.steps.has_chain_rule:
            yield from [np.empty(0)] * land.max_order
            return
        for order in range(1, land.max_order + 1):
            yield land.values("co_information", order)

    def _climb(
        self, order: int, counts: Array, is_reached: Array, below: Array, above: Array
    ) -> tuple[Array, Array, Array]:
        whole = Block.whole(self.steps.n, order)
        next_counts, last = np.empty((whole.size, 2), np.int64), np.empty(whole.size, np.int8)
        continues = np.zeros(len(counts), bool)

        def climb(block: Block) -> None:
            subsets, faces = listed(block)
            is_open = is_reached[faces]
            if self.steps.has_chain_rule:
                with np.errstate(invalid="ignore"):
                    drops = below[faces] - above[block.span, None]
            else:
                drops = np.zeros(faces.shape)
                drops[is_open] = self.steps.drops(*_split(subsets, is_open))
            descends = self._descends(block, subsets, faces, is_open, drops)
            next_counts[block.span], last[block.span] = carry_paths(faces, descends, drops, counts, continues)

        # Direct estimates and shuffles use the threads themselves.
        is_lookup = self.steps.has_chain_rule and not self.steps.land.estimator.needs_all_columns
        (self.steps.runner if is_lookup else Runner(1, progress=False)).run(climb, whole, STEP_SECONDS * order)
        return next_counts, last, continues

    def _descends(self, block: Block, subsets: Array, faces: Array, is_open: Array, drops: Array) -> Array:
        if not isinstance(self.rule, SlopeTest):
            # The first drop of a differential entropy depends on the units, so it cannot be held to a threshold.
            return is_open if block.order == 2 and not self.steps.counts_cells else drops > self.rule
        is_tested = is_open if block.order == 2 else is_open & (drops > 0)
        sets, added = _split(subsets, is_tested)
        if self.steps.has_chain_rule:
            land = self.steps.land
            own, of_faces, joint = (land._entropies[order - 1] for order in (1, block.order - 1, block.order))
            bits = own[added] + of_faces[faces[is_tested]] - joint[block.start + np.nonzero(is_tested)[0]]
            links = land._from_bits(bits)
        else:
            links = self.steps.links(sets, added)
        descends = np.zeros(faces.shape, bool)
        descends[is_tested] = self.rule.passes(sets, added, drops[is_tested], links)
        return descends


def _split(subsets: Array, is_chosen: Array) -> tuple[Array, Array]:
    """For each chosen member: the rest of its subset, and the member."""
    rows, slots = np.nonzero(is_chosen)
    others = np.arange(subsets.shape[1] - 1)
    return subsets[rows[:, None], others + (others >= slots[:, None])], subsets[rows, slots]


def _tier(counts: Array, last: Array, continues: Array) -> Tier:
    terminal = np.flatnonzero((last >= 0) & ~continues)
    low, high = (sum(limb.tolist()) for limb in counts[terminal].T)
    return Tier(last, terminal, low + (high << LIMB_BITS))


def closure(n: int, tiers: list[Tier], runner: Runner) -> tuple[list[Array], list[Array]]:
    """For each order: which subsets lie inside a reachable set, and the ranks of those inside no other."""
    is_face, facets = [], []
    is_covered = np.zeros(len(tiers[-1].last), bool)
    for order in range(len(tiers), 0, -1):
        is_reached = tiers[order - 1].last >= 0
        facets.append(np.flatnonzero(is_reached & ~is_covered))
        is_face.append(is_reached | is_covered)
        is_covered = _faces_of(n, order, is_face[-1], runner)
    return is_face[::-1], facets[::-1]


def _faces_of(n: int, order: int, is_chosen: Array, runner: Runner) -> Array:
    """Which subsets of one order lower are a face of a chosen subset."""
    is_face = np.zeros(comb(n, order - 1), bool)

    def mark(block: Block) -> None:
        if is_chosen[block.span].any():
            is_face[listed(block)[1][is_chosen[block.span]]] = True

    runner.run(mark, Block.whole(n, order), STEP_SECONDS * order)
    return is_face
