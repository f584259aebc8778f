"""Iterative Gaussianization as the textbook has it, in plain NumPy, SciPy and scikit-learn. Results are in nats."""

import warnings
from itertools import count

import numpy as np
from scipy import stats
from sklearn.decomposition import PCA, FastICA
from sklearn.exceptions import ConvergenceWarning

PATIENCE = ICA_ITERATIONS = 10


def normal_scores(table):
    return stats.norm.ppf(stats.rankdata(table, axis=0) / (len(table) + 1))


def own_entropies(table):
    return stats.differential_entropy(table, axis=0, method="vasicek").sum()


def gains(table):
    for layer in count():
        scores = normal_scores(table)
        if layer % 2:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                rotation = FastICA(max_iter=ICA_ITERATIONS, whiten_solver="eigh", random_state=layer).fit(scores)
        else:
            rotation = PCA().fit(scores)
        table = scores @ rotation.components_.T
        yield own_entropies(scores) - own_entropies(table) + np.linalg.slogdet(rotation.components_)[1]


def total_correlation(table):
    """Layers less those on shuffled columns, until ten of them sum to noise."""
    net, noise = [], 7 * np.sqrt(PATIENCE * table.shape[1]) / len(table) ** (5 / 6)
    for gain, null in zip(gains(table), gains(np.random.default_rng(0).permuted(table, axis=0)), strict=True):
        net.append(gain - null)
        if len(net) > PATIENCE and sum(net[-PATIENCE:]) < noise:
            return sum(net)
