"""Refuse a result that a figure cannot draw."""

from typing import Any

from infoscape.errors import InfoscapeError


def check_result(result: object, kinds: type | tuple[type, ...], source: str) -> None:
    if not isinstance(result, kinds):
        raise InfoscapeError(f"This figure takes the result of {source}, not a {type(result).__name__}.")


def check_frame(frame: Any, column: str, source: str) -> None:
    if "units" not in getattr(frame, "attrs", ()) or column not in frame:
        raise InfoscapeError(f"This figure takes the frame that {source} returns.")
