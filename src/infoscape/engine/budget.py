"""Refuse a job that cannot fit, before it starts."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from infoscape.engine.runner import GPU_CORES, MOST_UNMAPPED_BYTES, Runner
from infoscape.errors import InfoscapeError, in_bytes
from infoscape.files.maps import free_bytes
from infoscape.files.memory import free_memory
from infoscape.lattice.ranks import MOST_SUBSETS

MOST_SECONDS = 30 * 86400
MEMORY_SHARE = 0.8
SURELY_FITS = 2**24


class Demand(NamedTuple):
    subsets: int
    bytes: int
    """Of memory."""
    seconds: float
    """On one core."""
    tables: int = 0
    """The share of `bytes` that a store would keep on disk."""
    disk: int = 0

    def stored(self) -> "Demand":
        """What the job needs with a store. A few small tables still stay in memory."""
        in_memory = self.bytes - self.tables + min(self.tables, 4 * MOST_UNMAPPED_BYTES)
        return self._replace(bytes=in_memory, tables=0, disk=self.tables)

    def obstacle(self, threads: float, room: float = math.inf) -> str | None:
        """Why the job cannot run, if it cannot. `room` is the disk that it may use."""
        if self.subsets > MOST_SUBSETS:
            return "more than can ever be visited"
        if self.bytes > SURELY_FITS and self.bytes > (free := MEMORY_SHARE * free_memory()):
            return f"which need {in_bytes(self.bytes)} of memory, and {in_bytes(free)} can be used"
        if self.disk > room:
            return f"which need {in_bytes(self.disk)} of disk, where the store has room for {in_bytes(room)}"
        if self.seconds / threads > MOST_SECONDS:
            return f"which would take about {self.seconds / threads / 86400:,.0f} days (the limit is 30)"
        return None


def require_fit(
    demand_at: Callable[[int], Demand], order: int, threads: float, advice: str, room: float = math.inf
) -> Demand:
    """The demand up to `order`. If that is too much, raise with `advice` filled in by an order that fits."""
    demand = demand_at(order)
    obstacle = demand.obstacle(threads, room)
    if obstacle is None:
        return demand
    fitting = next(lower for lower in range(1, order + 1) if demand_at(lower).obstacle(threads, room)) - 1
    fix = advice.format(order=fitting) if fitting or "{order}" not in advice else "Use fewer columns or permutations."
    raise InfoscapeError(f"This job has {counted(demand.subsets)} subsets, {obstacle}. {fix}")


def require_place(demand_at: Callable[[int], Demand], order: int, runner: Runner, advice: str) -> Demand:
    """As `require_fit`, for a job that can take a store and a cluster. A cluster may grow, so its time has no limit."""
    threads = math.inf if runner.cluster else GPU_CORES if runner.on_gpu else runner.threads
    if runner.store:
        if demand_at(order).stored().disk > runner.store.room():
            advice = f"Free some space, or put the store on another disk. Or: {advice[0].lower()}{advice[1:]}"
        return require_fit(lambda k: demand_at(k).stored(), order, threads, advice, runner.store.room())
    if (demand := demand_at(order)).obstacle(threads) is None:
        return demand
    if demand.stored().obstacle(threads, free_bytes(Path().absolute())) is None:
        advice = f"With store= (--store), its tables would fit on disk. Or: {advice[0].lower()}{advice[1:]}"
    return require_fit(demand_at, order, threads, advice)


def counted(subsets: int) -> str:
    return f"{subsets:,}" if subsets < 10**18 else f"about 10^{math.log10(subsets):.0f}"
