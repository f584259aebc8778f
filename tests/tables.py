"""Random tables for the tests."""

from itertools import product

import numpy as np
from hypothesis import strategies as st

XOR = np.array([(a, b, a ^ b) for a, b in product((0, 1), repeat=2)] * 50)


def coded(rng, rows, levels):
    """Columns of uneven, linked codes."""
    table = np.column_stack([rng.choice(size, rows, p=rng.dirichlet(np.full(size, 0.7))) for size in levels])
    linked = rng.random(table.shape) < 0.3
    return np.where(linked, table[:, :1] % np.array(levels), table)


@st.composite
def coded_tables(draw, most_columns=11, most_levels=5):
    levels = draw(st.lists(st.integers(1, most_levels), min_size=4, max_size=most_columns))
    rows = draw(st.sampled_from([2, 9, 63, 64, 65, 150]))
    return coded(np.random.default_rng(draw(st.integers(0, 2**16))), rows, levels)


def linked_normals(rng, rows, n_columns):
    return rng.normal(size=(rows, n_columns)) @ (np.eye(n_columns) + rng.normal(0, 0.4, (n_columns, n_columns)))


def normal_pair(rng, rows=2000, correlation=0.6):
    x, noise = rng.normal(size=(2, rows))
    return x, correlation * x + np.sqrt(1 - correlation**2) * noise


PAIR_BITS = -np.log2(1 - 0.6**2) / 2
