"""What a job would need, from a dry run."""

import math
from dataclasses import dataclass

from infoscape.engine.budget import counted
from infoscape.errors import in_bytes, in_largest_unit


@dataclass(frozen=True, repr=False)
class Forecast:
    """What a job would need.

    Attributes
    ----------
    subsets
        How many it visits in one pass, with those of the lower orders that its measure needs.
    memory, disk
        In bytes, beside the table itself. Disk is used only with a store.
    seconds
        The whole job on `threads` threads, scaled from a sample of its blocks that was timed on this machine.
    threads
        Those of this machine, or of the cluster.
    obstacle
        Why the job would be refused, or None.
    """

    subsets: int
    memory: int
    disk: int
    seconds: float
    threads: int
    obstacle: str | None

    def __repr__(self) -> str:
        lines = [f"subsets  {counted(self.subsets)}"]
        if math.isfinite(self.seconds):
            threads = f"{self.threads:,} thread{'s' * (self.threads > 1)}"
            lines += [f"memory   {in_bytes(self.memory)}", f"disk     {in_bytes(self.disk)}"]
            lines += [f"time     about {_duration(self.seconds)} on {threads}"]
        return "\n".join([*lines, self.obstacle] if self.obstacle else lines)


def _duration(seconds: float) -> str:
    return in_largest_unit(seconds, {"days": 86400, "h": 3600, "min": 60, "s": 1, "ms": 1e-3})
