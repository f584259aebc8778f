"""The errors and warnings of the package, and the checks that every layer shares."""

import difflib
import os
import warnings
from collections.abc import Collection, Iterable
from inspect import currentframe
from numbers import Integral, Real

_PACKAGE_FOLDER = os.path.dirname(__file__)


class InfoscapeError(ValueError):
    """Input that cannot be used. The message names the cause and the fix."""


class InfoscapeWarning(UserWarning):
    """Something about the data that the result alone does not show."""


def notify(message: str) -> None:
    """Warn, pointing at the caller's line outside this package."""
    frame, level = currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InfoscapeWarning, stacklevel=level)


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote items for a message, cutting a long list short."""
    quoted = [repr(item) for item in items]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def unknown(what: str, value: object, choices: Collection[object], most: int = 20) -> InfoscapeError:
    close = difflib.get_close_matches(str(value), [str(choice) for choice in choices], n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return InfoscapeError(f"Unknown {what} {value!r}.{guess} Choose from {listing(choices, most)}.")


def check_choice(what: str, value: object, choices: Collection[object]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise unknown(what, value, choices)


def share(what: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InfoscapeError(f"{what} must be a number between 0 and 1, not {value!r}.")
    return float(value)


def whole_number(what: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InfoscapeError(f"{what} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def in_largest_unit(amount: float, units: dict[str, float]) -> str:
    name = next((name for name, unit in units.items() if amount >= unit), list(units)[-1])
    value = amount / units[name]
    return f"{value:,.{int(value < 10)}f} {name}"


def in_bytes(amount: float) -> str:
    return in_largest_unit(amount, {"TB": 1e12, "GB": 1e9, "MB": 1e6, "kB": 1e3, "bytes": 1}) if amount else "none"
