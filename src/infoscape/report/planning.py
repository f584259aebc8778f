"""Which scans to run on a table, and with how many permutations, within a budget.

Work is estimated from the table's shape, never timed, so every run makes the same choice.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from math import comb
from typing import Any, Literal

import numpy as np

from infoscape.api.landscapes import MODEST_SUBSETS
from infoscape.api.preparation import Table, table_question
from infoscape.engine.sweep import Sweep
from infoscape.errors import InfoscapeError
from infoscape.estimators.binned import Binned, supported_bins
from infoscape.estimators.choice import chosen, for_scan
from infoscape.inference.irreducibility import Irreducibility
from infoscape.inference.replicates import OVERHEAD_SECONDS
from infoscape.lattice.measures import measure_named
from infoscape.lattice.ranks import Block
from infoscape.report.findings import LEVEL

PERMUTATIONS = (999, 499, 199)
CORES = 2
"""The budget is in seconds of a machine with this many."""
SHARE = 0.35
"""Of what is left of the budget, one step may take this much."""
USUAL_VARIABLES = 4
FEWEST_THINNED_ROWS = 1000
SHUFFLE_SECONDS = 2e-8
"""For each cell."""
MOST_LANDSCAPE_ORDER = 6
BAND_PERMUTATIONS = 39
TOP = {"pairs": 200, "fine": 200, "groups": 20}

Kind = Literal["pairs", "fine", "groups"]


@dataclass(frozen=True)
class Search:
    """One call of `scan`, on every `stride`-th row. With a target, "pairs" are of one column and the target."""

    kind: Kind
    measure: str
    order: int
    keywords: dict[str, Any] = field(default_factory=dict)
    stride: int = 1

    @property
    def sides(self) -> int:
        return 2 if self.keywords.get("direction") == "both" else 1

    @property
    def subject(self) -> str:
        return {"pairs": "Pairs", "fine": "Pairs by nearest neighbours", "groups": f"Groups of {self.order}"}[self.kind]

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
        self.left_out: list[str] = []
        self._whole_seconds: dict[Hashable, tuple[float, float]] = {}
        candidates = self._candidates(max_order)
        self._most_tests = sum(search.sides for search in candidates)
        self.searches = [search for candidate in candidates if (search := self._fitted(candidate))]
        self.landscape_order = self._landscape_order()

    def _candidates(self, max_order: int | None) -> list[Search]:
        dataset, roles = self.question.dataset, self.question.roles
        pair = 1 if roles.target else 2
        if min(len(roles.members), max_order or pair) < pair:
            raise InfoscapeError(" ".join(["Dependence needs at least two columns.", *self.question.notes]))
        searches = [Search("pairs", "mutual_information", pair)]
        has_continuous = any(dataset.columns[j].kind == "continuous" for j in roles.members + roles.target)
        if has_continuous and isinstance(self._estimator(searches[0].having(**self._keywords)), Binned):
            searches.append(Search("fine", "mutual_information", pair, {"estimator": "knn"}))
        highest = min(len(roles.members), max_order or USUAL_VARIABLES - bool(roles.target))
        for order in range(pair + 1, highest + 1):
            if supported_bins(dataset, roles, order) < 2:
                self.left_out.append(f"Groups of {order} or more: {dataset.n_rows:,} rows are too few.")
                break
            measure, ranking = (
                ("synergy", {"rank_by": "irreducibility"}) if roles.target else ("o_information", {"direction": "both"})
            )
            searches.append(Search("groups", measure, order, ranking))
        return [replace(s, keywords={"top": TOP[s.kind], **self._keywords, **s.keywords}) for s in searches]

    def _fitted(self, search: Search) -> Search | None:
        """Give up permutations first, then rows or columns, and last the search itself."""
        least = round(search.sides * self._most_tests / LEVEL)
        if (asked := search.keywords.get("permutations")) is not None and asked < least:
            raise InfoscapeError(f"With {asked} permutations nothing could be significant. Use {least} or more.")
        counts = [asked] if asked else [count for count in PERMUTATIONS if count >= least] or [2 * least - 1]
        allowance = SHARE * self._seconds_left
        while (count := next((n for n in counts if self._seconds(search, n) <= allowance), None)) is None:
            if (smaller := self._smaller(search)) is None:
                break
            search = smaller
        needed = self._seconds(search, count or counts[-1])
        if count is None and search.kind != "pairs":
            self.left_out.append(
                f"{search.subject}: about {needed / CORES:,.0f} s of work is more than the budget allows."
            )
            return None
        self._seconds_left -= min(needed, allowance)
        if search.stride > 1:
            self.left_out.append(f"{search.subject}: to fit the budget, only one row in {search.stride} was used.")
        if columns := search.keywords.get("columns"):
            self.left_out.append(
                f"{search.subject}: to fit the budget, only the {len(columns):,} most varied of "
                f"{len(self.question.roles.members):,} columns were used."
            )
        return search.having(permutations=count or counts[-1])

    def _smaller(self, search: Search) -> Search | None:
        if len(self.question.dataset) // (2 * search.stride) >= FEWEST_THINNED_ROWS * (
            1 if search.kind == "fine" else 10
        ):
            return replace(search, stride=2 * search.stride)
        names = search.keywords.get("columns") or self._by_variety()
        return (
            search.having(columns=names[: len(names) * 4 // 5]) if search.kind == "pairs" and len(names) > 100 else None
        )

    def _by_variety(self) -> list[Hashable]:
        """Permutations leave each column's own values alone, so choosing by them keeps the p-values valid."""
        columns = self.question.dataset.select(self.question.roles.members).columns
        sameness = [np.sum((column.counts() / (len(column.codes) - column.n_missing)) ** 2) for column in columns]
        return [columns[j].name for j in np.argsort(sameness, kind="stable")]

    def _estimator(self, search: Search) -> Any:
        dataset, roles = self.question.dataset, self.question.roles
        named = chosen(search.keywords.get("estimator", "auto"), dataset)
        return named or for_scan(dataset, roles, search.order, measure_named(search.measure))

    def _seconds(self, search: Search, permutations: int) -> float:
        """On one core."""
        key = (search.kind, search.measure, search.order)
        if key not in self._whole_seconds:
            dataset, details = self.question.prepared(self._estimator(search), search.order, base=2)
            model = details.estimator.model(dataset, self.question.roles)
            whole = Block.whole(len(model.roles.members), search.order)
            each = Sweep(model, measure_named(search.measure), [whole]).demand().seconds
            is_ranked = "rank_by" in search.keywords
            once = whole.size * Irreducibility(dataset, model.roles, search.order, False).seconds if is_ranked else 0
            self._whole_seconds[key] = (once, each + SHUFFLE_SECONDS * len(dataset) * len(model.roles.columns))
        once, each = self._whole_seconds[key]
        members = self.question.roles.members
        kept = (len(search.keywords.get("columns", members)) / len(members)) ** search.order / search.stride
        return kept * (once + permutations * each) + permutations * OVERHEAD_SECONDS

    def _landscape_order(self) -> int | None:
        """The highest order that the rows support and whose chance band fits, the target and the condition counted."""
        dataset, roles = self.question.dataset, self.question.roles
        everything, fixed, best = roles._replace(members=roles.columns, target=(), given=()), len(roles.fixed), None
        for order in range(1 if roles.target else 2, min(len(roles.members), MOST_LANDSCAPE_ORDER) + 1):
            if order > 3 - fixed and best and not Binned().supports(dataset, everything, order + fixed):
                break
            search = Search("groups", "co_information", order, {"estimator": self._keywords.get("estimator", "binned")})
            if (
                self._seconds(search, BAND_PERMUTATIONS) > SHARE * self._seconds_left
                or comb(len(roles.columns), order + fixed) > MODEST_SUBSETS
            ):
                break
            best = order + fixed
        if best is None:
            self.left_out.append("The landscape and its figures: they are more work than the budget allows.")
        return best
