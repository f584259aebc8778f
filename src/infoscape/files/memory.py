"""Refuse a file that memory cannot hold, before the system ends the process for it."""

from infoscape.errors import InfoscapeError

FEWEST_BYTES_CHECKED = 10**8
ADVICE = "Save fewer rows or columns to a new file."


def require_memory(needed: float) -> None:
    if needed > FEWEST_BYTES_CHECKED:
        import psutil

        if needed > (free := psutil.virtual_memory().available):
            raise InfoscapeError(
                f"Reading it needs {needed / 1e9:,.1f} GB of memory or more, and {free / 1e9:,.1f} GB is free. {ADVICE}"
            )
