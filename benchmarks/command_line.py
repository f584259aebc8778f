"""How long reading and the commands take, and how often `analyze` finds something in pure noise."""

import json
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import infoscape as isc
from infoscape.cli.main import run

NOISE_TABLES = 40


def best_seconds(action, clock=time.perf_counter, repeats=3):
    times = []
    for _ in range(repeats):
        start = clock()
        action()
        times.append(clock() - start)
    return min(times)


def reading(folder):
    rng, path, rows = np.random.default_rng(0), folder / "large.csv", 500_000
    numbers = pd.DataFrame(rng.normal(size=(rows, 21)).round(6)).add_prefix("x")
    mixed = numbers.iloc[:, 2:].mask(rng.random((rows, 19)) < 0.02)
    mixed.insert(0, "id", [f"sample-{row}" for row in range(rows)])
    mixed.insert(1, "city", rng.choice(["Zürich", "Lyon", "Austin, TX"], rows))
    genotypes = pd.DataFrame(rng.integers(3, size=(10_000, 5_000))).add_prefix("rs")
    for name, table in {"numbers": numbers, "text and gaps": mixed, "genotypes": genotypes}.items():
        table.to_csv(path, index=False)
        own, peer = (best_seconds(lambda read=read: read(path), time.process_time) for read in (isc.read, pd.read_csv))
        print(f"{name}, {path.stat().st_size / 1e6:.0f} MB: {own:.2f} s of CPU, {own / peer:.2f} times pandas.read_csv")


def commands(folder):
    isc.read("example:diabetes").to_csv(folder / "diabetes.csv", index=False)
    for words in (["--help"], ["landscape", "diabetes.csv"]):
        line = [sys.executable, "-m", "infoscape", *words]
        action = partial(subprocess.run, line, cwd=folder, capture_output=True, check=True)
        seconds, cpu = best_seconds(action), best_seconds(action, lambda: sum(os.times()[2:4]))
        print(f"infoscape {' '.join(words)}: {seconds:.2f} s, {cpu:.2f} s of CPU")


def noise(folder):
    alarms = 0
    for seed in range(NOISE_TABLES):
        rng = np.random.default_rng(seed)
        columns = [*rng.normal(size=(2, 300)), rng.exponential(size=300), *rng.integers([[2], [5]], size=(2, 300))]
        pd.DataFrame(dict(zip("abcde", columns, strict=True))).to_csv(folder / "noise.csv", index=False)
        words = ["analyze", str(folder / "noise.csv"), "--format", "json", "--out", str(folder / "noise.html")]
        with redirect_stdout(StringIO()) as printed, redirect_stderr(StringIO()):
            run([*words, *(["--target", "d"] if seed % 2 else [])])
        alarms += bool(json.loads(printed.getvalue())["findings"])
    print(f"analyze found something in {alarms} of {NOISE_TABLES} tables of noise")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (reading, commands, noise)}
    with TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
