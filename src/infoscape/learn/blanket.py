"""Grow a set of columns while any others add information about the target, and shrink it while any adds none."""

from dataclasses import dataclass
from math import comb

from infoscape.data.dataset import Dataset, Roles
from infoscape.engine.runner import Runner
from infoscape.learn.evidence import Evidence, Tests
from infoscape.learn.screening import Screen

TESTED_LEADERS = 8
SCREEN_SECONDS = 10.0


@dataclass
class BlanketSearch:
    dataset: Dataset
    roles: Roles
    level: float
    max_order: int
    max_features: int
    runner: Runner

    def run(self) -> list[Evidence]:
        """The groups that were added, in order, without the columns that later ones made redundant."""
        groups: list[Evidence] = []
        visited = set[frozenset[int]]()
        while True:
            while addition := self._addition(_columns(groups)):
                groups.append(addition)
            visited.add(frozenset(_columns(groups)))
            groups = self._without_redundant(groups)
            # A removal frees rows for further tests, so the search goes on until it meets a set again.
            if (kept := frozenset(_columns(groups))) in visited:
                return groups
            visited.add(kept)

    def _addition(self, given: tuple[int, ...]) -> Evidence | None:
        """The most informative significant subset of the lowest order that has one."""
        roles = Roles.among(self.dataset, self.roles.members, self.roles.target, given)
        tests, n = Tests(self.dataset, roles), len(roles.members)
        for order in range(1, min(self.max_order, n, self.max_features - len(given)) + 1):
            screen = Screen(tests.binned(order), roles, self.runner).affordable(order, SCREEN_SECONDS)
            leaders = set(map(tuple, screen.best(order, TESTED_LEADERS).tolist()))
            leaders |= {(j,) for j in tests.strongest_trends(TESTED_LEADERS)} if order == 1 else set()
            # The orders take a half, a quarter and so on of the level, and share that among their subsets.
            trials = 2**order * comb(n, order)
            found = [tests.of(subset) for subset in sorted(leaders)]
            if passed := [evidence for evidence in found if evidence.p_value * trials <= self.level]:
                best = max(passed, key=lambda evidence: evidence.bits)
                return best._replace(subset=self._core(tests, best.subset, n), p_value=best.p_value * trials)
        return None

    def _core(self, tests: Tests, subset: tuple[int, ...], n: int) -> tuple[int, ...]:
        """Drop the members that only rode along: the best of n useless partners looks useful."""
        while len(subset) > 1:
            weakest = max((tests.of((j,), _others(subset, j)) for j in subset), key=_weakness)
            if weakest.p_value * n <= self.level:
                break
            subset = _others(subset, *weakest.subset)
        return subset

    def _without_redundant(self, groups: list[Evidence]) -> list[Evidence]:
        while len(chosen := _columns(groups)) > 1:
            weakest = max((self._beside(j, _others(chosen, j)) for j in chosen), key=_weakness)
            if weakest.p_value * len(chosen) <= self.level:
                break
            thinned = (group._replace(subset=_others(group.subset, *weakest.subset)) for group in groups)
            groups = [group for group in thinned if group.subset]
        return groups

    def _beside(self, member: int, given: tuple[int, ...]) -> Evidence:
        dataset, roles = self.dataset.narrowed(Roles((member,), self.roles.target, given))
        return Tests(dataset, roles).of(roles.members)._replace(subset=(member,))


def _columns(groups: list[Evidence]) -> tuple[int, ...]:
    return tuple(j for group in groups for j in group.subset)


def _others(subset: tuple[int, ...], member: int) -> tuple[int, ...]:
    return tuple(j for j in subset if j != member)


def _weakness(evidence: Evidence) -> tuple[float, float]:
    return evidence.p_value, -evidence.bits
