"""Level and power of default scans with continuous covariates that confound: python benchmarks/covariates.py [RUNS]."""

import sys
import warnings

import numpy as np
import pandas as pd

import infoscape as isc

ROWS, VARIANTS, PERMUTATIONS = 2000, 20, 39


def logistic(x):
    return 1 / (1 + np.exp(-x))


def binary(rng, cause, effect):
    return rng.random(ROWS) < logistic(1.2 * cause + effect - 1)


# The covariates, the confounder as a function of them, and the target from that and a planted effect.
DESIGNS = {
    "cases, 10 covariates, linear": (10, lambda z: z[:4].sum(axis=0) / 2, binary),
    "cases, 10 covariates, a product": (10, lambda z: z[0] * z[1], binary),
    "cases, 10 covariates, clusters": (10, lambda z: np.sign(z[0]) + (z[1] > 1), binary),
    "cases, 2 covariates, waves": (2, lambda z: 2 * np.sin(2 * z[0]) * np.cos(2 * z[1]), binary),
    "a trait, 10 covariates, curved": (
        10,
        lambda z: z[0] + z[1] ** 2 / 2,
        lambda rng, cause, effect: cause + effect + rng.normal(size=ROWS),
    ),
    "a trait's spread, 10 covariates": (
        10,
        lambda z: z[0],
        lambda rng, cause, effect: effect + np.exp(cause / 2) * rng.normal(size=ROWS),
    ),
    "three classes, 10 covariates": (
        10,
        lambda z: z[0],
        lambda rng, cause, effect: np.where(binary(rng, cause, effect), "a", rng.choice(["b", "c"], ROWS)),
    ),
}


def significant(design, seed, order, is_planted):
    (count, confounder, target), rng = design, np.random.default_rng(seed)
    z = rng.normal(size=(count, ROWS))
    cause = confounder(z)
    table = pd.DataFrame(rng.binomial(2, logistic(cause[:, None] * rng.normal(0, 0.7, VARIANTS))))
    a, b = table["a"], table["b"] = rng.binomial(2, 0.5, (2, ROWS))
    effect = 0.6 * (a - 1) if order == 1 else (a - 1) * (b - 1)
    given = [f"PC{j}" for j in range(count)]
    table[given], table["y"] = z.T, target(rng, cause, is_planted * effect)
    measure = "mutual_information" if order == 1 else "synergy"
    hits = isc.scan(table, measure, order, target="y", given=given, permutations=PERMUTATIONS, top=3, n_jobs=1)
    return hits.table.query("p_familywise <= 0.05")["subset"].tolist()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    runs = int(sys.argv[1]) if sys.argv[1:] else 200
    print("| design | false single | false pair | single found | pair found |\n|---|---|---|---|---|")
    for name, design in DESIGNS.items():
        shares = [np.mean([bool(significant(design, s, order, False)) for s in range(runs)]) for order in (1, 2)]
        for planted in (("a",), ("a", "b")):
            shares.append(np.mean([planted in significant(design, s, len(planted), True) for s in range(runs // 4)]))
        print(f"| {name} |", " | ".join(f"{share:.0%}" for share in shares), "|", flush=True)
