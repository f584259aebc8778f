"""What a user waits for before any real work: the import, a small call, and the first call's compiling."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from inputs import correlated
from peers import best_of

SET_UP = """
import numpy as np, infoscape as isc
table = np.random.default_rng(0).normal(size=(1000, 8))
x, y, z = table.T[:3]
"""
FIRST_CALLS = (
    "isc.entropy(x)",
    "isc.mutual_information(x > 0, y > 0)",
    "isc.mutual_information(x, y)",
    "isc.mutual_information(x, y, z > 0)",
    "isc.total_correlation(table)",
    "isc.total_correlation(table, estimator='rbig')",
    "isc.significance(table[:, :3], 'co_information', permutations=19)",
    "isc.landscape(table, 4).top('o_information', 4)",
    "isc.landscape(isc.read('example:digits'), 5, estimator=isc.Binned(17))",
    "isc.scan(table, 'synergy', 2, target=0, permutations=19)",
    "isc.scan(table, 'o_information', 4, estimator='copula')",
    "isc.scan(table, 'mutual_information', 2, estimator='knn')",
    "isc.search(table, 'o_information', 4)",
    "isc.information_complex(table)",
    "isc.PoincareShannonClassifier().fit(table, x > 0)",
    "isc.InformationSelector().fit(table, x > 0)",
)


def cpu_seconds(code, **environment):
    """Of a whole process."""
    before = sum(os.times()[2:4])
    subprocess.run([sys.executable, "-W", "ignore", "-c", code], env=os.environ | environment, check=True)
    return sum(os.times()[2:4]) - before


def imports():
    print(f"python -c 'import infoscape': {min(cpu_seconds('import infoscape') for _ in range(3)):.2f} s of CPU")


def small_calls():
    from sklearn.feature_selection import mutual_info_regression
    from sklearn.metrics import mutual_info_score

    import infoscape as isc

    x, y = correlated(1000, 2).T
    a, b = x.round().astype(int), y.round().astype(int)
    pairs = {
        "discrete": (lambda: isc.mutual_information(a, b), lambda: mutual_info_score(a, b)),
        "continuous": (lambda: isc.mutual_information(x, y), lambda: mutual_info_regression(x[:, None], y)),
    }
    for name, calls in pairs.items():
        ours, theirs = (best_of(call, 200, time.process_time)[0] for call in calls)
        print(f"mutual_information on 1,000 {name} rows: {ours * 1e3:.2f} ms, {theirs / ours:.1f}x scikit-learn")


def compiling():
    print("| call | first process, s of CPU | later ones |\n|---|---|---|")
    for call in FIRST_CALLS:
        with TemporaryDirectory() as cache:
            first, later = (cpu_seconds(SET_UP + call, NUMBA_CACHE_DIR=cache) for _ in range(2))
        print(f"| `{call}` | {first:.1f} | {later:.1f} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (imports, small_calls, compiling)}
    for name in sys.argv[1:] or parts:
        parts[name]()
