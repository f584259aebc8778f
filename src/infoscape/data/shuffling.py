"""Copies of a dataset whose variables are independent of each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset
from infoscape.data.summaries import independent_summary
from infoscape.errors import InfoscapeError

MOST_EXPANDED_ROWS = 2_000_000


def is_too_heavy_to_expand(dataset: Dataset) -> bool:
    return dataset.n_rows > max(len(dataset), MOST_EXPANDED_ROWS)


def expanded_for_shuffling(dataset: Dataset) -> Dataset:
    """Repeats of a row have no order, so they are dealt out at random rather than left to look like a series."""
    if dataset.weights is None:
        return dataset
    if is_too_heavy_to_expand(dataset):
        raise InfoscapeError(f"Permutations take weights that sum to at most {MOST_EXPANDED_ROWS:,}.")
    return replace(dataset.expanded().take(np.random.default_rng(0).permutation(dataset.n_rows)), origin=None)


def shuffled(dataset: Dataset, groups: Sequence[Sequence[int]], rng: np.random.Generator) -> Dataset:
    """Shuffle each group of columns as one. The groups cover the dataset; row order has no effect."""
    if dataset.is_summary:
        return independent_summary(dataset, groups, rng)
    if is_too_heavy_to_expand(dataset):
        rows, weights = _draw_frequency_table(dataset, groups, rng)
    else:
        dataset, weights = dataset.expanded(), None
        rows = [rng.permutation(_sorted_rows(dataset, group)) for group in groups]
    columns = list(dataset.columns)
    for group, group_rows in zip(groups, rows, strict=True):
        for position in group:
            columns[position] = replace(columns[position], codes=columns[position].codes[group_rows])
    return Dataset(tuple(columns), weights)


def _sorted_rows(dataset: Dataset, group: Sequence[int]) -> Array:
    return np.lexsort([dataset.columns[position].codes for position in group])


def _draw_frequency_table(
    dataset: Dataset, groups: Sequence[Sequence[int]], rng: np.random.Generator
) -> tuple[list[Array], Array]:
    """Split the cells by one group after another, so that the work follows the cells, not the counts."""
    rows: list[Array] = []
    weights = np.array([dataset.n_rows])
    for group in groups:
        codes = np.column_stack([dataset.columns[position].codes for position in group])
        _, examples, cells = np.unique(codes, axis=0, return_index=True, return_inverse=True)
        split = rng.multinomial(weights, np.bincount(cells, dataset.weights) / dataset.n_rows)
        parents, levels = np.nonzero(split)
        rows = [*(earlier[parents] for earlier in rows), examples[levels]]
        weights = split[parents, levels]
    return rows, weights
