"""Charts of how a measure is spread over the subsets of each order."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from math import comb
from typing import Any, NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import MOST_ALONE
from infoscape.lattice.measures import measure_named
from infoscape.plot.charts import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    RED,
    Axis,
    Cells,
    Chart,
    Labels,
    Line,
    Mark,
    Patches,
    Points,
    Scale,
    boxes,
    padded,
    palette,
    short,
)
from infoscape.plot.wording import as_tuple, capital, with_roles, with_units
from infoscape.results.landscapes import Landscape

BINS = 80
ORDER = "Order (columns in a subset)"
HALF_BAR, HALF_BAND = 0.25, 0.42


class Spread(NamedTuple):
    """What a stream of values comes to. A landscape may outgrow memory, so charts never hold its values."""

    size: int
    total: float
    low: float
    high: float

    @classmethod
    def of(cls, stream: Iterable[Array]) -> "Spread":
        size, total, low, high = 0, 0.0, np.inf, -np.inf
        for values in stream:
            size, total = size + len(values), total + values.sum()
            low, high = values.min(initial=low), values.max(initial=high)
        return cls(size, total, low, high)

    @property
    def mean(self) -> float:
        return self.total / self.size if self.size else np.nan


def _ends(spreads: Iterable[Spread]) -> Array:
    return np.array([(spread.low, spread.high) for spread in spreads])


class Layers:
    """A measure on the subsets of each order of a landscape."""

    def __init__(
        self,
        land: Landscape,
        measure: str,
        orders: int | Iterable[int] | None = None,
        target: Any = None,
        given: Any = None,
        conditional: bool = False,
    ) -> None:
        self.land, self.measure, self.conditional = land, measure, conditional
        self.roles: dict[str, Any] = {"target": as_tuple(target), "given": as_tuple(given)}
        self.n_fixed = sum(map(len, self.roles.values())) + conditional
        if conditional and (measure != "co_information" or self.n_fixed > 1):
            raise InfoscapeError("conditional=True is for co_information with no target or given. Use given=column.")
        self.orders = np.array(sorted(as_tuple(orders)) or self._usual_orders())
        self.subject = with_roles(measure, target, given) + (" given one more column" if conditional else "")
        self.label, self.null = with_units(measure, land), ""

    def _usual_orders(self) -> range:
        """The dependence of a single column is zero or its entropy, which would dwarf the rest."""
        definition, highest = measure_named(self.measure), self.land.max_order - self.n_fixed
        is_alone = definition.is_dependence and not self.roles["target"]
        lowest = max(definition.least_order, min(1 + is_alone, highest))
        return range(lowest, max(lowest, min(2, highest) if is_alone and definition.pairwise else highest) + 1)

    def stream(self, order: int) -> Iterator[Array]:
        """The finite values of an order, a block at a time."""
        land = self.land
        every = land._conditional_stream(order) if self.conditional else land._stream(self.measure, order, **self.roles)
        return (values[np.isfinite(values)] for _, values in every)

    @cached_property
    def spreads(self) -> list[Spread]:
        return [Spread.of(self.stream(order)) for order in self.orders.tolist()]

    @property
    def omission(self) -> str:
        n = len(self.land.columns) - sum(map(len, self.roles.values()))
        total = sum(comb(n, order) * (n - order if self.conditional else 1) for order in self.orders.tolist())
        missing = total - sum(spread.size for spread in self.spreads)
        return f" (not drawn: {missing:,} infinite or undefined)" if missing else ""

    @property
    def means(self) -> Array:
        return np.array([spread.mean for spread in self.spreads])

    @property
    def x(self) -> Axis:
        return Axis(ORDER, limits=(self.orders[0] - 0.5, self.orders[-1] + 0.5), is_whole=True)

    def counts(self, edges: Array) -> Array:
        histogram = partial(np.histogram, bins=len(edges) - 1, range=(edges[0], edges[-1]))
        return np.array([sum(histogram(part)[0] for part in self.stream(order)) for order in self.orders.tolist()])

    def band(self, chance: bool | int) -> Array:
        """Rows of order, low, mean and high; none if `chance` is false."""
        if not chance:
            return np.empty((4, 0))
        roles = {"given": self.land.columns[:1]} if self.conditional else self.roles
        band = self.land.chance_band(self.measure, None if chance is True else chance, **roles)
        self.null = band.attrs["null"]
        return band[band["order"].isin(self.orders)][["order", "low", "mean", "high"]].to_numpy().T

    def undersampled(self, limits: tuple[float, float]) -> list[Mark]:
        with suppress(InfoscapeError):  # only counts have cells
            orders = self.orders[self.land.undersampling()["undersampled"].to_numpy()[self.orders + self.n_fixed - 1]]
            if len(orders):
                return [
                    Patches(boxes(orders[:1] - 0.5, orders[-1:] + 0.5, *np.array(limits)), "undersampled", ORANGE, 0.15)
                ]
        return []


def landscape_chart(layers: Layers, chance: bool | int) -> Chart:
    at, low, _, high = layers.band(chance)
    limits = padded(_ends(layers.spreads), low, high)
    edges = np.linspace(*limits, BINS + 1)
    counts = np.zeros((BINS, 2 * len(layers.orders) - 1))
    counts[:, ::2] = layers.counts(edges).T  # the odd columns are the gaps between bars
    marks = layers.undersampled(limits)
    name = "range by chance" + (f", given {short(layers.land.columns[0])}" if layers.conditional else "")
    name += " (circular shifts)" if "shifts" in layers.null else ""
    marks += [Patches(boxes(at - HALF_BAND, at + HALF_BAND, low, high), name)] if len(at) else []
    marks += [_counted((layers.orders[:, None] + [-HALF_BAR, HALF_BAR]).ravel(), edges, counts)]
    marks += [Line(layers.orders, layers.means, "", RED), Points(layers.orders, layers.means, "mean", RED)]
    return Chart(f"Landscape of {layers.subject}{layers.omission}", layers.x, Axis(layers.label, limits=limits), marks)


def histograms_chart(layers: Layers) -> Chart:
    edges = np.linspace(*padded(_ends(layers.spreads)), BINS // 2 + 1)
    marks = [
        Line(np.repeat(edges, 2), np.pad(np.repeat(counts / max(1, counts.sum()), 2), 1), f"order {order}", colour)
        for order, counts, colour in zip(layers.orders, layers.counts(edges), palette(len(layers.orders)), strict=True)
    ]
    return Chart(
        f"{capital(layers.subject)}, by order{layers.omission}",
        Axis(layers.label),
        Axis("Share of the order's subsets"),
        marks,
    )


def mean_path_chart(layers: Layers, chance: bool | int) -> Chart:
    (at, _, by_chance, _), orders, means = layers.band(chance), layers.orders, layers.means
    limits = padded(means, means / orders, by_chance)
    marks = layers.undersampled(limits)
    lines = [("mean", orders, means, BLUE), ("rate: mean / order", orders, means / orders, RED)]
    for name, x, y, colour in lines + ([("mean by chance", at, by_chance, GREY)] if len(at) else []):
        marks += [Line(x, y, name, colour, is_dashed=colour != BLUE), Points(x, y, "", colour)]
    return Chart(f"Mean path of {layers.subject}", layers.x, Axis(layers.label, limits=limits), marks)


def entropy_energy_chart(land: Landscape, orders: int | Iterable[int] | None) -> Chart:
    listed = sorted(as_tuple(orders)) or list(range(1, land.max_order + 1))

    def pairs(order: int) -> Iterator[Array]:
        for _, values in land._streams(("entropy", "total_correlation"), order):
            yield values[:, np.isfinite(values).all(axis=0)]

    spreads = [[Spread.of(pair[row] for pair in pairs(order)) for order in listed] for row in (0, 1)]
    limits, (x, y) = [padded(_ends(own)) for own in spreads], np.array([[s.mean for s in own] for own in spreads])
    counts = sum((np.histogram2d(h, g, BINS, limits)[0] for order in listed for h, g in pairs(order)), np.zeros(1))
    marks: list[Mark] = [
        _counted(np.linspace(*limits[0], BINS + 1), np.linspace(*limits[1], BINS + 1), counts.T),
        Points(x, y, "mean of an order", RED, 8),
        Labels(x, y, list(map(str, listed)), size=10),
    ]
    free_energy = Axis(f"Free energy: total correlation ({land.units})")
    return Chart("Entropy against energy", Axis(with_units("entropy", land)), free_energy, marks)


def undersampling_chart(land: Landscape) -> Chart:
    table, layers, limits = land.undersampling(), Layers(land, "entropy"), (-0.03, 1.03)
    marks = layers.undersampled(limits)
    marks += [Line(np.array(layers.x.limits), np.full(2, MOST_ALONE), "limit for rows alone", BLACK, 1, True)]
    for column, name, colour in (("saturated", "subsets saturated", RED), ("alone", "rows alone in their cell", BLUE)):
        shares = table[column].to_numpy()
        marks += [Line(layers.orders, shares, name, colour), Points(layers.orders, shares, "", colour)]
    return Chart(f"Undersampling of {land.rows:,} rows", layers.x, Axis("Share", limits=limits), marks)


def _counted(x: Array, y: Array, counts: Array) -> Cells:
    return Cells(x, y, np.where(counts > 0, counts, np.nan), Scale("Subsets", 1, max(10, counts.max()), "log"))
