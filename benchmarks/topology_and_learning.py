"""Speed, false findings and accuracy of the complex, the selector and the classifier.

Usage: python benchmarks/topology_and_learning.py [complex] [noise] [classifier]
LUCAS and GAMETES are read from the folder that INFOSCAPE_TEST_DATA names.
"""

import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

import infoscape as isc

NOISE_RUNS = 200


def cpu_seconds(action, *arguments):
    started = time.process_time()
    return action(*arguments), time.process_time() - started


def complex_speed():
    rng = np.random.default_rng(0)
    tables = {
        "noisy copies": rng.integers(0, 2, (1000, 1)) ^ (rng.random((1000, 22)) < 0.02),
        # Each row erases one copy of a bit, and both values occur. Every step then descends, which is the most work.
        "erased copies": np.vstack([np.where(np.eye(22), 2, bit) for bit in (0, 1)]),
    }
    isc.information_complex(tables["noisy copies"][:, :4])  # compiles
    for name, table in tables.items():
        land = isc.landscape(table, 22)
        for threshold in (None, 0):
            found, seconds = cpu_seconds(isc.information_complex, land, threshold)
            print(f"{name}, threshold {threshold}: {found.n_reachable:,} sets reached in {seconds:.1f} s")
    land = isc.landscape(isc.Covariance(np.eye(22) + 3, 10**7), 22)
    found, seconds = cpu_seconds(isc.information_complex, land)
    print(f"one normal factor, every step tested: {found.n_reachable:,} sets reached in {seconds:.1f} s")


def false_findings():
    rng = np.random.default_rng(0)
    draws = {"normal": rng.normal, "binary": lambda size: rng.integers(0, 2, size)}
    for name, draw in draws.items():
        edges = sum(isc.information_complex(draw(size=(500, 10))).dimension > 0 for _ in range(NOISE_RUNS))
        fits = (isc.InformationSelector().fit(draw(size=(500, 20)), draw(size=500)) for _ in range(NOISE_RUNS))
        kept = sum(fit.support_.any() for fit in fits)
        print(f"{name} noise, of {NOISE_RUNS} runs: {edges} complexes have an edge, {kept} selectors keep a column")
    warnings.simplefilter("ignore", isc.InfoscapeWarning)
    for memory in (0.3, 0.9):
        series = (lfilter([1], [1, -memory], rng.normal(size=(500, 10)), axis=0) for _ in range(NOISE_RUNS))
        edges = sum(isc.information_complex(table).dimension > 0 for table in series)
        series = (lfilter([1], [1, -memory], rng.normal(size=(500, 10)), axis=0) for _ in range(NOISE_RUNS))
        kept = sum(isc.InformationSelector().fit(table[:, 1:], table[:, 0]).support_.any() for table in series)
        print(
            f"series with lag-1 correlation {memory}, of {NOISE_RUNS} runs: {edges} have an edge, {kept} keep a column"
        )


def labelled_tables():
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True)
    for name, file in (("LUCAS", "lucas0_train.csv"), ("GAMETES", "gametes_2way_20snp.tsv")):
        table = isc.read(Path(os.environ["INFOSCAPE_TEST_DATA"]) / file)
        yield name, table.iloc[:, :-1], table.iloc[:, -1]


def accuracies(name, features, target):
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    models = (isc.PoincareShannonClassifier(), RandomForestClassifier(random_state=0))
    own, forest = (cross_val_score(model, features, target, cv=folds).mean() for model in models)
    print(f"{name:14} classifier {own:.3f}, forest {forest:.3f}", flush=True)
    return own, forest


def classifier():
    own, forest = np.mean([accuracies(*table) for table in labelled_tables()], axis=0)
    print(f"{'mean':14} classifier {own:.3f}, forest {forest:.3f}")
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 2, (1000, 30))
    accuracies("noisy parity", bits, bits[:, :3].sum(axis=1) % 2 ^ (rng.random(1000) < 0.1))
    accuracies("two moons", *datasets.make_moons(500, noise=0.25, random_state=0))
    accuracies("Hastie 10.2", *datasets.make_hastie_10_2(2000, random_state=0))
    _, seconds = cpu_seconds(isc.PoincareShannonClassifier().fit, *datasets.load_digits(return_X_y=True))
    print(f"digits fit in {seconds:.1f} s")


if __name__ == "__main__":
    parts = {"complex": complex_speed, "noise": false_findings, "classifier": classifier}
    for part in sys.argv[1:] or parts:
        parts[part]()
