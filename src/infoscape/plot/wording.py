"""Measures and roles, as titles and labels name them."""

from collections.abc import Iterable
from typing import Any

from infoscape.lattice.measures import measure_named
from infoscape.plot.charts import joined
from infoscape.results.details import Details


def spoken(measure: str) -> str:
    """As in a sentence: "co-information", "O-information", "total correlation"."""
    for prefix in ("co", "O", "S"):
        if measure.startswith(f"{prefix.lower()}_"):
            measure = f"{prefix}-{measure[len(prefix) + 1 :]}"
    return measure.replace("_", " ")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def with_units(measure: str, result: Details) -> str:
    return capital(spoken(measure)) + ("" if measure_named(measure).unitless else f" ({result.units})")


def units_after(measure: str, result: Details) -> str:
    """What follows a number."""
    return "" if measure_named(measure).unitless else f" {result.units}"


def amount(value: float, measure: str, result: Details) -> str:
    return f"{value:.3g}{units_after(measure, result)}"


def p_text(p: float) -> str:
    """Far in its tail, a fitted law's digits mean nothing."""
    return "p < 1e-06" if p < 1e-6 else "p > 0.99" if 0.99 < p < 1 else f"p = {p:.2g}"


def as_tuple(columns: Any) -> tuple[Any, ...]:
    """No column, one column or several."""
    if columns is None:
        return ()
    return (columns,) if isinstance(columns, str) or not isinstance(columns, Iterable) else tuple(columns)


def with_roles(measure: str, target: Any, given: Any) -> str:
    roles = {"with": as_tuple(target), "given": as_tuple(given)}
    return spoken(measure) + "".join(f" {word} {joined(names)}" for word, names in roles.items() if names)
