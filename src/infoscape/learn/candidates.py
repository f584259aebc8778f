"""The subsets that the classifier may choose from, each at several resolutions."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from math import comb
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.engine.runner import Runner
from infoscape.lattice.ranks import Block
from infoscape.learn.screening import Screen, binned
from infoscape.learn.views import View

RESOLUTIONS = (2, 3, 4, 6, 10, 16, 32, 64)
ROWS_PER_CELL = 8
MOST_CANDIDATES = 2048
FEWEST_CANDIDATES = 64
CANDIDATE_WORK = 4e7
"""Candidates of one order and resolution, times rows, times classes."""
SCREEN_SECONDS = 2.0
PADDING = -1


class Candidates(NamedTuple):
    views: list[View]
    codes: Array
    """A row for each view."""
    subsets: Array
    """Rows of views, filled up with PADDING."""

    @property
    def levels(self) -> Array:
        return np.array([view.size for view in self.views], np.int64)


def candidates(
    dataset: Dataset, roles: Roles, resolutions: Sequence[int], max_order: int, runner: Runner
) -> Candidates:
    members = tuple(j for j in roles.members if len(dataset.columns[j].levels) + dataset.columns[j].n_missing > 1)
    max_order = min(max_order, len(members))
    indices: dict[tuple[int, bytes], int] = {}
    views: list[View] = []
    codes, found = [], [np.empty((0, max_order), np.int64)]
    for bins in resolutions if members else ():
        coarse, view_of = binned(dataset, bins), np.zeros(len(dataset.columns), np.int64)
        orders = list(_by_order(coarse, roles._replace(members=members), max_order, bins == resolutions[0], runner))
        for j in sorted({j for subsets in orders for j in np.unique(subsets).tolist()}):
            view = View.of(j, dataset.columns[j], coarse.columns[j])
            view_of[j] = indices.setdefault((j, b"" if view.edges is None else view.edges.tobytes()), len(views))
            if view_of[j] == len(views):
                views.append(view)
                codes.append(coarse.columns[j].codes)
        for subsets in orders:
            padding = ((0, 0), (0, max_order - subsets.shape[1]))
            found.append(np.pad(view_of[subsets], padding, constant_values=PADDING))
        if not orders or all(coarse.columns[j].edges is None for j in members):
            break  # finer bins would be too thin, or the same
    subsets = np.unique(np.vstack(found), axis=0) if views else found[0]
    return Candidates(views, np.array(codes, np.int32).reshape(len(views), len(dataset)), subsets)


def _by_order(dataset: Dataset, roles: Roles, max_order: int, is_coarsest: bool, runner: Runner) -> Iterator[Array]:
    """The subsets of each order that the rows can fill. The coarsest resolution asks for only a row a cell."""
    levels = np.array([len(column.levels) for column in dataset.columns], float)
    most_cells = len(dataset) / (1 if is_coarsest else ROWS_PER_CELL)
    top = int(np.clip(CANDIDATE_WORK / len(dataset) / levels[roles.target[0]], FEWEST_CANDIDATES, MOST_CANDIDATES))
    members, screen = np.array(roles.members), cache(partial(Screen, dataset, roles, runner))
    for order in range(1, max_order + 1):
        if np.median(levels[members]) ** order > most_cells and not is_coarsest:
            return
        if comb(len(members), order) <= top:
            subsets = members[Block.whole(len(members), order).subsets()]
        else:
            subsets = _screened(screen().affordable(order, SCREEN_SECONDS), order, top)
        yield subsets[levels[subsets].prod(axis=1) <= (np.inf if order == 1 and is_coarsest else most_cells)]


def _screened(screen: Screen, order: int, top: int) -> Array:
    """The most informative subsets, and the most synergistic, which strong single columns would crowd out."""
    if order == 1:
        return screen.best(1, top)
    return np.vstack([screen.best(order, top // 2, measure) for measure in ("mutual_information", "synergy")])
