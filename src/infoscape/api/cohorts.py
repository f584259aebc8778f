"""From the user's cohort to a question for each subject."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.api.preparation import Question, Table, table_question
from infoscape.cohorts.designs import Contrast, Design, GroupEffect, Slope
from infoscape.cohorts.memory import Memory
from infoscape.cohorts.subjects import Subjects, holds_tables, uselessness
from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import FEWEST_ROWS_LEFT
from infoscape.data.tables import check_indexes
from infoscape.errors import InfoscapeError, listing
from infoscape.estimators.base import Estimator
from infoscape.estimators.choice import for_scan
from infoscape.inference.nulls import Null
from infoscape.lattice.measures import Measure

if TYPE_CHECKING:
    import pandas as pd

PERMUTATIONS = 999
MOST_SERIAL_SHARE = 0.1
SHORT_SHARE = 0.4


def cohort_of(data: Any, categorical: Any, weights: Any, **keywords: Any) -> "Cohort | None":
    """None if the data is a single table. `keywords` are subject, groups, covariate and censored."""
    if not holds_tables(data) and all(value is None for value in keywords.values()):
        return None
    if weights is not None:
        raise InfoscapeError("A cohort takes no weights. To leave rows out, use censored=.")
    check_indexes(data, keywords["subject"], keywords["censored"])
    return Cohort(data, categorical, **keywords)


def settled_direction(direction: str, cohort: "Cohort | None") -> str:
    """Groups may differ either way."""
    return direction if direction != "auto" else "both" if cohort and cohort.compares else "highest"


def for_cohort(dataset: Dataset, roles: Roles, order: int, measure: Measure) -> Estimator:
    """Under four bins hide a difference between groups. Four need the rows that two do at twice the order."""
    return for_scan(dataset, roles, 2 * order, measure)


class Cohort:
    def __init__(self, data: Any, categorical: Any, subject: Any, groups: Any, covariate: Any, censored: Any) -> None:
        if groups is not None and covariate is not None:
            raise InfoscapeError("Pass groups or a covariate, not both.")
        subjects = Subjects(data, subject)
        self.names, self.compares = subjects.names, groups is not None or covariate is not None
        self.design: Design = GroupEffect.of(len(self.names))
        self.traits: dict[str, Array] = {}
        if self.compares:
            trait = subjects.trait(covariate, "covariate") if groups is None else subjects.trait(groups, "groups")
            self.design = Slope.of(trait) if groups is None else Contrast.of(trait)
            self.traits = {"covariate" if groups is None else "group": trait.levels[trait.codes]}
        is_kept = subjects.is_kept(censored)
        self._codes, self._reserved = subjects.codes[is_kept], subjects.reserved
        self._rows_of_subjects(self._codes)
        self.table = Table.of_columns([c._replace(values=c.values[is_kept]) for c in subjects.raw], categorical, None)

    @property
    def description(self) -> str:
        """The subjects and their traits, as text that changes whenever they do."""
        return str(
            [list(map(str, self.names)), self.lengths, {name: each.tolist() for name, each in self.traits.items()}]
        )

    def question(self, missing: str, asked: Sequence[int] | None, target: Any, given: Any, seed: int) -> Question:
        """Set `questions`, one for each subject. Returns that of the shortest, for which the estimator is chosen."""
        pooled = self._pooled(missing, asked, target, given)
        dataset, roles = replace(pooled.dataset, origin=None), pooled.roles
        kept = slice(None) if pooled.dataset.origin is None else pooled.dataset.origin
        used = self._rows_of_subjects(self._codes[kept])
        memory = Memory(dataset.select(roles.members + roles.target).columns, used)
        self.is_serial = memory.is_shared() or self._are_serial(dataset, roles, used)
        self.serial_null = "reversal" if not self.compares and memory.is_upset_by_shifts() else "shift"
        self.lengths = [len(rows) for rows in used]
        shortest = int(np.argmin(self.lengths))
        if self.compares:
            used = self._cut(used, np.random.default_rng(seed))
            pooled.notes += self._notes_on_length(shortest) + self._allow_for_nuisances(dataset, roles, used)
        self.questions = [Question(dataset.take(rows), roles, missing) for rows in used]
        self._used = dataset.take(np.concatenate(used))
        return replace(self.questions[shortest], left_out=pooled.left_out, notes=pooled.notes)

    def n_rows(self, subset: Sequence[int] = ()) -> int:
        """The rows that a subset of columns uses, over all subjects."""
        return int(self._used.is_complete(() if self.questions[0].missing == "category" else subset).sum())

    def frame(self) -> "pd.DataFrame":
        """A row for each subject."""
        import pandas as pd

        rows = {"rows": self.lengths, "rows_used": [len(own.dataset) for own in self.questions]}
        return pd.DataFrame({**rows, **self.traits}, pd.Index(self.names, name="subject", tupleize_cols=False))

    def _cut(self, subjects: Sequence[Array], rng: np.random.Generator) -> list[Array]:
        """An estimate's bias and spread follow its rows, so only subjects of one length can trade places."""
        least = min(self.lengths)
        return [np.sort((rows if self.is_serial else rng.permutation(rows))[:least]) for rows in subjects]

    def _notes_on_length(self, shortest: int) -> list[str]:
        if self.lengths[shortest] >= SHORT_SHARE * np.median(self.lengths):
            return []
        return [
            f"Subject {self.names[shortest]!r} has only {self.lengths[shortest]:,} rows, and all are cut to that "
            "length. Leaving it out would sharpen the contrast."
        ]

    def _allow_for_nuisances(self, dataset: Dataset, roles: Roles, subjects: Sequence[Array]) -> list[str]:
        """Memory and gaps change an estimate's spread as fewer rows do. Returns the note on what was done."""
        columns = dataset.select(roles.members + roles.target).columns
        nuisances: dict[str, Array] = {}
        if dataset.has_gaps(roles.members):
            gaps = sum((column.codes < 0 for column in columns), np.zeros(len(dataset)))
            nuisances["share of gaps"] = np.array([gaps[rows].mean() for rows in subjects])
        if self.is_serial:
            nuisances["autocorrelation"] = Memory(columns, subjects).of_subjects
        if not (found := [name for name, values in nuisances.items() if self.design.is_followed_by(values)]):
            return []
        self.design = replace(self.design, resamples=True)
        return [
            f"The subjects' {found[0]} follows the groups or the covariate, so the test resamples the subjects "
            "instead of permuting them. That is stricter."
        ]

    def _pooled(self, missing: str, asked: Sequence[int] | None, target: Any, given: Any) -> Question:
        """Kinds and useless columns are decided once, for all subjects."""
        dataset = self.table.dataset
        rows_of = dict(zip(self.names, self._rows_of_subjects(self._codes), strict=True))
        targets, conditions = dataset.lookup.positions(target), dataset.lookup.positions(given)
        for column in dataset.select(targets).columns:
            if (reason := uselessness(column, rows_of)) and reason.startswith("constant"):
                raise InfoscapeError(f"The target {column.name!r} is {reason}. Pass it as groups= or covariate=.")
        candidates = set(range(len(dataset.columns)) if asked is None else asked) - {*self._reserved}
        candidates -= {*targets, *conditions}
        useless = {j: reason for j in sorted(candidates) if (reason := uselessness(dataset.columns[j], rows_of))}
        notes = [
            f"Left out {listing(dataset.names(j for j in useless if useless[j] == reason))}: {reason}."
            for reason in dict.fromkeys(useless.values())
        ]
        if candidates <= set(useless):
            raise InfoscapeError(" ".join(["No column is left to form subsets from.", *notes]))
        question = table_question(self.table, missing, sorted(candidates - set(useless)), target, given)
        reasons = {j: reason for j, reason in (useless | self._reserved).items() if j not in question.roles.columns}
        question.left_out |= {dataset.columns[j].name: reason for j, reason in reasons.items()}
        question.notes[:0] = notes
        return question

    def _rows_of_subjects(self, codes: Array) -> list[Array]:
        counts = np.bincount(codes, minlength=len(self.names))
        if short := [self.names[index] for index in np.flatnonzero(counts < FEWEST_ROWS_LEFT)]:
            raise InfoscapeError(
                f"Fewer than {FEWEST_ROWS_LEFT} usable rows are left for subject {listing(short)}. Leave such "
                "subjects out."
            )
        return np.split(np.argsort(codes, kind="stable"), np.cumsum(counts)[:-1])

    def _are_serial(self, dataset: Dataset, roles: Roles, subjects: Sequence[Array]) -> bool:
        """One verdict for all, since a longer series shows its memory more surely."""
        columns, found = Roles(roles.members + roles.target, (), roles.given), 0
        for rows in subjects:
            found += Null(dataset.take(rows), columns, "auto").is_serial
            if found > MOST_SERIAL_SHARE * len(subjects):
                return True
        return False
