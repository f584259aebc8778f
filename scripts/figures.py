"""Redraw docs/img: run each page that shows a picture, and keep the pictures that its examples save."""

import contextlib
import re
import tempfile

import matplotlib
from pages import PAGES, ROOT, run_page
from PIL import Image

matplotlib.rcParams["savefig.dpi"] = 85
for page in PAGES:
    if names := re.findall(r"\]\(img/(.*?)\)", page.read_text("utf-8")):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            run_page(page)
            for name in names:
                with Image.open(name) as picture:
                    small = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
                small.save(ROOT / "docs" / "img" / name, optimize=True)
