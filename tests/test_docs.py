"""The examples in the README and the manual run and print what they show, and the site builds."""

import subprocess
import sys

import pytest
from pages import PAGES, ROOT, run_page

import infoscape as isc
from infoscape.cli.main import COMMANDS


@pytest.mark.filterwarnings("ignore::infoscape.InfoscapeWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_page(page)


def test_site_builds_strictly_with_every_public_name(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path], cwd=ROOT, check=True)
    python, commands = ((tmp_path / name).read_text("utf-8") for name in ("python.html", "cli.html"))
    members = [getattr(module, name) for module in (isc, isc.plot) for name in module.__all__ if name != "plot"]
    assert [member for member in members if f'id="{member.__module__}.{member.__name__}"' not in python] == []
    assert [command for command in COMMANDS if f"infoscape {command.__name__}" not in commands] == []
