"""Paths, complexes and persistence of a landscape."""

from dataclasses import replace
from functools import partial
from math import comb
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from infoscape.api.landscapes import landscape
from infoscape.api.preparation import Table, announce, table_question
from infoscape.api.quantities import Options
from infoscape.data.columns import Array
from infoscape.data.gaps import POLICIES
from infoscape.engine.budget import Demand, require_fit
from infoscape.engine.runner import Runner
from infoscape.errors import InfoscapeError, check_choice, listing, share, whole_number
from infoscape.estimators.binned import Binned
from infoscape.estimators.choice import chosen
from infoscape.heuristics.pools import Extend, extending
from infoscape.heuristics.updates import extensions_of
from infoscape.lattice.measures import MEASURES
from infoscape.results.details import checked_base, details_of
from infoscape.results.landscapes import Landscape
from infoscape.topology.complexes import InformationComplex
from infoscape.topology.descent import STEP_SECONDS, Descent, closure
from infoscape.topology.noise import SlopeTest
from infoscape.topology.paths import GreedyWalk, paths_frame
from infoscape.topology.persistence import DISTANCE, MONOTONE, persistence_pairs
from infoscape.topology.steps import Steps
from infoscape.topology.thresholds import check_threshold

if TYPE_CHECKING:
    import pandas as pd

USUAL_PATH_ORDERS = (3, 4, 5)
LONGEST_UPDATED_PATH = 10
BYTES_PER_CLIMBED_SUBSET = 64


def information_paths(
    data: Any,
    direction: str = "highest",
    *,
    measure: str = "co_information",
    threshold: float | None = 0.0,
    level: float = 0.05,
    starts: Any = None,
    max_order: int | None = None,
    columns: Any = None,
    **options: Unpack[Options],
) -> "pd.DataFrame":
    """The greedy path from each column, longest first.

    The frame has the `path`, its `length`, its `values` and their `slopes`, how many of its leading columns are
    `significant`, and its `critical_dimension`: its length, or missing if only `max_order` stopped it.

    Parameters
    ----------
    data
        A landscape, or a table with the keywords of `landscape`. On a table, only the entropies that the paths
        need are computed.
    direction
        Each step adds the column that gives the "highest" or the "lowest" value.
    measure
        "co_information" or "entropy".
    threshold
        A path stops where its co-information would drop, or its entropy change, by less than this. None cuts
        each path to its significant columns.
    level
        The significance level of the test on the slopes, shared among all steps of one order.
    starts
        Start from these columns only.
    max_order
        The longest path. By default that of the landscape, or on a table 3 to 5 as its rows allow.
    """
    check_choice("direction", direction, ("highest", "lowest"))
    check_choice("measure", measure, ("co_information", "entropy"))
    check_threshold(threshold)
    level = share("level", level)
    land = _given_landscape(data, max_order, columns, options) or _unstored(data, max_order, columns, options)
    with Runner(land._n_jobs, options.get("progress", "auto")) as runner:
        steps = Steps(land, runner)
        places = np.flatnonzero(steps.levels > 1).tolist() if starts is None else _places(land, starts)
        test = SlopeTest(steps, level, is_anchored=False)
        walk = GreedyWalk(steps, _extender(steps, measure), test, measure, direction, threshold)
        paths = walk.paths(places, land.max_order)
    announce(test.notes if threshold is None else [])
    frame = paths_frame(paths, land.columns)
    frame.attrs = {"measure": measure, "direction": direction, "units": land.units, "method": land.method}
    return frame


def information_complex(
    data: Any,
    threshold: float | None = None,
    *,
    level: float = 0.05,
    target: Any = None,
    max_order: int | None = None,
    columns: Any = None,
    **options: Unpack[Options],
) -> InformationComplex:
    """The simplicial complex of all paths along which the co-information falls.

    Parameters
    ----------
    data
        A landscape, or a table with the keywords of `landscape`.
    threshold
        A step descends if the co-information drops by more than this. By default, the drop must be beyond its
        sampling noise, and the added column must depend on the set.
    level
        The significance level of those two tests, shared among all steps of one order.
    target
        Start every path from this column.
    max_order
        Cut the landscape at this order.
    """
    check_threshold(threshold)
    level = share("level", level)
    land = _given_landscape(data, max_order, columns, options) or landscape(data, max_order, columns=columns, **options)
    n, anchors = len(land.columns), _places(land, target)
    if target is not None and len(anchors) != 1:
        raise InfoscapeError(f"Paths start from one target column, not {len(anchors)}. Name one.")
    with Runner(land._n_jobs, options.get("progress", "auto")) as runner:
        demand = require_fit(lambda k: _complex_demand(n, k), land.max_order, runner.threads, "Use max_order={order}.")
        runner.expect(demand.seconds)
        steps = Steps(land, runner)
        rule = SlopeTest(steps, level, bool(anchors)) if threshold is None else threshold
        tiers = list(Descent(steps, rule).tiers(np.array(anchors or range(n))))
        is_face, facets = closure(n, tiers, runner)
    announce(notes := rule.notes if isinstance(rule, SlopeTest) else [])
    if is_truncated := len(tiers) == land.max_order < n:
        notes.append(f"Paths were cut at order {land.max_order}, where the landscape stops.")
    return InformationComplex(
        **details_of(replace(land, notes=(*land.notes, *notes))),
        columns=land.columns,
        target=land.columns[anchors[0]] if anchors else None,
        threshold=threshold,
        level=level if threshold is None else None,
        is_truncated=is_truncated,
        _tiers=tiers,
        _is_face=is_face,
        _facets=facets,
    )


