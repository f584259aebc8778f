"""Libraries that only an optional extra installs."""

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
