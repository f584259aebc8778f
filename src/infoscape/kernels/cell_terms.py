"""The function of a cell's count that an entropy sums: N H = f(N) - sum of f(count).

It is tabulated in fixed point, so sums are the same in any order of work, and a bias correction is just
another table.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from infoscape.kernels.compiler import helper, kernel, unsigned
from infoscape.lattice.ranks import Array

GRAIN = 2.0**-44
"""Entropies are multiples of this, so adding them is exact and no order of columns changes a measure."""
EXACT_COUNTS = 2**16
"""From here on f is c log c plus a constant, to within round-off."""

# Schürmann (2004): f(c) = c G(c), with G(1) = -gamma - log(1 + a) and G(c + 1) = G(c) + (1 - (-a)^c) / c.
# Grassberger's a = 1 has the least bias, but alternates for ever, which adds noise to well-filled cells.
_DAMPING = {"grassberger": 1.0, "schurmann": 0.8}
CORRECTIONS = (None, "miller_madow", *_DAMPING)


class CellTerms(NamedTuple):
    table: Array
    scale: float
    """Fixed-point units in one bit."""
    even_offset: float
    odd_offset: float


@helper
def term(terms: CellTerms, count: int) -> int:
    if count < len(terms.table):
        return terms.table[unsigned(count)]
    offset = terms.odd_offset if count & 1 else terms.even_offset
    return int((count * math.log2(count) + offset) * terms.scale + 0.5)


def entropy_bits(difference: Any, rows: Any, scale: float) -> Any:
    """From the condition's sum of terms less the subset's. It takes numbers or arrays."""
    return np.rint(difference * (1 / (scale * GRAIN) / rows)) * GRAIN


_entropy = helper(entropy_bits)


@kernel
def terms_of(terms: CellTerms, counts: Array) -> Array:
    out = np.empty(len(counts), np.int64)
    for cell in range(len(counts)):
        out[cell] = term(terms, counts[cell])
    return out


@kernel
def write_entropies(sums: Array, of_given: int, rows: int, scale: float, out: Array) -> None:
    for index in range(len(sums)):
        out[index] = _entropy(of_given - sums[index], rows, scale)


@lru_cache(maxsize=4)
def cell_terms(total: int, stored_rows: int, correction: str | None) -> CellTerms:
    """The terms for `total` observations. The table covers any count that unweighted rows can reach."""
    counts = np.arange(1.0, min(total + 1, EXACT_COUNTS))
    offset = 0.0 if correction is None else -0.5 / math.log(2)
    if correction in _DAMPING:
        damping = _DAMPING[correction]
        steps = (1 - (-damping) ** counts[:-1]) / counts[:-1]
        bits = counts * np.cumsum(np.append(-np.euler_gamma - math.log1p(damping), steps)) / math.log(2)
    else:
        bits = counts * np.log2(counts) + offset
    scale = 2.0 ** (61 - math.ceil(math.log2(total * (math.log2(total) + 2))))
    table = np.append(0, np.rint(bits * scale).astype(np.int64))
    terms = CellTerms(table, scale, *((0.0, 2 * offset) if correction == "grassberger" else (offset, offset)))
    return terms if stored_rows < len(table) else terms._replace(table=terms_of(terms, np.arange(stored_rows + 1)))
