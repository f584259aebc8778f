"""False positives and power of the tests across subjects and in time: `python benchmarks/cohorts.py [runs] [word]`.

Each line is the share of runs with a p-value of at most 0.05. `word` picks the lines that hold it, with $ for the end.
"""

import sys
import warnings
from functools import partial

import numpy as np
from scipy.signal import lfilter

import infoscape as isc

N_COLUMNS = 5
MEMORY = 0.8
PERMUTATIONS = 199


def subject(rng, rows, shared=0.7, planted=0.0, memory=MEMORY, n_columns=N_COLUMNS):
    """Autocorrelated columns with a common factor. `planted` adds the first two to the third."""
    noise = rng.normal(size=(rows + 50, n_columns)) + shared * rng.normal(size=(rows + 50, 1))
    noise[:, 2] += planted * (noise[:, 0] + noise[:, 1])
    return lfilter([1], [1, -memory], noise, axis=0)[50:]


def contrast(rng, sizes=(10, 10), function=isc.scan, estimator="auto", shared=0.7, n_columns=N_COLUMNS, **second):
    tables = [subject(rng, 150, shared, n_columns=n_columns) for _ in range(sizes[0])]
    tables += [subject(rng, 300, shared, n_columns=n_columns, **second) for _ in range(sizes[1])]
    options = {"groups": np.repeat([0, 1], sizes), "estimator": estimator, "permutations": PERMUTATIONS}
    return function(tables, "o_information", 3, **options, random_state=rng.integers(2**31)).table["p_familywise"].min()


def slope_on_memory(rng):
    memories = np.linspace(0.3, 0.8, 20)
    tables = [subject(rng, 150, memory=memory) for memory in memories]
    options = {"covariate": memories, "estimator": "copula", "permutations": PERMUTATIONS}
    return isc.scan(tables, "o_information", 3, **options).table["p_familywise"].min()


def slope_on_length(rng):
    lengths = rng.integers(150, 301, 16)
    options = {"covariate": lengths, "estimator": "copula", "permutations": PERMUTATIONS}
    return isc.scan([subject(rng, n) for n in lengths], "o_information", 3, **options).table["p_familywise"].min()


def group_effect(rng):
    tables = [subject(rng, n, shared=0) for n in (150, 300) * 8]
    options = {"estimator": "copula", "permutations": PERMUTATIONS, "random_state": rng.integers(2**31)}
    return isc.scan(tables, "total_correlation", 3, **options).table["p_familywise"].min()


def diaries(rng, memory, planted=0.0):
    tables = [subject(rng, n, 0, planted, memory, n_columns=4) for n in rng.integers(12, 30, 300)]
    options = {"permutations": PERMUTATIONS, "random_state": rng.integers(2**31)}
    return isc.scan(tables, "mutual_information", 2, **options).table["p_familywise"].min()


def reverse_transfer(rng):
    x = subject(rng, 300, shared=0)[:, 0]
    y = lfilter([1], [1, -MEMORY], 0.5 * np.append(0, x[:-1]) + rng.normal(size=300))
    options = {"estimator": "copula", "permutations": 99, "confidence": None}
    return isc.temporal_significance(y, "transfer_entropy", target=x, **options).p_value


def transfer_matrix(rng):
    return isc.transfer_entropy_matrix(subject(rng, 300), permutations=99).table["p_familywise"].min()


BINS = isc.Binned(correction="schurmann")
DESIGNS = {
    "contrast, one process": contrast,
    "contrast, one process, bins": partial(contrast, estimator=BINS),
    "contrast, one process, 6 against 18 subjects": partial(contrast, sizes=(6, 18)),
    "contrast, one process, by search": partial(contrast, function=isc.search),
    "contrast, independent columns whose memory differs": partial(contrast, shared=0, memory=0.3),
    "contrast, dependent columns whose memory differs": partial(contrast, memory=0.3),
    "contrast, planted twice as strongly where memory differs": partial(contrast, planted=2.0, memory=0.3),
    "contrast, 15 columns whose memory differs": partial(contrast, memory=0.3, n_columns=15),
    "contrast, planted twice as strongly in 15 columns whose memory differs": partial(
        contrast, planted=2.0, memory=0.3, n_columns=15
    ),
    "slope, dependent columns whose memory differs": slope_on_memory,
    "contrast, planted": partial(contrast, planted=1.0),
    "contrast, planted twice as strongly": partial(contrast, planted=2.0),
    "contrast, planted twice as strongly, bins": partial(contrast, planted=2.0, estimator=BINS),
    "slope on the rows, one process": slope_on_length,
    "group effect, independent columns": group_effect,
    "300 diaries, autocorrelation 0.3": partial(diaries, memory=0.3),
    "300 diaries, autocorrelation 0.8": partial(diaries, memory=0.8),
    "300 diaries, autocorrelation 0.8, planted": partial(diaries, memory=0.8, planted=0.3),
    "transfer against the coupling": reverse_transfer,
    "transfer matrix, no coupling": transfer_matrix,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", isc.InfoscapeWarning)
    runs, word = int(sys.argv[1]) if sys.argv[1:] else 400, "".join(sys.argv[2:])
    for name, design in DESIGNS.items():
        if word in name + "$":
            rejected = np.mean([design(np.random.default_rng(run)) <= 0.05 for run in range(runs)])
            print(f"{name}: {rejected:.1%} of {runs}", flush=True)
