"""Run the examples on pages of the manual, in the current folder: `python scripts/pages.py PAGE...`.

A `python` block is executed, a `pycon` block must print what it shows, and in an `sh` block each line that starts
with `infoscape` must succeed. The blocks of a page run in order and share their variables.
"""

import doctest
import re
import shlex
import sys
from pathlib import Path

from infoscape.cli.main import run

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_page(page: Path) -> None:
    variables = {"__name__": "__main__"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(compile(code, page.name, "exec"), variables)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, {}, page.name, None, None)
            session.globs = variables
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
            assert not runner.run(session, clear_globs=False).failed, f"{page.name} shows other output"
        elif language == "sh":
            for command in re.findall(r"^infoscape (.*)$", code, re.MULTILINE):
                assert run(shlex.split(command, comments=True)) == 0, command


if __name__ == "__main__":
    for name in sys.argv[1:]:
        run_page(Path(name))
