"""How much of the expected work is done, as a bar on standard error."""

import sys
import time
from typing import TYPE_CHECKING, Literal

from infoscape.errors import InfoscapeError

if TYPE_CHECKING:
    import rich.progress

ProgressOption = bool | Literal["auto"]

QUIET_SECONDS = 1.0


class Progress:
    """Work is counted in its estimated seconds."""

    def __init__(self, wanted: ProgressOption) -> None:
        if wanted not in (True, False, "auto"):
            raise InfoscapeError(f"progress must be True, False or 'auto', not {wanted!r}.")
        self.wanted, self._started, self._done, self._expected = wanted, time.monotonic(), 0.0, 0.0
        self._bar: rich.progress.Progress | None = None

    def expect(self, seconds: float) -> None:
        self._expected = max(self._expected, self._done + seconds)

    def skip(self, seconds: float) -> None:
        """Work that an earlier run did must not look like speed."""
        self._expected -= seconds

    def advance(self, seconds: float) -> None:
        self._done += seconds
        if self._bar is None and self._should_show():
            self._bar = _started_bar(keep=self.wanted is True)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, total=max(self._expected, self._done))

    def stop(self, is_done: bool) -> None:
        if self._bar:
            if is_done:
                self._bar.update(self._bar.task_ids[0], completed=self._done, total=self._done)
            self._bar.stop()

    def _should_show(self) -> bool:
        if self.wanted != "auto":
            return self.wanted
        is_long = time.monotonic() - self._started > QUIET_SECONDS
        return is_long and ("ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()))


def _started_bar(keep: bool) -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        "Subsets",
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        transient=not keep,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar
