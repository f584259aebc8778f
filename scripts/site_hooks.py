"""MkDocs hooks. The README is the home page, its tables of pages are the navigation, and `__all__` is the reference."""

import inspect
import re
from pathlib import Path

from mkdocs.structure.files import File

import infoscape
from infoscape.estimators.base import Estimator

README = Path(__file__).resolve().parent.parent / "README.md"


def on_config(config):
    config.nav = [{"Home": "index.md"}]
    for heading, rows in re.findall(r"^\| (.*?) \|.*\n\|[-|]+\n((?:\|.*\n)+)", README.read_text("utf-8"), re.MULTILINE):
        if pages := re.findall(r"^\| \[(.*?)\]\(docs/(.*?)\)", rows, re.MULTILINE):
            config.nav.append({heading: [{title: page} for title, page in pages]})


def on_files(files, config):
    home = README.read_text("utf-8").replace("](docs/", "](")
    home = re.sub(r"\[([^]]*)\]\([A-Z]+(?:\.\w+)?\)", r"\1", home)  # files such as LICENSE are not on the site
    files.append(File.generated(config, "index.md", content=home))


def on_page_markdown(markdown, **_):
    return markdown.replace("<!-- every public name -->", python_reference())


def python_reference():
    sections = {"Functions": [], "Classes": [], "Figures": []}
    for module in (infoscape, infoscape.plot):
        for name in sorted(module.__all__, key=str.lower):
            member = getattr(module, name)
            if not inspect.ismodule(member):
                section = "Classes" if inspect.isclass(member) else "Functions" if module is infoscape else "Figures"
                sections[section].append(entry(member, name if module is infoscape else f"plot.{name}"))
    return "\n".join(f"## {title}\n\n" + "\n".join(entries) for title, entries in sections.items())


def entry(member, heading):
    options = f"heading: {heading}, toc_label: {heading}"
    if inspect.isclass(member) and issubclass(member, Estimator):
        options += ", members: false, inherited_members: false"  # only the engine calls its methods
    return f"::: {member.__module__}.{member.__name__}\n    options: {{{options}}}\n"
