"""Filtrations of the simplex on a landscape's columns, and their persistence."""

from collections.abc import Iterator
from math import comb
from typing import Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError
from infoscape.files.libraries import needing
from infoscape.kernels.faces import over_faces
from infoscape.lattice.ranks import Block, binomials
from infoscape.results.landscapes import Landscape

DISTANCE = "information_distance"
MONOTONE = ("entropy", "total_correlation", "dual_total_correlation", "s_information")
MOST_RIPS_SIMPLICES = 1_500_000
MOST_SIMPLICES = 100_000


def persistence_pairs(land: Landscape, measure: str, max_dimension: int) -> list[dict[str, Any]]:
    """One record for each class that lives for some time."""
    n = len(land.columns)
    top_order = min(n, max_dimension + 2)  # the classes of a dimension die by simplices of the next
    _check(land, measure, top_order)
    with needing("gudhi", "Persistence"):
        import gudhi

    tree = gudhi.SimplexTree()
    for order, values in enumerate(_filtration(land, measure, top_order), 1):
        tree.insert_batch(Block.whole(n, order).subsets().T, values)
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=n == 1)
    records = [
        {
            "dimension": len(born) - 1,
            "birth": tree.filtration(born),
            "death": tree.filtration(killer) if killer else np.inf,
            "birth_subset": tuple(land.columns[place] for place in sorted(born)),
            "death_subset": tuple(land.columns[place] for place in sorted(killer)),
        }
        for born, killer in tree.persistence_pairs()
    ]
    return sorted(records, key=lambda record: (record["dimension"], record["birth"] - record["death"]))


def _check(land: Landscape, measure: str, top_order: int) -> None:
    if measure in (DISTANCE, "entropy") and not land._source.counts_cells:
        raise InfoscapeError(
            f"{measure} gives no filtration on the differential entropies of {land.estimator!r}. "
            "Use Binned, or measure='total_correlation'."
        )
    size = sum(comb(len(land.columns), order) for order in range(1, top_order + 1))
    if size > (limit := MOST_RIPS_SIMPLICES if measure == DISTANCE else MOST_SIMPLICES):
        raise InfoscapeError(
            f"This filtration has {size:,} simplices, and the limit is {limit:,}. "
            "Use a lower max_dimension, or fewer columns."
        )
    land._roles(min(top_order, 2) if measure == DISTANCE else top_order, None, None)


def _filtration(land: Landscape, measure: str, top_order: int) -> Iterator[Array]:
    """A simplex enters no sooner than its faces, which noise and bias corrections would otherwise upset."""
    n = len(land.columns)
    values = land.values(measure, 1) if measure == "entropy" else np.zeros(n)
    yield values
    for order in range(2, top_order + 1):
        values = over_faces(values, binomials(n, order), np.arange(order), comb(n, order), True)
        if measure != DISTANCE or order == 2:
            values = np.fmax(values, land.values("information_volume" if measure == DISTANCE else measure, order))
        yield values
