"""A scan or a search of a cohort, once planned."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.api.cohorts import MOST_SERIAL_SHARE, PERMUTATIONS, Cohort
from infoscape.api.notes import too_few_rows, with_trends
from infoscape.api.preparation import Question, announce
from infoscape.api.subset_jobs import Setup
from infoscape.cohorts.designs import DRAWS_AT_ONCE, effects
from infoscape.cohorts.panels import Panel, Subject
from infoscape.cohorts.trials import Trial
from infoscape.engine.budget import Demand, require_fit
from infoscape.engine.jobs import Job, Part, Pass, Work
from infoscape.engine.ranking import SIGNS, Ranker, Ranking
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep, reducing
from infoscape.engine.timing import sweep_seconds
from infoscape.engine.values import block_of_columns, columns_of_block
from infoscape.errors import InfoscapeError
from infoscape.heuristics.pools import outside
from infoscape.heuristics.searchers import Searcher
from infoscape.heuristics.updates import extensions_of
from infoscape.inference.nulls import Null
from infoscape.lattice.ranks import Array, Block
from infoscape.results.cohorts import CohortHits
from infoscape.results.details import details_of
from infoscape.results.frames import stacked, subset_columns

if TYPE_CHECKING:
    import pandas as pd

NULL_COPIES = 5
CALL_SECONDS, WIDER_BLOCKS = 1e-3, 8
"""A block calls every model once. To be worth that it gives each this much work, and holds more values than usual."""
DRAW_SECONDS = 3e-8


class PlannedCohort:
    def __init__(self, setup: Setup, cohort: Cohort, wholes: Sequence[Block] = ()) -> None:
        """`wholes` are those of a scan. Blocks index the members of `reference`, the model of the shortest subject."""
        self.setup, self.cohort, self.wholes = setup, cohort, wholes
        self.reference, self.measure, self.details = setup.model, setup.measure, setup.details
        self._n_copies = NULL_COPIES * self.measure.is_dependence
        self._n_models = len(cohort.names) * (1 + self._n_copies)
        self._everyone, self._nulls = np.arange(len(cohort.names)), list[Null]()
        self._is_testable = cohort.compares or self.measure.is_dependence
        if setup.permutations and not self._is_testable:
            raise InfoscapeError(f"{self.measure.name} has no chance level to test. Pass groups= or covariate=.")
        self._count = PERMUTATIONS * self._is_testable if setup.permutations is None else setup.permutations

    def demand_at(self, order: int) -> Demand:
        return self._demand(self.setup.up_to(self.wholes, order))

    def timed_seconds(self, runner: Runner) -> float:
        """On one core. The sweeps are timed on one subject, and the draws are modelled."""
        sweep = Sweep(self.reference, self.measure, self.wholes)
        correction = sweep_seconds(sweep, runner) - sweep.demand().seconds
        return self._demand(self.wholes).seconds + self._n_models * correction

    def run(self, runner: Runner) -> CohortHits:
        return self._hits(self.wholes, self._everyone, runner)

    def search(self, searcher: Searcher, usual_seconds: float, runner: Runner) -> CohortHits:
        """Look in half of the subjects and test in the others, on whom the choice of subsets has no hold.

        Restarts are cut until it takes about `usual_seconds`.
        """
        explored = tested = self._everyone
        if self._count:
            explored, tested = self.cohort.design.halves(np.random.default_rng(self.setup.seed))
        extensions = extensions_of(self.reference, self.measure)
        n_calls, orders = len(explored) * len(self.setup.ranker.directions), self.setup.orders
        searcher = searcher.within(usual_seconds, lambda each: n_calls * extensions.work(each, orders)[1])
        scores, seconds = extensions.work(searcher, orders)
        demand = Demand(scores, self._demand([]).bytes, n_calls * seconds)
        require_fit(lambda _: demand, 1, runner.threads, "Use fewer restarts or orders, or a faster estimator.")
        announce(self.details.notes)
        with runner:
            runner.expect(demand.seconds)
            wholes, n_scored = self._found(searcher, explored, runner)
            hits = self._hits(wholes, tested, runner)
        subjects = hits.subjects.assign(held_out=np.isin(self._everyone, tested)) if self._count else hits.subjects
        return replace(hits, n_subsets=n_scored, search=str(searcher), subjects=subjects)

    def _demand(self, visited: Sequence[Block]) -> Demand:
        dataset, n = self.reference.dataset, len(self.reference.roles.members)
        one = Sweep(self.reference, self.measure, visited).demand()
        held = one.bytes + 10 * n * len(dataset) + 8 * n * n * (not self.reference.counts_cells)
        held += 16 * self._count + 40 * sum(min(self.setup.top, whole.size) for whole in visited)
        drawing = sum(whole.size for whole in visited) * (1 + self._count) * DRAW_SECONDS
        return Demand(one.subsets, held * self._n_models, one.seconds * self._n_models + drawing)

    @cached_property
    def _panel(self) -> Panel:
        rng = np.random.default_rng([self.setup.seed, 1])
        subjects = [self._subject(question, rng) for question in self.cohort.questions]
        in_units = partial(self.details._in_units, self.measure)
        return Panel(subjects, self.reference, self.measure, in_units, self.setup.skips_undersampled)

    def _subject(self, question: Question, rng: np.random.Generator) -> Subject:
        estimator = self.details.estimator
        dataset, _ = question.prepared(estimator, self.setup.orders[-1], self.details.base)
        model = estimator.model(dataset, self.reference.roles)
        model.needs_offsets = self.reference.needs_offsets
        if not self._n_copies:
            return [model]
        name = self.cohort.serial_null if self.setup.null == "auto" and self.cohort.is_serial else self.setup.null
        null = Null(question.rows_of(dataset), question.roles, name)
        self._nulls.append(null)
        return [model, *(estimator.remodel(model, null.draw(dataset, rng)) for _ in range(self._n_copies))]

    def _found(self, searcher: Searcher, subjects: Array, runner: Runner) -> tuple[list[Block], int]:
        """It follows the subjects' values alone, which spares it their null copies, and the bolder plain t."""
        panel, design = self._panel.bare(subjects), self.cohort.design.among(subjects)
        extensions = [extensions_of(model, self.measure) for model in panel.models]
        n, members = extensions[0].n, self.reference.roles.members

        def extend(sign: float, bases: Array) -> Array:
            sample, is_usable = panel.sample([each.ordered_as(members, bases, runner) for each in extensions])
            is_usable &= outside(bases, n).ravel()
            scores = np.full(len(is_usable), np.nan)
            scores[is_usable] = sign * design.score(sample[..., is_usable], as_t=True)
            return scores.reshape(len(bases), n)

        rng, least = np.random.default_rng(self.setup.seed), extensions[0].least_order
        signs = [SIGNS[name] for name in self.setup.ranker.directions]
        found = [
            searcher.best(partial(extend, sign), n, self.setup.orders, self.setup.top, rng, least) for sign in signs
        ]
        lists = [np.unique(np.vstack([each.subsets for each in same]), axis=0) for same in zip(*found, strict=True)]
        if not all(map(len, lists)):
            raise InfoscapeError(too_few_rows(self.reference.dataset.names(members[: self.setup.orders[-1]])))
        return [Block.of(n, subsets) for subsets in lists], sum(each.n_scored for own in found for each in own)

    def _hits(self, wholes: Sequence[Block], tested: Array, runner: Runner) -> CohortHits:
        import pandas as pd

        trial, rankings = self._ranked(wholes, tested, runner)
        table, sample = self._tabulated(wholes, rankings, trial)
        n_subsets, left_out = sum(whole.size for whole in wholes), sum(ranking.left_out for ranking in rankings)
        note = f"Left out {left_out:,} of {n_subsets:,} subsets that some subjects' rows cannot support."
        announce(notes := ([note] if left_out else []) + with_trends(self._trending()))
        names, roles, subjects = self.reference.dataset.names, self.reference.roles, self.cohort.frame()
        return CohortHits(
            **details_of(replace(self.details, rows=self.cohort.n_rows(), notes=(*self.details.notes, *notes))),
            table=table,
            measure=self.measure.name,
            direction=self.setup.direction,
            target=names(roles.target),
            given=names(roles.given),
            n_subsets=n_subsets,
            n_unsupported=left_out,
            permutations=self._count,
            null=max(nulls := list(map(str, self._nulls)), key=nulls.count, default=None),
            question=self.cohort.design.question,
            subjects=subjects,
            values=pd.DataFrame(sample[:, 0].T, columns=subjects.index),
            effects=pd.DataFrame(effects(sample).T, columns=subjects.index),
        )

    def _trending(self) -> list[Hashable]:
        """Groups and covariates are tested by permuting subjects, which no trend upsets."""
        found = [] if self.cohort.compares else list(filter(None, map(Null.trending, self._nulls)))
        return list(dict.fromkeys(chain(*found))) if len(found) > MOST_SERIAL_SHARE * len(self._nulls) else []

    def _ranked(self, wholes: Sequence[Block], tested: Array, runner: Runner) -> tuple[Trial, list[Ranking]]:
        """The trial that has seen every subset, and a ranking for each order."""
        setup = self.setup
        new_trial = partial(Trial, self.cohort.design, tested, setup.direction, self._count, self._n_copies, setup.seed)
        ranker, trial, rankings = Ranker(setup.top, setup.direction, self.details.rows), new_trial(), []
        runner.expect(self._demand(wholes).seconds)
        job = _trial_job(list(map(self._pass, wholes)), self._panel, new_trial, ranker)
        for whole, (extremes, *ranked) in zip(wholes, runner.results(job), strict=True):
            np.maximum(trial.extremes, extremes, out=trial.extremes)
            rankings.append(self._sided(whole, ranker.ranking(ranked)))
        return trial, rankings

    def _tabulated(
        self, wholes: Sequence[Block], rankings: Sequence[Ranking], trial: Trial
    ) -> tuple["pd.DataFrame", Array]:
        """The table of hits, and their sample."""
        described = [
            self._described(columns_of_block(self.reference, whole, hits["index"]), direction, trial)
            for whole, ranking in zip(wholes, rankings, strict=True)
            for direction, hits in ranking.hits.items()
            if len(hits)
        ]
        table, sample = stacked([columns for columns, _ in described]), np.dstack([own for _, own in described])
        if self.setup.direction != "both" or "t" not in table:
            return table, sample
        # A finding may lie on either side, so evidence decides.
        ranks = np.lexsort((-table["t"].abs(), table.get("p_familywise", table["order"]), table["order"]))
        return table.iloc[ranks].reset_index(drop=True), sample[..., ranks]

    def _pass(self, whole: Block) -> Pass:
        seconds = self._demand([whole]).seconds / whole.size
        width, fewest = (self._n_models + DRAWS_AT_ONCE) // WIDER_BLOCKS, int(self._n_models * CALL_SECONDS / seconds)
        return Pass(whole, seconds, width, max(1, fewest))

    def _sided(self, whole: Block, ranking: Ranking) -> Ranking:
        if ranking.left_out == whole.size:
            first = columns_of_block(self.reference, whole, np.array([0]))[0]
            raise InfoscapeError(too_few_rows(self.reference.dataset.names(first)))
        if self.setup.direction == "both":  # each subset stands once, on its own side
            highest, lowest = ranking.hits.values()
            ranking.hits.update(highest=highest[highest["value"] >= 0], lowest=lowest[lowest["value"] < 0])
        return ranking

    def _described(self, subsets: Array, direction: str, trial: Trial) -> tuple[dict[str, Any], Array]:
        """The table's columns for subsets given as positions, and their sample."""
        listed, design = block_of_columns(self.reference, subsets), self.cohort.design
        sample, _ = next(self._panel.samplers([listed]))(listed)
        columns = subset_columns(self.reference.dataset, subsets) | {
            "value": sample[:, 0].mean(axis=0),
            "rows": np.array([self.cohort.n_rows(subset) for subset in subsets.tolist()]),
            **({"direction": np.full(len(subsets), direction)} if self.setup.direction == "both" else {}),
            "effect": effects(sample).mean(axis=0),
        }
        columns[design.size_name] = design.size(sample)
        return columns | (trial.columns(sample) if self._is_testable else {}), sample


def _trial_job(passes: Sequence[Pass], panel: Panel, new_trial: Callable[[], Trial], ranker: Ranker) -> Job:
    """A part holds the extreme of each permutation so far, and then a ranker's part."""

    def with_extremes(trial: Trial, rank: Work, block: Block) -> Part:
        ranked = rank(block)
        return [trial.extremes.copy(), *ranked]

    def works(first: int, _: Runner) -> Iterator[Work]:
        trial, wholes = new_trial(), [each.whole for each in passes[first:]]
        for whole, sampler in zip(wholes, panel.samplers(wholes), strict=True):
            yield partial(with_extremes, trial, reducing(trial.scorer(sampler), ranker.of(whole)))

    def merged(parts: Sequence[Part]) -> Part:
        return [np.maximum.reduce([part[0] for part in parts]), *ranker.merged([part[1:] for part in parts])]

    return Job("ranking", passes, works, merged)
