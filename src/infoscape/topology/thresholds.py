"""The check of a threshold on drops or weights."""

from math import inf
from numbers import Real

from infoscape.errors import InfoscapeError


def check_threshold(threshold: object) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= float(threshold) < inf):
        raise InfoscapeError(f"threshold must be None or a finite number of at least 0, not {threshold!r}.")
