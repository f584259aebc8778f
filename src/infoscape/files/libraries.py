"""Call other libraries' readers, so that what goes wrong in them reaches the user as advice."""

from collections.abc import Iterator
from contextlib import contextmanager

from infoscape.errors import InfoscapeError


@contextmanager
def reading(what: str, package: str) -> Iterator[None]:
    """`package` is the one to install if an import fails."""
    try:
        yield
    except ImportError:
        raise InfoscapeError(f"Reading {what} needs {package}. Install it with: pip install {package}") from None
    except (InfoscapeError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file, and few are documented
        raise InfoscapeError(f"It cannot be read as {what}: {str(error).rstrip('.')}.") from None
