"""What a user would otherwise write with NumPy, SciPy, scikit-learn or pandas.

Each takes the same frame as infoscape does. One that does only a sample of its job returns a `Share`.
"""

from itertools import combinations, islice
from math import comb

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial import cKDTree
from scipy.special import digamma, ndtri
from sklearn.feature_selection import mutual_info_regression
from sklearn.metrics import mutual_info_score

SAMPLE = 30


class Share(float):
    """The part of the whole job that was done."""


def numbers(frame):
    """The complete rows, with labels as their codes."""
    frame = frame.dropna()
    labels = {name: pd.factorize(frame[name])[0] for name in frame.select_dtypes(exclude="number")}
    return (frame.assign(**labels) if labels else frame).to_numpy(float)


def counted_entropy(codes):
    keys = np.ravel_multi_index(codes.T, codes.max(axis=0) + 1)
    return stats.entropy(np.bincount(keys))


def binned(frame, bins=4):
    values = numbers(frame)
    edges = np.quantile(values, np.arange(1, bins) / bins, axis=0)
    return (values > edges[:, None]).sum(axis=0)


def entropy(table):
    if table.is_discrete:
        return stats.entropy(np.unique(table.x.to_numpy(), return_counts=True)[1])
    return stats.differential_entropy(table.x.dropna().to_numpy())


def mutual_information(table):
    if table.is_discrete:
        return mutual_info_score(table.x.to_numpy(), table.y.to_numpy())
    values = numbers(table.frame[["c0", "c1"]])
    return mutual_info_regression(values[:, :1], values[:, 1], n_neighbors=4)


def entropies(values, terms, is_discrete):
    """Counts, or Kraskov's neighbour counts within the joint radius."""
    if is_discrete:
        return [counted_entropy(values[:, term].astype(int)) for term in terms]
    values = values / values.std(axis=0) + np.random.default_rng(0).normal(0, 1e-10, values.shape)
    radii = cKDTree(values).query(values, 5, p=np.inf, workers=-1)[0][:, -1] - 1e-12
    parts = (values[:, term] for term in terms if len(term) < values.shape[1])
    counts = (cKDTree(part).query_ball_point(part, radii, p=np.inf, return_length=True, workers=-1) for part in parts)
    return [digamma(count).mean() for count in counts]


def of_sizes(*sizes):
    """A measure on four columns, from the entropies of their subsets of these sizes."""
    terms = [list(term) for size in sizes for term in combinations(range(4), size)]
    return lambda table: entropies(numbers(table.few), terms, table.is_discrete)


CONDITIONAL = [[0, 2], [1, 2], [2], [0, 1, 2]]


def conditional_information(table):
    return entropies(numbers(table.frame.iloc[:, :3]), CONDITIONAL, table.is_discrete)


def transfer_entropy(table):
    pair = numbers(table.frame.iloc[:, :2])
    return entropies(np.column_stack([pair[1:, 1], pair[:-1]]), CONDITIONAL, table.is_discrete)


def quality_ratio(table):
    codes = binned(table.frame.iloc[:, :2])
    return mutual_info_score(*codes.T) / counted_entropy(codes)


def gaussian(table):
    return np.linalg.slogdet(np.corrcoef(numbers(table.frame.iloc[:, :100]).T))


def score_correlations(frame):
    values = numbers(frame)
    return np.corrcoef(ndtri(stats.rankdata(values, axis=0) / (len(values) + 1)).T)


def copula(table):
    return np.linalg.slogdet(score_correlations(table.frame.iloc[:, :100]))


def copula_faces(table):
    correlations = score_correlations(table.frame)
    return np.linalg.slogdet(correlations), np.log(np.linalg.inv(correlations).diagonal())


def every_subset(table):
    """Only the subsets are scaled, so the time to bin is left out of it."""
    n_columns = table.frame.shape[1]
    subsets = list(islice(combinations(range(n_columns), table.order), SAMPLE))
    for subset in subsets:
        counted_entropy(table.codes[:, subset])
    return Share(len(subsets) / comb(n_columns, table.order))


def copula_pairs(table):
    ranks = table.frame.rank()
    scores = ndtri(ranks / (ranks.count() + 1))
    correlations = scores.corr().to_numpy() if scores.isna().any(axis=None) else np.corrcoef(scores.to_numpy().T)
    bits = -0.5 * np.log2(1 - correlations[np.triu_indices(len(correlations), 1)] ** 2)
    return np.argpartition(-bits, min(100, len(bits) - 1))


def neighbour_screen(table):
    values = numbers(table.frame.iloc[:, : SAMPLE + 1])
    mutual_info_regression(values[:, 1:], values[:, 0], n_neighbors=4)
    return Share((values.shape[1] - 1) / table.rest.shape[1])


def permutation_test(table):
    mutual_information(table)
    return Share(1 / 100)


def lagged(table):
    return pd.concat([table.frame, table.frame.shift(1).add_suffix("[t-1]")], axis=1)


def patches(table):
    images = table.frame.to_numpy()[:, :4].reshape(-1, 20, 20)
    return pd.DataFrame(np.lib.stride_tricks.sliding_window_view(images, (3, 3), (1, 2)).reshape(-1, 9))


def forest(table):
    from sklearn.ensemble import RandomForestClassifier

    RandomForestClassifier(10, n_jobs=-1, random_state=0).fit(pd.get_dummies(table.rest), table.label)
    return Share(10 / 100)
