"""Betti numbers over the field of two elements."""

from collections.abc import Sequence

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError
from infoscape.lattice.ranks import Block, face_ranks, unrank

MOST_FACES = 1_000_000
MOST_OPERATIONS = 200_000_000


def betti_numbers(n: int, is_face: Sequence[Array]) -> tuple[int, ...]:
    """`is_face[k - 1]` flags, by rank, the faces with k of the n vertices."""
    cells = _outside_star(n, is_face)
    if (size := sum(map(len, cells))) > MOST_FACES:
        raise _too_large(f"{size:,} faces remain to be reduced, and the limit is {MOST_FACES:,}")
    ranks, cleared = [0] * (len(cells) + 1), set[int]()
    for order in range(len(cells), 1, -1):
        # A cell that a higher boundary ends on would reduce to nothing.
        kept = cells[order - 1][~np.isin(cells[order - 1], list(cleared))]
        faces = face_ranks(Block.of(n, unrank(kept, n, order)))
        cleared = _pivots(np.where(np.isin(faces, cells[order - 2]), faces, -1))
        ranks[order - 1] = len(cleared)
    return tuple(len(own) - ranks[d] - ranks[d + 1] + (d == 0) for d, own in enumerate(cells))


def _outside_star(n: int, is_face: Sequence[Array]) -> list[Array]:
    """The ranks of the faces outside the star of the busiest vertex. A star is a cone, so it holds no hole."""
    ranks = [np.flatnonzero(flags) for flags in is_face]
    uses = sum(np.bincount(unrank(own, n, order).ravel(), minlength=n) for order, own in enumerate(ranks, 1))
    apex, cells, in_link = np.argmax(uses), [], np.empty(0, np.int64)
    for order in range(len(ranks), 0, -1):
        subsets = unrank(ranks[order - 1], n, order)
        has_apex = (subsets == apex).any(axis=1)
        cells.append(np.setdiff1d(ranks[order - 1][~has_apex], in_link, assume_unique=True))
        in_link = face_ranks(Block.of(n, subsets[has_apex]))[subsets[has_apex] == apex]
    return cells[::-1]


def _pivots(boundaries: Array) -> set[int]:
    """Reduce the boundaries, in which -1 is no face, and return the highest face of each that survives."""
    reduced: dict[int, set[int]] = {}
    operations = 0
    for boundary in boundaries:
        chain = set(boundary.tolist()) - {-1}
        while chain and (other := reduced.setdefault(max(chain), chain)) is not chain:
            chain ^= other
            operations += len(chain) + len(other)
        if operations > MOST_OPERATIONS:
            raise _too_large(f"reducing one dimension takes over {MOST_OPERATIONS:,} operations")
    return set(reduced)


def _too_large(cause: str) -> InfoscapeError:
    return InfoscapeError(
        f"The complex is too large for Betti numbers: {cause}. Use a higher threshold or a lower max_order."
    )
