"""Moved to data/serial.py."""

from infoscape.data.serial import MOST_ROWS_JUDGED, unshuffleable

__all__ = ["MOST_ROWS_JUDGED", "unshuffleable"]
