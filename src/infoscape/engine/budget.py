"""Refuse a job that cannot fit, before it starts."""

import math
from collections.abc import Callable
from typing import NamedTuple

import psutil

from infoscape.errors import InfoscapeError
from infoscape.lattice.ranks import MOST_SUBSETS

MOST_SECONDS = 30 * 86400
MEMORY_SHARE = 0.8
SURELY_FITS = 2**24


class Demand(NamedTuple):
    subsets: int
    bytes: int
    seconds: float
    """On one core."""

    def obstacle(self, threads: int) -> str | None:
        """Why the job cannot run, if it cannot."""
        if self.subsets > MOST_SUBSETS:
            return "more than can ever be visited"
        if self.bytes > SURELY_FITS and self.bytes > (free := MEMORY_SHARE * psutil.virtual_memory().available):
            return f"which need {self.bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB can be used"
        if self.seconds / threads > MOST_SECONDS:
            return f"which would take about {self.seconds / threads / 86400:,.0f} days (the limit is 30)"
        return None


def require_fit(demand_at: Callable[[int], Demand], order: int, threads: int, advice: str) -> Demand:
    """The demand up to `order`. If that is too much, raise with `advice` filled in by an order that fits."""
    demand = demand_at(order)
    obstacle = demand.obstacle(threads)
    if obstacle is None:
        return demand
    fitting = next(lower for lower in range(1, order + 1) if demand_at(lower).obstacle(threads)) - 1
    count = f"{demand.subsets:,}" if demand.subsets < 10**18 else f"about 10^{math.log10(demand.subsets):.0f}"
    fix = advice.format(order=fitting) if fitting or "{order}" not in advice else "Use fewer columns or permutations."
    raise InfoscapeError(f"This job has {count} subsets, {obstacle}. {fix}")
