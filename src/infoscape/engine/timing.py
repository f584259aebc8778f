"""Estimate a job's time on this machine, by timing a sample of its blocks."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from infoscape.engine.evaluation import direct_evaluator, pass_seconds
from infoscape.engine.jobs import Pass
from infoscape.engine.ranking import Ranker
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep
from infoscape.estimators.base import Estimates
from infoscape.kernels.faces import over_faces
from infoscape.lattice.ranks import Block, binomials

SAMPLES = 16
MOST_SAMPLING_SECONDS = 1.0
FRESH_VALUES = 2**23
GOLDEN = 0.6180339887


class Sampled(NamedTuple):
    """A pass, and the function that does one of its blocks."""

    of: Pass
    function: Callable[[Block], object]


def warm_seconds(action: Callable[[], object]) -> float:
    """The first call may compile kernels and lay data out, so the second is timed."""
    action()
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def sampled_seconds(work: Sequence[Sampled], runner: Runner) -> float:
    """On one core. Blocks are sampled in proportion to their modelled cost, which their timings then scale."""
    costs = np.array([each.of.whole.size * each.of.seconds for each in work])
    ends, ratios, spent = np.cumsum(costs), list[float](), 0.0
    while len(ratios) < SAMPLES and spent < MOST_SAMPLING_SECONDS:
        moment = (0.5 + GOLDEN * len(ratios)) % 1 * ends[-1]
        of, function = work[index := int(np.searchsorted(ends, moment))]
        size, rank = runner.block_size(of), int((1 - (ends[index] - moment) / costs[index]) * (of.whole.size - 1))
        block = of.whole.part(rank - rank % size, rank - rank % size + size)
        seconds = warm_seconds(partial(function, block))
        ratios.append(seconds / (block.size * of.seconds))
        spent += seconds
    return float(np.mean(ratios) * ends[-1])


def sweep_seconds(sweep: Sweep, runner: Runner) -> float:
    """On one core, without building any table. On a cluster, it counts the tables of every worker."""
    work = []
    for whole, is_direct, seconds in sweep.loads:
        formula = sweep.measure.formula(whole.order, sweep.has_target) if is_direct else None
        function = direct_evaluator(sweep.model, formula) if formula else sweep.model.entropies
        work.append(Sampled(Pass(whole, seconds, formula.n_terms + whole.order if formula else 1), function))
    over_tables = sweep.demand().seconds - sum(load.whole.size * load.seconds for load in sweep.loads)
    seconds = sampled_seconds(work, runner) + over_tables * _pass_factor()
    repeats = runner.cluster.n_sharing(seconds) - 1 if runner.cluster else 0
    return seconds * (1 + repeats * sweep.tabled_seconds / sweep.demand().seconds)


def keeping_seconds() -> float:
    """What it takes to write one value into fresh memory, which rivals the quickest estimates."""
    return warm_seconds(lambda: np.ones(FRESH_VALUES)) / FRESH_VALUES


def _pass_factor() -> float:
    """How much longer than modelled this machine takes to sum the faces of a block and rank it."""
    block, table = Block.whole(22, 6), np.random.default_rng(0).random(Block.whole(22, 6).size)
    reduce = Ranker(1, "highest", 1).of(block)

    def rehearse() -> None:
        faces = over_faces(table, binomials(block.n, block.order), block.first(), block.size, False)
        reduce(block, Estimates(2 * table + 3 * faces))

    return min(warm_seconds(rehearse) for _ in range(3)) / (block.size * pass_seconds(block.order))
