"""Call other libraries, so that what goes wrong in them reaches the user as advice."""

from collections.abc import Iterator
from contextlib import contextmanager

from infoscape.errors import InfoscapeError


@contextmanager
def needing(package: str, job: str) -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ImportError:
        raise InfoscapeError(f"{job} needs {package}. Install it with: pip install {package}") from None


@contextmanager
def reading(what: str, package: str) -> Iterator[None]:
    """`package` is the one to install if an import fails."""
    try:
        with needing(package, f"Reading {what}"):
            yield
    except (InfoscapeError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file, and few are documented
        raise InfoscapeError(f"It cannot be read as {what}: {str(error).rstrip('.')}.") from None
