"""One measure on the same subsets in every subject, and in each subject's null copies."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from infoscape.data.columns import Array
from infoscape.engine.evaluation import Evaluate, direct_evaluator
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep
from infoscape.engine.values import block_of_columns, columns_of_block
from infoscape.estimators.base import MOST_ALONE, Estimates, Model
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Block

Subject = Sequence[Model]
"""The model of a subject's rows, then those of their null copies."""


class Panel:
    def __init__(
        self,
        subjects: Sequence[Subject],
        reference: Model,
        measure: Measure,
        in_units: Callable[[Array], Array],
        skips_undersampled: bool,
    ) -> None:
        """Blocks index the members of `reference`."""
        self.subjects, self.reference, self.measure = subjects, reference, measure
        self._in_units, self._skips = in_units, skips_undersampled
        self.models = [model for subject in subjects for model in subject]
        self.n_copies = len(subjects[0]) - 1

    def bare(self, chosen: Array) -> "Panel":
        """Some subjects, without their null copies."""
        subjects = [self.subjects[index][:1] for index in chosen]
        return Panel(subjects, self.reference, self.measure, self._in_units, self._skips)

    def samplers(self, wholes: Sequence[Block]) -> Iterator[Callable[[Block], tuple[Array, Array]]]:
        """For each whole, the function that gives the `sample` of a part. Each expires when the next is taken."""
        for evaluators in zip(*(self._evaluators(model, wholes) for model in self.models), strict=True):
            yield partial(self._sample_of_block, evaluators)

    def sample(self, estimates: Sequence[Estimates]) -> tuple[Array, Array]:
        """From each model's estimates: values by (subject, copy, subset), and which subsets all subjects support."""
        values, width = np.array([each.values.ravel() for each in estimates]), 1 + self.n_copies
        is_usable = np.isfinite(values).all(axis=0)
        if self._skips and estimates[0].alone is not None:
            is_usable &= (
                np.mean([np.ravel(np.asarray(each.alone)) for each in estimates[::width]], axis=0) <= MOST_ALONE
            )
        values[:, ~is_usable] = 0
        return self._in_units(values).reshape(len(self.subjects), width, -1), is_usable

    def _sample_of_block(self, evaluators: Sequence[Evaluate], block: Block) -> tuple[Array, Array]:
        return self.sample([evaluate(block) for evaluate in evaluators])

    def _evaluators(self, model: Model, wholes: Sequence[Block]) -> Iterator[Evaluate]:
        if model.roles.members == self.reference.roles.members:
            return (stage.evaluate for stage in Sweep(model, self.measure, wholes).stages(Runner(1, progress=False)))
        return (partial(self._translated, model) for _ in wholes)

    def _translated(self, model: Model, block: Block) -> Estimates:
        """For a model that has put the members in another order, as gaps or rare levels can make it do."""
        evaluate = direct_evaluator(model, self.measure.formula(block.order, bool(model.roles.target)))
        return evaluate(block_of_columns(model, columns_of_block(self.reference, block)))
