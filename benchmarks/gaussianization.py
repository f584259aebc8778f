"""RBIG on known answers, and its speed beside the plain version in the tests. All values are in nats."""

import math
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import infoscape as isc

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import oracle_gaussianization as oracle
from known_dependence import FAMILIES, allowed_error, gaussian, rotated_uniform, student

ROWS, SAMPLES = 5000, 5


def total(table, **parameters):
    return isc.total_correlation(table, estimator=isc.RBIG(**parameters), base=math.e, n_jobs=1)


def v_shape(rng, rows, size):
    """y = |x| + noise, whose entropy is that of a box smoothed by a normal."""
    from scipy import stats

    x, y = rng.uniform(-1, 1, rows), np.linspace(-1, 2, 3001)
    own = stats.entropy(stats.norm.cdf(y / 0.1) - stats.norm.cdf((y - 1) / 0.1)) + math.log(0.001)
    return np.column_stack([x, np.abs(x) + rng.normal(0, 0.1, rows)]), own - stats.norm(scale=0.1).entropy()


def accuracy():
    print("| case | columns | truth | RBIG | worst error | allowed | radial |\n|---|---|---|---|---|---|---|")
    for family, size in [*((family, size) for family in FAMILIES for size in (3, 10, 50)), (v_shape, 2)]:
        tables, truths = zip(*(family(np.random.default_rng(seed), ROWS, size) for seed in range(SAMPLES)), strict=True)
        values, radial = np.array([[total(table), total(table, radial=True)] for table in tables]).T
        allowed = f"{allowed_error(family, size, truths[0]):.3f}" if family in FAMILIES else ""
        print(
            f"| {family.__name__.replace('_', ' ')} | {size} | {truths[0]:.3f} | {values.mean():z.3f} ± "
            f"{values.std(ddof=1):.3f} | {np.abs(values - truths[0]).max():.3f} | {allowed} | {radial.mean():z.3f} |"
        )


def timed(function):
    started = time.process_time()
    return function(), time.process_time() - started


def speed():
    print(
        "\n| 10,000 x 50 | truth | RBIG | plain | RBIG, CPU s | plain, CPU s | ratio |\n|---|---|---|---|---|---|---|"
    )
    total(gaussian(np.random.default_rng(0), 100, 2)[0])  # loads the compiled kernel
    for family in (gaussian, student, rotated_uniform):
        table, truth = family(np.random.default_rng(0), 10_000, 50)
        (ours, fast), (plain, slow) = (timed(partial(way, table)) for way in (total, oracle.total_correlation))
        name = family.__name__.replace("_", " ")
        print(f"| {name} | {truth:.2f} | {ours:.2f} | {plain:.2f} | {fast:.2f} | {slow:.2f} | {slow / fast:.1f} |")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("accuracy", "speed"):
        with threadpool_limits(1):
            {"accuracy": accuracy, "speed": speed}[name]()
