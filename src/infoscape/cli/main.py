"""The entry point: dispatch, and turn errors and warnings into lines on standard error."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError

from infoscape import __version__
from infoscape.cli import commands, exporting, measuring, reports, searching
from infoscape.cli.printing import say
from infoscape.errors import InfoscapeError, InfoscapeWarning

BAD_INPUT = 2
INTERRUPTED = 130

app = App(
    name="infoscape",
    help="Find which groups of columns in a table depend on each other, and how.",
    version=__version__,
)
COMMANDS: tuple[Callable[..., None], ...] = (
    reports.analyze,
    commands.landscape,
    searching.scan,
    searching.search,
    measuring.measure,
    reports.report,
    exporting.export,
)
for place, function in enumerate(COMMANDS):
    app.command(function, sort_key=place)


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    with warnings.catch_warnings(action="always", category=InfoscapeWarning):
        warnings.showwarning = lambda message, *_, **__: say(f"Note: {message}")
        try:
            command, bound, _ = app.parse_args(list(arguments), exit_on_error=False, print_error=False)
            command(*bound.args, **bound.kwargs)
            sys.stdout.flush()
        except (CycloptsError, InfoscapeError) as error:
            say(f"Error: {error}")
            return BAD_INPUT
        except MemoryError:
            say("Error: The job does not fit in memory. Use fewer rows or columns, or a lower order.")
            return BAD_INPUT
        except KeyboardInterrupt:
            say("Interrupted.")
            return INTERRUPTED
        except BrokenPipeError:  # the reader, such as head, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal's encoding lacks
    sys.exit(run(sys.argv[1:]))
