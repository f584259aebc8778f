"""Models that swap another's kernels for a GPU's. Their estimates lie on the card, and each block is checked."""

from functools import partial
from typing import Generic, TypeVar

import cupy
import numpy as np

from infoscape.estimators.base import Estimates, Model
from infoscape.estimators.counting import CountModel
from infoscape.estimators.gaussian_model import GaussianModel
from infoscape.estimators.gpu_checks import Sample, differ, require_same
from infoscape.estimators.gpu_layouts import CellLayout, TripleLayout
from infoscape.kernels.cell_terms import entropy_bits
from infoscape.kernels.cuda.cholesky import block_entropies
from infoscape.kernels.schur import Moments, listed_entropies
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Array, Block

Host = TypeVar("Host", bound=Model)

TOLERANCE = 1e-9
ROUND_OFF = 1e-14
"""Times the condition number of a subset's correlations, it bounds what two orders of work may differ by."""


def on_gpu(model: Model) -> Model:
    """For a model that `gpu_obstacle` lets through."""
    if isinstance(model, CountModel):
        return GpuCountModel(model)
    assert isinstance(model, GaussianModel)
    return GpuGaussianModel(model)


class _GpuModel(Model, Generic[Host]):
    def __init__(self, host: Host) -> None:
        super().__init__(host.dataset, host.roles)
        self.host, self.shares_entropies, self.counts_cells = host, host.shares_entropies, host.counts_cells

    def settle(self, values: Array) -> Array:
        return self.host.settle(values)

    def forms(self, block: Block, terms: Terms) -> Estimates:
        return self.host.forms(block, terms)

    def seconds(self, block: Block, n_terms: int | None) -> float:
        return self.host.seconds(block, n_terms)


class GpuCountModel(_GpuModel[CountModel]):
    def __init__(self, host: CountModel) -> None:
        super().__init__(host)
        self._cells = CellLayout(host.counted)
        self._triples = TripleLayout(host.counted, self._cells)

    def entropies(self, block: Block) -> Estimates:
        layout = self._triples if self._triples.takes(block) else self._cells
        sums, alone, _ = layout.sums(block, self.host.entropy_masks(block.order))
        n_rows, sample = self.dataset.n_rows, Sample(block)
        values = entropy_bits(self.host.given_sum - sums[::-1], n_rows, self.host.counted.terms.scale)
        return _checked(Estimates(values, alone=alone / n_rows), sample, self.host.entropies(sample.block))

    def forms(self, block: Block, terms: Terms) -> Estimates:
        if not block.order:
            return self.host.forms(block, terms)
        estimates, sample = self.host.forms_by(partial(self._cells.sums, block), block, terms), Sample(block)
        # The terms are exact, but a sum of very many may round, by the order in which they are added.
        return _checked(estimates, sample, self.host.forms(sample.block, terms), TOLERANCE)


def _checked(estimates: Estimates, sample: Sample, expected: Estimates, tolerance: float = 0) -> Estimates:
    for what, found, wanted in zip(("an entropy", "a count of rows", "lone rows"), estimates, expected, strict=True):
        if found is not None and wanted is not None:
            require_same(what, sample.taken(found), wanted, tolerance)
    return estimates


class GpuGaussianModel(_GpuModel[GaussianModel]):
    def __init__(self, host: GaussianModel) -> None:
        super().__init__(host)
        self._uploaded: dict[int, tuple[Moments, Moments]] = {}
        """By the identity of the host's moments, which are kept so that it stays theirs."""

    def entropies(self, block: Block) -> Estimates:
        return self.host.entropies_by(self._of_part, block)

    def _of_part(self, moments: Moments, n_fixed: int, block: Block) -> Array:
        if id(moments) not in self._uploaded:
            self._uploaded[id(moments)] = moments, Moments(*(cupy.asarray(a, float, "C") for a in moments))
        entropies, sample = block_entropies(self._uploaded[id(moments)][1], n_fixed, block), Sample(block)
        fixed = np.arange(len(moments.offsets) - n_fixed, len(moments.offsets))
        columns = np.array([[*members, *fixed] for members in sample.block.subsets()])
        found, (expected,) = (
            sample.taken(entropies),
            listed_entropies(moments, columns, np.ones_like(columns[:1], bool)),
        )
        if differ(found, expected, TOLERANCE).any():
            conditions = np.array([_condition(moments.covariance[np.ix_(each, each)]) for each in columns])
            require_same("an entropy", found, expected, TOLERANCE + ROUND_OFF * conditions)
        return entropies


def _condition(covariance: Array) -> float:
    """Of the correlations. A constant column has none."""
    scales = np.sqrt(np.diag(covariance))
    varying = np.ix_(scales > 0, scales > 0)
    return float(np.linalg.cond(covariance[varying] / np.outer(scales, scales)[varying])) if scales.any() else 1.0
