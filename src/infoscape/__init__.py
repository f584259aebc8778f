"""Find which groups of variables in a table depend on each other, how, and whether the finding is real."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from infoscape.errors import InfoscapeError, InfoscapeWarning

if TYPE_CHECKING:
    from infoscape.api.public import *  # noqa: F403

__version__ = "0.1.0"


# The interface loads on first use, so that importing the package does not import Numba.
def __getattr__(name: str) -> Any:
    if name.startswith("_") and name != "__all__":
        raise AttributeError(f"module 'infoscape' has no attribute {name!r}")
    public = import_module("infoscape.api.public")
    globals().update({key: getattr(public, key) for key in public.__all__}, __all__=public.__all__)
    if name not in globals():
        raise AttributeError(f"module 'infoscape' has no attribute {name!r}")
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__getattr__("__all__"))
