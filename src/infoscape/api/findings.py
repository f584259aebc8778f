"""A scan, once planned: rank its subsets, test the hits, and tabulate them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from infoscape.api.notes import exactly_dependent, too_few_rows, with_trends
from infoscape.api.preparation import announce
from infoscape.api.subset_jobs import BYTES_PER_HIT, Setup
from infoscape.engine.budget import Demand
from infoscape.engine.jobs import Job, Pass, Work
from infoscape.engine.ranking import Ranker, Ranking
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep, reducing
from infoscape.engine.timing import Sampled, sampled_seconds, sweep_seconds, warm_seconds
from infoscape.engine.values import columns_of_block
from infoscape.errors import InfoscapeError, listing
from infoscape.inference.families import Family, Tail
from infoscape.inference.irreducibility import Irreducibility, has_top_term
from infoscape.inference.nulls import Null
from infoscape.inference.replicates import OVERHEAD_SECONDS, Replicates
from infoscape.lattice.ranks import MOST_SUBSETS, Array, Block
from infoscape.results.details import details_of
from infoscape.results.frames import stacked, subset_columns
from infoscape.results.scans import Hits

BLAMED_RATIO = 4


class PlannedScan:
    def __init__(self, setup: Setup, wholes: Sequence[Block]) -> None:
        self.setup, self.wholes = setup, wholes
        self.model, self.measure, self.details = setup.model, setup.measure, setup.details
        self.permutations = setup.permutations or 0

    def demand_at(self, order: int) -> Demand:
        """What the scan would need if it stopped at `order`."""
        visited = self.setup.up_to(self.wholes, order)
        once = Sweep(self.model, self.measure, visited).demand()
        if self.setup.by_irreducibility and not self.permutations and once.subsets <= MOST_SUBSETS:
            once = Demand(sum(whole.size for whole in visited), 0, 0)
        seconds = once.seconds + self.permutations * (once.seconds + OVERHEAD_SECONDS)
        if self.setup.by_irreducibility and once.subsets <= MOST_SUBSETS:
            seconds += sum(whole.size for whole in visited) * self._tested_for_interaction[self.wholes[-1]].seconds
        n_hits = sum(min(self.setup.top, whole.size) for whole in visited)
        return once._replace(bytes=once.bytes + BYTES_PER_HIT * n_hits, seconds=seconds)

    def timed_seconds(self, runner: Runner) -> float:
        """On one core, from a sample of the work."""
        ranking = once = sweep_seconds(Sweep(self.model, self.measure, self.wholes), runner)
        if self.setup.by_irreducibility:
            job = self._irreducibility_job(self.setup.ranker)
            ranking = sampled_seconds(list(map(Sampled, job.passes, job.works(0, runner))), runner)
        if not (replicates := self._replicates):
            return ranking
        first = Block.whole(self.wholes[0].n, 1).part(0, 1)
        drawing = warm_seconds(lambda: replicates.copy(np.random.default_rng(0)).entropies(first))
        return ranking + Family.n_sweeps(replicates, self.wholes) * (once + drawing)

    def run(self, runner: Runner) -> Hits:
        setup, null = self.setup, self._null
        rankings = self._by_irreducibility(runner) if setup.by_irreducibility else self._by_value(runner)
        notes = self._notes(rankings)
        found = [
            (Tail(whole, direction, hits["index"]), hits)
            for whole, ranking in zip(self.wholes, rankings, strict=True)
            for direction, hits in ranking.hits.items()
        ]
        tails, parts = [tail for tail, _ in found], [self._columns(*pair) for pair in found]
        if self._replicates:
            tested = self._p_values(self._replicates, tails, runner)
            parts = [part | columns for part, columns in zip(parts, tested, strict=True)]
        if null and self._tested_for_interaction:
            runner.device = "cpu"  # the hits are few, and their fits have no kernel for a GPU
            parts = [part | self._irreducibility(tail, null, runner) for part, tail in zip(parts, tails, strict=True)]
        if setup.by_irreducibility:  # the test may overturn the ranking
            parts = [_sorted_by(part, "p_irreducible") for part in parts]
        announce(notes)
        names, roles = self.model.dataset.names, self.model.roles
        return Hits(
            **details_of(replace(self.details, notes=(*self.details.notes, *notes))),
            table=stacked(parts),
            measure=self.measure.name,
            direction=setup.direction,
            target=names(roles.target),
            given=names(roles.given),
            n_subsets=sum(whole.size for whole in self.wholes),
            n_unsupported=sum(ranking.left_out for ranking in rankings),
            permutations=self.permutations,
            null=str(null) if null else None,
            rank_by="irreducibility" if setup.by_irreducibility else "value",
        )

    @cached_property
    def _null(self) -> Null | None:
        if not self.permutations and not self.setup.by_irreducibility:
            return None
        return Null(self.setup.question.rows_of(self.model.dataset), self.model.roles, self.setup.null)

    @cached_property
    def _replicates(self) -> Replicates | None:
        if not self._null or not self.permutations:
            return None
        return Replicates(self.details.estimator, self.model, self._null, self.permutations, self.setup.seed)

    def _p_values(self, replicates: Replicates, tails: Sequence[Tail], runner: Runner) -> list[dict[str, Array]]:
        return Family(replicates, self.measure, tails, self.setup.skips_undersampled).p_values(runner)

    def _by_value(self, runner: Runner) -> list[Ranking]:
        ranker = self.setup.ranker
        job = Sweep(self.model, self.measure, self.wholes).job("ranking", ranker)
        return list(map(ranker.ranking, runner.results(job)))

    def _by_irreducibility(self, runner: Runner) -> list[Ranking]:
        ranker = Ranker(self.setup.top, "highest", self.details.rows)
        rankings = list(map(ranker.ranking, runner.results(self._irreducibility_job(ranker))))
        for whole, ranking in zip(self.wholes, rankings, strict=True):
            if len(hits := ranking.hits["highest"]):
                listed = Block.of(whole.n, whole.subsets(hits["index"]))
                hits["value"] = Sweep(self.model, self.measure, [listed]).only_stage(runner).collect().values
        return rankings

    def _irreducibility_job(self, ranker: Ranker) -> Job:
        tests = list(self._tested_for_interaction.items())

        def works(first: int, runner: Runner) -> Iterator[Work]:
            return (reducing(test.stage(whole, runner).evaluate, ranker.of(whole)) for whole, test in tests[first:])

        return Job("ranking", [Pass(whole, test.seconds, whole.order) for whole, test in tests], works, ranker.merged)

    @cached_property
    def _tested_for_interaction(self) -> dict[Block, Irreducibility]:
        rows, roles = self.setup.question.rows_of(self.model.dataset), self.model.roles
        return {
            whole: Irreducibility(rows, roles, whole.order, self.setup.question.missing == "category")
            for whole in self.wholes
            if has_top_term(rows, roles, whole.order)
        }

    def _columns(self, tail: Tail, hits: Array) -> dict[str, Array]:
        return (
            subset_columns(self.model.dataset, columns_of_block(self.model, tail.whole, tail.indices))
            | {"value": self.details._in_units(self.measure, hits["value"]), "rows": hits["rows"]}
            | ({"direction": np.full(len(hits), tail.direction)} if self.setup.direction == "both" else {})
        )

    def _irreducibility(self, tail: Tail, null: Null, runner: Runner) -> dict[str, Array]:
        bits = p_values = np.full(len(tail.indices), np.nan)
        if (test := self._tested_for_interaction.get(tail.whole)) and len(tail.indices):
            bits, p_values = test.test(tail.whole.subsets(tail.indices), null, self.setup.seed, runner)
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
            notes.append(f"Left out {left_out:,} of {total:,} subsets that the rows cannot support.{self._blame()}")
        if undersampled:
            notes.append(
                f"{undersampled:,} of the hits are undersampled: over a tenth of their rows are alone in their cell."
            )
        return notes + (with_trends(self._null.trending()) if self._null and self.permutations else [])

    def _blame(self) -> str:
        """The columns that leave out most: those with far more levels, or far fewer rows, than is usual."""
        columns = self.model.dataset.select(sorted(self.model.roles.members)).columns
        n_rows = len(self.model.dataset)
        crowding = np.array([len(c.levels) ** self.model.counts_cells / max(1, n_rows - c.n_missing) for c in columns])
        worst = [columns[j].name for j in np.flatnonzero(crowding > BLAMED_RATIO * np.quantile(crowding, 0.25))]
        return f" The fewest rows for each level are in {listing(worst)}." if worst else ""


def _sorted_by(columns: dict[str, Array], name: str) -> dict[str, Array]:
    order = np.argsort(columns[name], kind="stable")
    return {key: values[order] for key, values in columns.items()}
