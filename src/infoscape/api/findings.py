"""A scan, once planned: rank its subsets, test the hits, and tabulate them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from infoscape.api.notes import exactly_dependent, too_few_rows
from infoscape.api.preparation import Question, announce
from infoscape.engine.ranking import Ranking, rank_stage
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Stage, Sweep
from infoscape.engine.values import columns_of_block
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Model
from infoscape.inference.families import Family, Tail
from infoscape.inference.irreducibility import Irreducibility, has_top_term
from infoscape.inference.nulls import Null
from infoscape.inference.replicates import Replicates
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Array, Block
from infoscape.results.details import Details, details_of
from infoscape.results.frames import stacked, subset_columns
from infoscape.results.scans import Hits


@dataclass
class PlannedScan:
    question: Question
    details: Details
    model: Model
    measure: Measure
    wholes: Sequence[Block]
    top: int
    direction: str
    skips_undersampled: bool
    by_irreducibility: bool
    permutations: int
    null: Null | None
    seed: int

    def run(self, runner: Runner) -> Hits:
        rankings = self._by_irreducibility(runner) if self.by_irreducibility else self._by_value(runner)
        notes = self._notes(rankings)
        found = [
            (Tail(whole, direction, hits["index"]), hits)
            for whole, ranking in zip(self.wholes, rankings, strict=True)
            for direction, hits in ranking.hits.items()
        ]
        tails, parts = [tail for tail, _ in found], [self._columns(*pair) for pair in found]
        if self.null and self.permutations:
            replicates = Replicates(self.details.estimator, self.model, self.null, self.permutations, self.seed)
            tested = self._p_values(replicates, tails, runner)
            parts = [part | columns for part, columns in zip(parts, tested, strict=True)]
        if self.null and self._tested_for_interaction:
            parts = [
                part | self._irreducibility(tail, self.null, runner) for part, tail in zip(parts, tails, strict=True)
            ]
        announce(notes)
        names, roles = self.model.dataset.names, self.model.roles
        return Hits(
            **details_of(replace(self.details, notes=(*self.details.notes, *notes))),
            table=stacked(parts),
            measure=self.measure.name,
            direction=self.direction,
            target=names(roles.target),
            given=names(roles.given),
            n_subsets=sum(whole.size for whole in self.wholes),
            n_unsupported=sum(ranking.left_out for ranking in rankings),
            permutations=self.permutations,
            null=str(self.null) if self.null else None,
            rank_by="irreducibility" if self.by_irreducibility else "value",
        )

    def _p_values(self, replicates: Replicates, tails: Sequence[Tail], runner: Runner) -> list[dict[str, Array]]:
        return Family(replicates, self.measure, tails, self.skips_undersampled).p_values(runner)

    def _by_value(self, runner: Runner) -> list[Ranking]:
        return [self._ranked(stage) for stage in Sweep(self.model, self.measure, self.wholes).stages(runner)]

    def _ranked(self, stage: Stage) -> Ranking:
        by_evidence = self.measure.is_dependence
        return rank_stage(stage, self.top, self.direction, self.details.rows, self.skips_undersampled, by_evidence)

    def _by_irreducibility(self, runner: Runner) -> list[Ranking]:
        rankings = []
        for whole, test in self._tested_for_interaction.items():
            ranking = rank_stage(test.stage(whole, runner), self.top, "highest", self.details.rows)
            if len(hits := ranking.hits["highest"]):
                listed = Block.of(whole.n, whole.subsets(hits["index"]))
                hits["value"] = Sweep(self.model, self.measure, [listed]).only_stage(runner).collect().values
            rankings.append(ranking)
        return rankings

    @cached_property
    def _tested_for_interaction(self) -> dict[Block, Irreducibility]:
        rows, roles = self.question.rows_of(self.model.dataset), self.model.roles
        return {
            whole: Irreducibility(rows, roles, whole.order, self.question.missing == "category")
            for whole in self.wholes
            if has_top_term(rows, roles, whole.order)
        }

    def _columns(self, tail: Tail, hits: Array) -> dict[str, Array]:
        return (
            subset_columns(self.model.dataset, columns_of_block(self.model, tail.whole, tail.indices))
            | {"value": self.details._in_units(self.measure, hits["value"]), "rows": hits["rows"]}
            | ({"direction": np.full(len(hits), tail.direction)} if self.direction == "both" else {})
        )

    def _irreducibility(self, tail: Tail, null: Null, runner: Runner) -> dict[str, Array]:
        bits = p_values = np.full(len(tail.indices), np.nan)
        if (test := self._tested_for_interaction.get(tail.whole)) and len(tail.indices):
            bits, p_values = test.test(tail.whole.subsets(tail.indices), null, self.seed, runner)
        family = sum(whole.size for whole in self._tested_for_interaction)
        return {
            "irreducible": self.details._from_bits(bits),
            "p_irreducible": p_values,
            "p_irreducible_familywise": np.minimum(1, family * p_values),
        }

    def _notes(self, rankings: Sequence[Ranking]) -> list[str]:
        def names(whole: Block, index: int) -> tuple[object, ...]:
            return self.model.dataset.names(self.model.roles.columns_of(whole.subsets(np.array([index])))[0])

        infinite, undersampled = [], 0
        for whole, ranking in zip(self.wholes, rankings, strict=True):
            if ranking.left_out == whole.size:
                raise InfoscapeError(too_few_rows(names(whole, 0)))
            hits = np.concatenate(list(ranking.hits.values()))
            infinite += [exactly_dependent(names(whole, index)) for index in hits["index"][np.isinf(hits["value"])][:1]]
            undersampled += int(hits["undersampled"].sum())
        notes, total = infinite[:1], sum(whole.size for whole in self.wholes)
        if left_out := sum(ranking.left_out for ranking in rankings):
            notes.append(f"Left out {left_out:,} of {total:,} subsets that the rows cannot support.")
        if undersampled:
            notes.append(
                f"{undersampled:,} of the hits are undersampled: over a tenth of their rows are alone in their cell."
            )
        return notes
