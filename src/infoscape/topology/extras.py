"""Libraries that only an optional extra installs."""

from importlib import import_module
from typing import Any

from infoscape.errors import InfoscapeError


def optional_module(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InfoscapeError(f"This needs {name}. Install it with: pip install {name}") from None
