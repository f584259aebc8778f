"""Which scans to run on a table, and with how many permutations, within a budget.

Work is estimated from the table's shape, never timed, so every run makes the same choice.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from math import comb
from typing import Any, Literal

import numpy as np

from infoscape.api.conditions import condensed
from infoscape.api.landscapes import MODEST_SUBSETS
from infoscape.api.preparation import Table, table_question
from infoscape.data.columns import MOST_DISCRETE_LEVELS
from infoscape.data.dataset import Roles
from infoscape.engine.sweep import Sweep
from infoscape.errors import InfoscapeError, listing
from infoscape.estimators.base import Estimator
from infoscape.estimators.binned import Binned, supported_bins
from infoscape.estimators.choice import chosen, for_scan
from infoscape.estimators.knn import KNN
from infoscape.inference.irreducibility import Irreducibility
from infoscape.inference.nulls import Null
from infoscape.inference.replicates import OVERHEAD_SECONDS
from infoscape.lattice.measures import measure_named
from infoscape.lattice.ranks import MOST_SUBSETS, Block
from infoscape.report.findings import LEVEL

PERMUTATIONS = (999, 499, 199)
CORES = 2
"""The budget is in seconds of a machine with this many."""
SHARE = 0.35
"""Of what is left of the budget, one step may take this much."""
USUAL_STEPS = 2
"""How many orders beyond pairs are searched."""
FEWEST_THINNED_ROWS = (10_000, 1000)
"""For bins, and for nearest neighbours."""
MOVE_SECONDS, CELL_SECONDS = 1e-4, 5e-8
"""What a null copy costs for each column that it moves, and for each cell of that column."""
MOST_LANDSCAPE_ORDER = 6
BAND_PERMUTATIONS = 39
MOST_GAPS = 0.8
ROWS_PER_LABEL = 20
MOST_NEAR_AXES = 2

Kind = Literal["pairs", "fine", "triples", "interactions", "fine_groups"]
SUBJECTS = {
    "pairs": "{pairs}",
    "fine": "{pairs} by nearest neighbours",
    "triples": "Redundancy and synergy of triples",
    "interactions": "Interactions of {order} columns",
    "fine_groups": "Synergy of {order} columns by nearest neighbours",
}
KEYWORDS: dict[Kind, dict[str, Any]] = {
    "pairs": {"top": 200},
    "fine": {"top": 200, "estimator": "knn"},
    "triples": {"top": 20, "direction": "both"},
    "interactions": {"top": 20, "rank_by": "irreducibility", "permutations": None},  # that test needs none
    "fine_groups": {"top": 20, "estimator": "knn"},
}
SCREENING = {"top": 200, "rank_by": "value", "permutations": 19}
"""Synergy is far quicker to rank by, and any number of permutations has the hits tested for irreducibility."""


@dataclass(frozen=True)
class Search:
    """One call of `scan`, on every `stride`-th row. With a target, "pairs" are of one column and the target."""

    kind: Kind
    measure: str
    order: int
    keywords: dict[str, Any]
    stride: int = 1

    @property
    def subject(self) -> str:
        return SUBJECTS[self.kind].format(order=self.order, pairs="Pairs" if self.order > 1 else "Single columns")

    @property
    def is_fine(self) -> bool:
        return self.kind in ("fine", "fine_groups")

    def least_permutations(self, n_tests: int) -> int:
        """With fewer, no result could be significant among this many scans."""
        return round(n_tests / LEVEL) * (1 + (self.kind == "triples")) - 1

    def having(self, **keywords: Any) -> "Search":
        return replace(self, keywords=self.keywords | keywords)


class Plan:
    def __init__(self, table: Any, keywords: dict[str, Any], budget: float, max_order: int | None) -> None:
        """`keywords` are those of `scan` that the user set."""
        if not budget > 0:
            raise InfoscapeError(f"The budget must be a positive number of seconds, not {budget}.")
        self._keywords, self._seconds_left = keywords, budget * CORES
        own = Table.of(table, keywords.get("categorical"), keywords.get("weights"))
        missing = keywords.get("missing", "available")
        self.question = table_question(own, missing, None, keywords.get("target"), keywords.get("given"))
        self.question.expand_rows()
        self.asked = self.question
        """With the conditions as the user named them, where `question` may have scores."""
        self.question = self.asked if "estimator" in keywords else condensed(self.asked)
        self.is_serial = Null(self.question.dataset, self.question.roles, "auto").is_serial
        self.left_out: list[str] = []
        candidates, extras = self._candidates(max_order)
        self.searches = [search for each in candidates if (search := self._fitted(each, len(candidates)))]
        self.searches += [search for each in extras if (search := self._fitted_if_harmless(each))]
        kept = self._without(self._thin_columns() | self._gappy_columns(), "The landscape")
        self.landscape_columns = kept and kept + self._names(self.asked.roles.fixed)
        self.landscape_order = self._landscape_order(len(kept or self.question.roles.members))

    def _search(self, kind: Kind, measure: str, order: int) -> Search:
        return Search(kind, measure, order, self._keywords | KEYWORDS[kind])

    def _candidates(self, max_order: int | None) -> tuple[list[Search], list[Search]]:
        """In order of importance, and then those to add if there is room."""
        dataset, roles = self.question.dataset, self.question.roles
        pair = 1 if roles.target else 2
        highest = min(len(roles.members), pair + USUAL_STEPS if max_order is None else max_order)
        if highest < pair:
            raise InfoscapeError(" ".join(["Dependence needs at least two columns.", *self.question.notes]))
        if constants := [column.name for column in dataset.select(roles.target).columns if len(column.levels) < 2]:
            raise InfoscapeError(f"The target {listing(constants)} never varies. Choose another.")
        pairs = self._search("pairs", "mutual_information", pair)
        fine = self._by_neighbours(pairs, highest)
        return [pairs, *fine[:1], *self._on_bins(range(pair + 1, highest + 1))], fine[1:]

    def _on_bins(self, orders: range) -> Iterator[Search]:
        dataset, roles = self.question.dataset, self.question.roles
        for order in orders:
            if supported_bins(dataset, roles, order) < 2:
                self.left_out.append(f"Groups of {order} or more: {dataset.n_rows:,} rows are too few for bins.")
                return
            if order == 3 and not roles.target:
                yield self._search("triples", "o_information", 3)
            yield self._search("interactions", self._synergy[0], order)

    def _by_neighbours(self, pairs: Search, highest: int) -> list[Search]:
        """The pairs again, and the synergy of one more column, where bins could hide something."""
        dataset, roles = self.question.dataset, self.question.roles
        has_continuous = any(dataset.columns[j].kind == "continuous" for j in roles.members + roles.target)
        if not has_continuous or isinstance(self._estimator(pairs), KNN):
            return []
        if self.question is not self.asked and len(set(self.asked.roles.given) - set(roles.given)) > MOST_NEAR_AXES:
            self.left_out.append("Nearest neighbours: no rows are near each other in so many continuous conditions.")
            return []
        searches = [self._search("fine", "mutual_information", pairs.order)]
        kept, order = self._without(self._thin_columns(), "Nearest neighbours"), pairs.order + 1
        if order <= min(highest, len(kept or roles.members)) and KNN().supports(dataset, roles, order):
            searches.append(self._search("fine_groups", self._synergy[0], order).having(direction=self._synergy[1]))
        return [search.having(columns=kept) if kept else search for search in searches]

    @property
    def _synergy(self) -> tuple[str, str]:
        """The measure that shows it, and in which direction."""
        return ("synergy", "highest") if self.question.roles.target else ("o_information", "lowest")

    def _fitted(self, search: Search, n_tests: int) -> Search | None:
        """Give up permutations first, then rows or columns, and last the search itself."""
        allowance, seconds = SHARE * self._seconds_left, self._cost(search)
        if search.kind == "interactions" and seconds(search, 0) > allowance:
            search = search.having(**SCREENING, direction=self._synergy[1])
            seconds = self._cost(search)
        counts, whole = self._permutation_counts(search, n_tests), search
        while seconds(search, counts[-1]) > allowance and (smaller := self._smaller(search)):
            search = smaller
        count = next((count for count in counts if seconds(search, count) <= allowance), counts[-1])
        if seconds(search, count) > allowance and search.kind != "pairs":
            needed = seconds(search, count) / CORES
            self.left_out.append(f"{search.subject}: about {needed:,.0f} s of work, more than its share of the budget.")
            return None
        self._seconds_left -= min(seconds(search, count), allowance)
        self.left_out += [f"{search.subject}: to fit the budget, only {cut}." for cut in self._cuts(whole, search)]
        if search.stride > 1 and self.question.left_out and "columns" not in search.keywords:
            # Thinned row numbers would look like data.
            search = search.having(columns=self._names(self.question.roles.members))
        return search.having(permutations=count or None)

    def _fitted_if_harmless(self, extra: Search) -> Search | None:
        """One more scan raises the bar for all, which their permutations must be able to reach."""
        n_tests = len(self.searches) + 1
        permuted = (search for search in self.searches if search.kind != "interactions")
        if all(search.keywords["permutations"] >= search.least_permutations(n_tests) for search in permuted):
            return self._fitted(extra, n_tests)
        self.left_out.append(f"{extra.subject}: the other scans have too few permutations to share the level with it.")
        return None

    def _cuts(self, whole: Search, search: Search) -> Iterator[str]:
        if search.stride > 1:
            yield f"one row in {search.stride} was used"
        if (columns := search.keywords.get("columns", ())) != whole.keywords.get("columns", ()):
            yield f"the {len(columns):,} most varied of {len(self.question.roles.members):,} columns were used"
        if search.keywords.get("rank_by") == "value":
            yield f"the {search.keywords['top']} groups with the most synergy were tested"

    def _names(self, positions: Iterable[int]) -> list[Hashable]:
        return list(self.question.dataset.names(positions))

    def _without(self, spoilers: set[int], subject: str) -> list[Hashable] | None:
        """The columns that remain, or None for all."""
        members, needed = self.question.roles.members, 1 if self.question.roles.target else 2
        if not spoilers or len(members) - len(spoilers) < needed:
            return None
        self.left_out.append(
            f"{subject}: left out {listing(self._names(sorted(spoilers)))}, with too many labels or gaps."
        )
        return self._names(j for j in members if j not in spoilers)

    def _thin_columns(self) -> set[int]:
        """Those whose estimates are so noisy that their chance values would hide the real ones of others."""
        columns = {j: self.question.dataset.columns[j] for j in self.question.roles.members}
        return {
            j
            for j, column in columns.items()
            if column.n_missing > MOST_GAPS * len(column.codes)
            or (column.is_label and len(column.levels) > max(MOST_DISCRETE_LEVELS, len(column.codes) / ROWS_PER_LABEL))
        }

    def _gappy_columns(self) -> set[int]:
        """Those with the most gaps, without which at least half of the rows are complete."""
        dataset, gappy = self.question.dataset, set()
        complete = np.ones(len(dataset), bool)
        for position in sorted(self.question.roles.members, key=lambda j: dataset.columns[j].n_missing):
            if (both := complete & dataset.is_complete([position])).mean() >= 0.5:
                complete = both
            else:
                gappy.add(position)
        return gappy

    def _permutation_counts(self, search: Search, n_tests: int) -> list[int]:
        """Those that leave room for a significant result, most first."""
        if search.kind == "interactions":
            return [search.keywords["permutations"] or 0]
        least, asked = search.least_permutations(n_tests), self._keywords.get("permutations")
        if asked is not None and asked < least:
            raise InfoscapeError(f"With {asked} permutations nothing could be significant. Use at least {least}.")
        counts = [asked] if asked else [count for count in PERMUTATIONS if count > least] or [2 * least + 1]
        return counts[-1:] if search.kind == "fine_groups" else counts

    def _smaller(self, search: Search) -> Search | None:
        if len(self.question.dataset) // (2 * search.stride) >= FEWEST_THINNED_ROWS[search.is_fine]:
            return None if "weights" in self._keywords else replace(search, stride=2 * search.stride)
        if search.kind != "pairs" or len(names := search.keywords.get("columns") or self._by_variety()) <= 100:
            return None
        return search.having(columns=names[: len(names) * 4 // 5])

    def _by_variety(self) -> list[Hashable]:
        """Permutations leave each column's own values alone, so choosing by them keeps the p-values valid."""
        columns = self.question.dataset.select(self.question.roles.members).columns
        sameness = [np.sum((column.counts() / (len(column.codes) - column.n_missing)) ** 2) for column in columns]
        return [columns[j].name for j in np.argsort(sameness, kind="stable")]

    def _estimator(self, search: Search) -> Estimator:
        dataset, roles = self.question.dataset, self.question.roles
        named = chosen(search.keywords.get("estimator", "auto"), dataset)
        return named or for_scan(dataset, roles, search.order, measure_named(search.measure))

    def _cost(self, search: Search) -> Callable[[Search, int], float]:
        """The seconds on one core of this search, or of a smaller one, with a number of permutations."""
        dataset, details = self.question.prepared(self._estimator(search), search.order, base=2)
        model = details.estimator.model(dataset, self.question.roles)
        n = len(model.roles.members)
        whole = Block.whole(n, search.order)
        if whole.size > MOST_SUBSETS:
            return lambda *_: 1e-9 * whole.size
        if search.keywords.get("rank_by") == "irreducibility":
            once = whole.size * Irreducibility(self.question.dataset, model.roles, search.order, False).seconds
        else:
            once = Sweep(model, measure_named(search.measure), [whole]).demand().seconds
            once += len(model.roles.target or model.roles.members) * (MOVE_SECONDS + CELL_SECONDS * len(dataset))

        def seconds(smaller: Search, permutations: int) -> float:
            kept = (len(smaller.keywords.get("columns", range(n))) / n) ** search.order / smaller.stride
            return (1 + permutations) * (kept * once + OVERHEAD_SECONDS)

        return seconds

    def _landscape_order(self, n_members: int) -> int | None:
        """The highest order that the rows support and whose chance band fits, with the fixed columns counted."""
        dataset, roles = self.asked.dataset, self.asked.roles
        together, best = Roles(roles.columns), None
        for order in range(1 if roles.target else 2, min(n_members, MOST_LANDSCAPE_ORDER) + 1):
            total = order + len(roles.fixed)
            search = Search("pairs", "co_information", order, {"estimator": self._keywords.get("estimator", "binned")})
            if comb(len(roles.columns), total) > MODEST_SUBSETS or (
                best and not Binned().supports(dataset, together, total)
            ):
                break
            if self._cost(search)(search, BAND_PERMUTATIONS) > SHARE * self._seconds_left:
                break
            best = total
        if best is None:
            self.left_out.append("The landscape and its figures: more work than their share of the budget.")
        return best
