"""Each estimator on distributions with known answers: `make accuracy`. All figures are in nats."""

import argparse
import math
import warnings

import numpy as np
from scipy.special import digamma, gammaln

import infoscape as isc

ROWS, SAMPLES = 2000, 20
ESTIMATORS = {
    "auto": "auto",
    "KNN": "knn",
    "Copula": "copula",
    "Gaussian": "gaussian",
    "Binned": isc.Binned(correction="schurmann"),
}
PAIR = -math.log(1 - 0.6**2) / 2


def normal(rng, size, correlation):
    shared, own = rng.normal(size=(ROWS, 1)), rng.normal(size=(ROWS, size))
    return math.sqrt(correlation) * shared + math.sqrt(1 - correlation) * own


def normal_total(size, correlation):
    return -((size - 1) * math.log(1 - correlation) + math.log(1 + (size - 1) * correlation)) / 2


def student_mutual(size, freedom):
    def part(x):
        return gammaln(x / 2) - x / 2 * digamma(x / 2)

    return part(freedom) + part(freedom + 2 * size) - 2 * part(freedom + size)


def halves(table):
    return np.hsplit(table, 2)


def v_shape(rng):
    x = rng.uniform(-1, 1, ROWS)
    return x, np.abs(x) + rng.uniform(-0.1, 0.1, ROWS)


def overlapping_classes(rng):
    label = rng.integers(0, 5, ROWS)
    return label + rng.uniform(0, 2, ROWS), label.astype(str)


def curved_common_cause(rng):
    z, a, b = rng.normal(size=(3, ROWS))
    return z**2 + a, z**2 + b, z


def total_of(size):
    return isc.total_correlation, lambda rng: [normal(rng, size, 0.5)], normal_total(size, 0.5)


def o_information_of(size):
    truth = (2 - size) * normal_total(size, 0.5) + size * normal_total(size - 1, 0.5)
    return isc.o_information, lambda rng: [normal(rng, size, 0.5)], truth


MI = isc.mutual_information
CASES = {
    "normal pair, correlation 0.6": (MI, lambda rng: halves(normal(rng, 2, 0.6)), PAIR),
    "the same, with heavy tails": (MI, lambda rng: halves(np.exp(3 * normal(rng, 2, 0.6))), PAIR),
    "the same, rounded to 0.1": (MI, lambda rng: halves(normal(rng, 2, 0.6).round(1)), PAIR),
    "V shape": (MI, v_shape, 0.1 - math.log(0.2)),
    "independent, 80% zeros": (MI, lambda rng: rng.exponential(size=(2, ROWS)) * (rng.random((2, ROWS)) < 0.2), 0),
    "number against 5 classes": (MI, overlapping_classes, math.log(5) - 0.8 * math.log(2)),
    "given a curved common cause": (MI, curved_common_cause, 0),
    "given 5 normal columns": (
        MI,
        lambda rng: np.hsplit(normal(rng, 7, 0.5), [1, 2]),
        normal_total(7, 0.5) + normal_total(5, 0.5) - 2 * normal_total(6, 0.5),
    ),
    "normal, 10 against 10 columns": (
        MI,
        lambda rng: halves(normal(rng, 20, 0.5)),
        normal_total(20, 0.5) - 2 * normal_total(10, 0.5),
    ),
    "Student-t, 3 against 3 columns": (
        MI,
        lambda rng: halves(normal(rng, 6, 0) / np.sqrt(rng.chisquare(2, (ROWS, 1)))),
        student_mutual(3, 2),
    ),
    "total correlation, 6 independent uniforms": (isc.total_correlation, lambda rng: [rng.random((ROWS, 6))], 0),
    "total correlation, 10 normal columns": total_of(10),
    "O-information, 4 normal columns": o_information_of(4),
    "O-information, 8 normal columns": o_information_of(8),
    "entropy, 3 exponential columns": (isc.entropy, lambda rng: [rng.exponential(size=(ROWS, 3))], 3),
}


def known_answers():
    print(f"| case | truth | {' | '.join(ESTIMATORS)} |\n|{'---|' * (len(ESTIMATORS) + 2)}")
    for name, (function, draw, truth) in CASES.items():
        samples = [draw(np.random.default_rng(seed)) for seed in range(SAMPLES)]
        runs = ([function(*s, estimator=e, base=math.e) for s in samples] for e in ESTIMATORS.values())
        print("", name, f"{truth:.3f}", *(f"{np.mean(v):.3f} ± {np.std(v):.3f}" for v in runs), "", sep=" | ")


def beyond_normal(path):
    tasks, rng = np.load(path), np.random.default_rng(0)
    within, on_noise = {name: [] for name in ("auto", "knn", "copula")}, []
    for task in sorted({key.split("/")[0] for key in tasks}):
        xs, ys, truth = (tasks[f"{task}/{part}"] for part in ("x", "y", "nats"))
        for name, hits in within.items():
            values = np.array([MI(x, y, estimator=name, base=math.e) for x, y in zip(xs, ys, strict=True)])
            hits.append(np.abs(values / truth - 1) < 0.1)
            if name == "auto" and not hits[-1].all():
                print(f"  missed {task}: {values.round(3)} for {truth:.3f}")
        on_noise += [MI(x, rng.permutation(y), base=math.e) for x, y in zip(xs, ys, strict=True)]
    for name, hits in within.items():
        print(f"{name}: within 10% on {np.sum(hits, axis=0).tolist()} of {len(hits)} tasks, for each seed")
    print(f"auto with one side shuffled: at most {np.abs(on_noise).max():.3f} from zero in {len(on_noise)} runs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", help="the file that export_tasks.py wrote")
    warnings.simplefilter("ignore", isc.InfoscapeWarning)
    known_answers()
    if path := parser.parse_args().tasks:
        beyond_normal(path)
