"""Run one peer on one input, in the peers' own environment: `python peers.py NAME INPUT.npz`.

Prints JSON: the version, the seconds without compilation, and values to compare with ours, in bits.
"""

import json
import math
import sys
import time
from functools import partial
from importlib.metadata import version

import numpy as np

LN2 = math.log(2)


def best_of(call, repeats=2, clock=time.perf_counter):
    """The first call compiles and is not timed."""
    result, times = call(), []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return min(times), result


def hoi_entropies(table, **subsets_by_order):
    """The loop of HOI's `compute_entropies`, on a sample of each order."""
    import jax
    from hoi.core.entropies import get_entropy
    from hoi.metrics.base_hoi import ent_at_index

    step = partial(ent_at_index, entropy=jax.vmap(get_entropy(method="binning")))
    loop = jax.jit(lambda x, subsets: jax.lax.scan(step, x, subsets)[1])
    x = jax.numpy.asarray(table.T[None].astype(int))
    runs = [best_of(lambda s=subsets: np.asarray(loop(x, s)), 1) for subsets in subsets_by_order.values()]
    return "hoi", [seconds for seconds, _ in runs], np.concatenate([values.ravel() for _, values in runs])


def mdfs_triples(genotypes, target):
    """CPU seconds. The values are for the first columns, with thresholds fixed at the thirds."""
    from mdfs import compute_max_ig

    data, target = np.asfortranarray(genotypes, float), target.astype(np.intc)
    seconds, _ = best_of(lambda: compute_max_ig(data, target, dimensions=3, divisions=2, seed=0), 2, time.process_time)
    result = compute_max_ig(data[:, :8], target, dimensions=3, divisions=2, seed=0, range_=0, pc_xi=1e-6)
    return "mdfs", seconds, result.max_igs / len(target)


def thoi_o_information(table):
    import torch
    from thoi.measures.gaussian_copula import multi_order_measures

    def lowest_by_order():
        batches = multi_order_measures(
            table,
            batch_size=10_000,
            batch_data_collector=lambda subsets, values, _: (subsets.shape[1], float(torch.min(values[:, 0, 2]))),
            batch_aggregation=list,
        )
        return [min(value for size, value in batches if size == order) for order in range(3, table.shape[1] + 1)]

    seconds, values = best_of(lowest_by_order, 1)
    return "thoi", seconds, np.array(values) / LN2


def sklearn_pair(table):
    from sklearn.feature_selection import mutual_info_regression

    seconds, value = best_of(lambda: mutual_info_regression(table[:, :1], table[:, 1], n_neighbors=4, n_jobs=-1))
    return "scikit-learn", seconds, value / LN2


def ennemi_conditional(table):
    from ennemi import estimate_mi

    seconds, value = best_of(lambda: estimate_mi(table[:, 0], table[:, 1], cond=table[:, 2:], k=4), 1)
    return "ennemi", seconds, value / LN2


def ennemi_pairs(table):
    from ennemi import pairwise_mi

    seconds, matrix = best_of(lambda: pairwise_mi(table, k=4), 1)
    return "ennemi", seconds, matrix[np.tril_indices(len(matrix), -1)] / LN2


if __name__ == "__main__":
    package, seconds, values = globals()[sys.argv[1]](**np.load(sys.argv[2]))
    print(
        json.dumps({"peer": f"{package} {version(package)}", "seconds": seconds, "values": np.ravel(values).tolist()})
    )
