"""Seeded inputs that the benchmarks share."""

import numpy as np


def genotypes(n_columns, rows=4096, missing=0.0):
    """Three-valued columns, and a binary target in the last."""
    rng = np.random.default_rng(0)
    table = np.empty((rows, n_columns + 1), np.float32 if missing else np.int8, order="F")
    for column in table.T[:-1]:
        column[:] = rng.binomial(2, rng.uniform(0.1, 0.5), rows)
        if missing:
            column[rng.random(rows) < missing] = np.nan
    table[:, -1] = rng.integers(0, 2, rows)
    return table


def correlated(rows, n_columns):
    """Normal columns that share three factors."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, 3)) @ rng.normal(0, 0.6, (3, n_columns)) + rng.normal(size=(rows, n_columns))
