"""How often default tests reject at the 5% level, on null designs and planted effects.

`python benchmarks/calibration.py [--runs 400] [WORD ...]` runs the designs whose names hold a word.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.signal import butter, filtfilt, lfilter
from scipy.special import expit

import infoscape as isc

LEVEL = 0.05
OPTIONS = {"permutations": 99, "n_jobs": 1}


def autoregression(rng, rows, n_columns):
    return lfilter([1], [1, -0.95], rng.normal(size=(rows + 100, n_columns)), axis=0)[100:] * np.sqrt(1 - 0.95**2)


def band_passed(rng, rows, n_columns):
    return filtfilt(*butter(2, [0.04, 0.3], "bandpass"), rng.normal(size=(rows + 200, n_columns)), axis=0)[100:-100]


def genotypes(rng, rows, n_columns):
    return rng.binomial(2, rng.uniform(0.2, 0.5, n_columns), (rows, n_columns))


def with_target(members, target, *given):
    n = members.shape[1]
    return np.column_stack([members, target, *given]), {"target": n, "given": n + 1 if given else None}


def two_populations(rng):
    population = rng.integers(0, 2, 600)
    members = rng.binomial(2, 0.2 + 0.4 * population[:, None], (600, 6))
    return with_target(members, rng.random(600) < 0.2 + 0.5 * population, population)


def common_cause(rng):
    cause = rng.normal(size=(400, 1))
    effects = np.hstack([cause, cause**2, cause, np.sin(2 * cause), cause]) + 0.7 * rng.normal(size=(400, 5))
    return np.hstack([effects, cause]), {"given": 5}


def numbered_sites(rng):
    """Too many numbers to pass for labels."""
    site = rng.integers(0, 40, (2000, 1))
    return np.hstack([rng.normal(size=40)[site] + rng.normal(size=(2000, 3)), site]), {"given": 3}


def sum_score(rng):
    items = rng.integers(1, 6, (2000, 3))
    return with_target(items, items.sum(axis=1))


def missing_cells(rng):
    members, target = genotypes(rng, 600, 6).astype(float), rng.integers(0, 2, 600)
    members[rng.random(members.shape) < np.linspace(0, 0.3, 6) * (1 + target[:, None])] = np.nan
    return with_target(members, target)


def mostly_zeros(rng):
    return with_target(genotypes(rng, 1500, 20), rng.lognormal(size=1500) * (rng.random(1500) < 0.1))


def uneven_spread(rng):
    members = rng.random((2000, 10)) < 0.15
    return with_target(members, rng.normal(size=2000) * np.where(members[:, 0], 4, 1))


def beside_a_correlate(rng, is_risk):
    members = rng.normal(size=(3000, 3))
    members[:, 1] = 0.8 * members[:, 0] + 0.6 * members[:, 1]
    target = 2 * members[:, 0] ** 2 - 2 + rng.logistic(size=3000)
    return with_target(members, target > 0 if is_risk else target)


def additive_risk(rng):
    members = genotypes(rng, 1500, 6)
    return with_target(members, rng.random(1500) < expit(1.2 * members[:, :2].sum(axis=1) - 1.7))


def additive_trait(rng):
    members = np.hstack([genotypes(rng, 1000, 3), rng.normal(size=(1000, 3)) + rng.normal(size=(1000, 1))])
    return with_target(members, members @ [1, 1, 0, 1, 1, 0] + rng.normal(size=1000))


NULL_DESIGNS = {
    "independent rows": lambda rng: (rng.normal(size=(300, 6)), {}),
    "unequal cardinalities": lambda rng: (rng.integers(0, [2, 30, 3, 5, 2, 12], (1500, 6)), {"categorical": True}),
    "AR(1) series, 0.95": lambda rng: (autoregression(rng, 300, 4), {}),
    "20 AR(1) series, 0.95": lambda rng: (autoregression(rng, 300, 20), {}),
    "band-passed series": lambda rng: (band_passed(rng, 200, 3), {}),
    "20 band-passed series": lambda rng: (band_passed(rng, 200, 20), {}),
    "two populations, given": two_populations,
    "a continuous common cause, given": common_cause,
    "40 numbered sites, given": numbered_sites,
    "missing cells": missing_cells,
}
ADDITIVE_DESIGNS = {
    "additive effects on a risk": additive_risk,
    "additive effects on a trait": additive_trait,
    "a trait that is 90% zeros": mostly_zeros,
    "a trait whose spread follows a column": uneven_spread,
    "a curved trait, and a correlate of its cause": partial(beside_a_correlate, is_risk=False),
    "a curved risk, and a correlate of its cause": partial(beside_a_correlate, is_risk=True),
    "a sum of three Likert items": sum_score,
}


def null_run(design, seed):
    """Whether one quantity, the same pair in a scan, and any pair in that scan are rejected."""
    table, roles = NULL_DESIGNS[design](np.random.default_rng(seed))
    single = isc.significance(
        table, "mutual_information", [0, 1], confidence=None, random_state=seed, **roles, **OPTIONS
    ).p_value
    hits = isc.scan(table, "mutual_information", top=200, random_state=seed, **roles, **OPTIONS).table
    return np.array([single, hits["p_value"][hits["subset"] == (0, 1)].min(), hits["p_familywise"].min()]) <= LEVEL


def additive_run(design, seed):
    table, roles = ADDITIVE_DESIGNS[design](np.random.default_rng(seed))
    single = isc.significance(
        table, "synergy", [0, 1], confidence=None, random_state=seed, **roles, permutations=1, n_jobs=1
    )
    hits = isc.scan(table, "synergy", rank_by="irreducibility", random_state=seed, **roles, n_jobs=1).table
    in_scan = hits["p_irreducible"][hits["subset"] == (0, 1)].min()
    return np.array([single.p_irreducible, in_scan, hits["p_irreducible_familywise"].min()]) <= LEVEL


def planted_pair(rng):
    members = rng.binomial(2, 0.5, (2000, 100))
    table, roles = with_target(members, rng.random(2000) < 0.4 + 0.2 * (members[:, :2].sum(axis=1) % 2))
    return isc.scan(table, "synergy", **roles, top=5, **OPTIONS), (0, 1)


def planted_triple(rng):
    series = band_passed(rng, 400, 20)
    series[:, 2] = series[:, 0] + series[:, 1] + 0.5 * series[:, 2]
    return isc.scan(series, "o_information", 3, direction="lowest", top=5, **OPTIONS), (0, 1, 2)


def sorted_by_target(rng):
    target, members = np.repeat([0, 1], 300), rng.normal(size=(600, 20))
    members[:, 0] += 0.7 * target
    table, roles = with_target(members, target)
    return isc.scan(table, "mutual_information", 1, **roles, top=5, **OPTIONS), (0,)


PLANTED_DESIGNS = {
    "a pair among 100 genotypes": planted_pair,
    "a triple among 20 band-passed series": planted_triple,
    "an effect in a file sorted by its target": sorted_by_target,
}


def planted_run(design, seed):
    hits, planted = PLANTED_DESIGNS[design](np.random.default_rng(seed))
    return [hits.table["subset"][0] == planted and hits.table["p_familywise"][0] <= LEVEL]


def interval_run(estimator, seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 400))
    pair, truth = np.column_stack([x, 0.6 * x + 0.8 * noise]), -np.log2(0.8)
    if estimator == "binned":
        pair, agreeing = pair > 0, 0.5 + np.arcsin(0.6) / np.pi
        truth = 1 + agreeing * np.log2(agreeing) + (1 - agreeing) * np.log2(1 - agreeing)
    low, high = isc.significance(pair, "mutual_information", estimator=estimator, permutations=1, n_jobs=1).interval
    return [low <= truth <= high]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("words", nargs="*", default=[""])
    arguments = parser.parse_args()
    sections = [
        ("null design | one quantity | one pair in a scan | family-wise", null_run, NULL_DESIGNS, 1),
        ("irreducibility | one quantity | one pair in a scan | family-wise", additive_run, ADDITIVE_DESIGNS, 1),
        ("planted | ranked first and significant family-wise", planted_run, PLANTED_DESIGNS, 10),
        ("estimator | 95% intervals that hold the truth", interval_run, ["binned", "copula", "knn"], 2),
    ]
    with ProcessPoolExecutor(arguments.jobs, initializer=partial(warnings.simplefilter, "ignore")) as pool:
        for header, run, designs, thinning in sections:
            print(f"\n| {header} |\n|{'---|' * (header.count('|') + 1)}")
            for design in (name for name in designs if any(word in name for word in arguments.words)):
                shares = np.mean(list(pool.map(partial(run, design), range(arguments.runs // thinning))), axis=0)
                print("|", " | ".join([design, *(f"{share:.1%}" for share in shares)]), "|", flush=True)


if __name__ == "__main__":
    main()