def information_persistence(
    data: Any, measure: str = DISTANCE, *, max_dimension: int = 1, columns: Any = None, **options: Unpack[Options]
) -> "pd.DataFrame":
    """The persistence diagram of a filtration of the columns. It needs the extra "persistence".

    The frame has a row for each class: its `dimension`, `birth` and `death`, and the `birth_subset` and
    `death_subset` that cause them. Within a dimension the longest lives come first.

    Parameters
    ----------
    data
        A landscape, or a table with the keywords of `landscape`.
    measure
        "information_distance" gives the Vietoris-Rips filtration of H(i, j) - I(i; j). With "entropy",
        "total_correlation", "dual_total_correlation" or "s_information", each subset enters at its own value.
    max_dimension
        The highest homology: 0 for components, 1 for loops, 2 for cavities.
    """
    import pandas as pd

    check_choice("measure", measure, (DISTANCE, *MONOTONE))
    order = 2 + whole_number("max_dimension", max_dimension, least=0) * (measure != DISTANCE)
    land = _given_landscape(data, None, columns, options) or _unstored(data, order, columns, options)
    frame = pd.DataFrame(persistence_pairs(land, measure, max_dimension))
    frame.attrs = {"measure": measure, "units": land.units, "method": land.method}
    return frame


def _given_landscape(data: Any, max_order: int | None, columns: Any, options: Options) -> Landscape | None:
    """The landscape that the user passed, cut at `max_order`, or None for a table."""
    if not isinstance(data, Landscape):
        return None
    passed = [*options] if columns is None else [*options, "columns"]
    if settled := [key for key in passed if key not in ("n_jobs", "progress")]:
        raise InfoscapeError(f"A landscape has already settled {listing(settled)}. Pass the table instead.")
    if max_order is not None:
        data._roles(whole_number("max_order", max_order), None, None)
    return replace(data, max_order=max_order or data.max_order, _n_jobs=options.get("n_jobs", data._n_jobs))


def _unstored(data: Any, max_order: int | None, columns: Any, options: Options) -> Landscape:
    """A landscape that holds no entropies, and estimates what it is asked for."""
    if unknown := set(options) - set(Options.__annotations__):
        raise TypeError(f"Unexpected keyword {listing(sorted(unknown))}.")
    check_choice("missing", missing := options.get("missing", "drop"), POLICIES)
    table = Table.of(data, options.get("categorical"), options.get("weights"))
    estimator = chosen(options.get("estimator", "auto"), table.dataset) or Binned()
    question = table_question(table, missing, None if columns is None else table.dataset.lookup.positions(columns))
    if max_order is None:
        supported = (k for k in USUAL_PATH_ORDERS if estimator.supports(question.dataset, question.roles, k))
        max_order = max(supported, default=USUAL_PATH_ORDERS[0])
    order = min(whole_number("max_order", max_order), len(question.roles.members))
    dataset, details = question.prepared(estimator, order, checked_base(options.get("base", 2)))
    announce(details.notes)
    return Landscape(
        **details_of(details),
        max_order=order,
        random_state=whole_number("random_state", options.get("random_state", 0), least=0),
        _dataset=dataset,
        _members=question.roles.members,
        _entropies=[],
        _alone=[],
        _n_jobs=options.get("n_jobs"),
    )


def _extender(steps: Steps, measure: str) -> Extend:
    """Where counts are not stored, all the columns that could join a set share the work on that set."""
    afresh, land = extending(partial(steps.values, measure), steps.n), steps.land
    if land._entropies or not steps.counts_cells:
        return afresh
    extensions = extensions_of(land._source, MEASURES[measure])

    def extend(sets: Array) -> Array:
        if sets.shape[1] >= LONGEST_UPDATED_PATH:
            return afresh(sets)
        return land._from_bits(extensions.ordered_as(land._members, sets, steps.runner).values)

    return extend


def _places(land: Landscape, columns: Any) -> list[int]:
    return [land._members.index(position) for position in land._positions(columns)]


def _complex_demand(n: int, order: int) -> Demand:
    sizes = [comb(n, k) for k in range(1, order + 1)]
    n_steps = sum(k * size for k, size in enumerate(sizes, 1))
    return Demand(sum(sizes), BYTES_PER_CLIMBED_SUBSET * max(sizes) + 2 * sum(sizes), 2 * STEP_SECONDS * n_steps)
