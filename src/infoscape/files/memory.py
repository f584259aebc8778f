"""How much memory this process can still take, so that a job is refused before the system ends it."""

from collections.abc import Iterator
from pathlib import Path

from infoscape.errors import InfoscapeError, in_bytes

FEWEST_BYTES_CHECKED = 10**8
ADVICE = "Save fewer rows or columns to a new file."
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def free_memory() -> int:
    """In bytes. A container or a batch system may grant less than the machine has."""
    import psutil

    used = psutil.Process().memory_info().rss
    return max(0, min([psutil.virtual_memory().available, *(limit - used for limit in _group_limits())]))


def require_memory(needed: float) -> None:
    if needed > FEWEST_BYTES_CHECKED and needed > (free := free_memory()):
        raise InfoscapeError(
            f"Reading it needs {in_bytes(needed)} of memory or more, and {in_bytes(free)} is free. {ADVICE}"
        )


def _group_limits() -> Iterator[int]:
    """Of Linux's control groups, version 2 or 1, from this process's own up to the root."""
    files = {"": (GROUPS, "memory.max"), "memory": (GROUPS / "memory", "memory.limit_in_bytes")}
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller in files:
            (root, file), own = files[controller], Path(name.lstrip("/"))
            paths = (root / group / file for group in (own, *own.parents))
            texts = (path.read_text().strip() for path in paths if path.exists())
            yield from map(int, filter(str.isdigit, texts))
