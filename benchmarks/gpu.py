"""Time workloads A, B and C on a GPU, beside HOI and THOI on the same card where they are installed.

Each time is of the whole warm call. Where a peer gets a smaller slice, its time is scaled by the number of subsets.
"""

import argparse
import os
import sys
import time
from importlib.util import find_spec
from math import comb

import numpy as np
from inputs import correlated, genotypes
from peers import LN2, best_of
from speed import run_peer
from workloads import CALLS, TABLES

HOI_SAMPLE = 4000
THOI_COLUMNS = 18


def timed(workload, table):
    """Its result is also compared with the CPU's, in full."""
    start = time.perf_counter()
    CALLS[workload](table, device="cuda")
    first = time.perf_counter() - start
    seconds, result = best_of(lambda: CALLS[workload](table, device="cuda"), 3)
    start, expected = time.perf_counter(), CALLS[workload](table)
    on_cpu, difference = time.perf_counter() - start, np.abs(values_of(result) - values_of(expected)).max()
    print(f"{workload}, {table.shape}: {seconds:.3g} s; the first call {first:.3g} s; the CPU, cold, {on_cpu:.3g} s")
    print(f"  largest difference from the CPU: {difference:.0e} bits", flush=True)
    return seconds, result


def values_of(result):
    if hasattr(result, "table"):
        return result.table["value"].to_numpy()
    return np.concatenate([result.values("entropy", order) for order in range(1, result.max_order + 1)])


def show_peer(name, peer_seconds, seconds, differences):
    print(f"  {name}: {peer_seconds:,.0f} s, {peer_seconds / seconds:,.0f}x; differs by {abs(differences).max():.0e}")


def digits_landscape(_):
    pixels = TABLES["A"]()
    seconds, land = timed("A", pixels)
    if find_spec("hoi"):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX shares the card with this process
        sample = {k: np.random.default_rng(k).integers(0, comb(64, k), HOI_SAMPLE) for k in range(1, 6)}
        subsets = {f"order{k}": land.subsets(k)[ranks] for k, ranks in sample.items()}
        name, times, theirs = run_peer(sys.executable, "hoi_entropies", table=pixels, **subsets)
        ours = np.concatenate([land.values("entropy", k)[ranks] for k, ranks in sample.items()])
        show_peer(name, np.dot(times, [comb(64, k) for k in sample]) / HOI_SAMPLE, seconds, ours - theirs)


def genotype_triples(arguments):
    for rows in arguments.rows:
        seconds, hits = timed("B", genotypes(arguments.markers, rows))
        print(f"  {hits.n_subsets * rows / seconds:.3g} triples x rows a second")


def copula_o_information(arguments):
    table = correlated(1000, arguments.columns)
    seconds, hits = timed("C", table)
    if find_spec("thoi"):
        few = table[:, :THOI_COLUMNS]
        (peer_seconds, theirs), ours = best_of(lambda: thoi_lowest(few), 1), CALLS["C"](few, device="cuda")
        show_peer("thoi", peer_seconds / ours.n_subsets * hits.n_subsets, seconds, values_of(ours).min() - theirs)


def thoi_lowest(table):
    import torch
    from thoi.measures.gaussian_copula import multi_order_measures

    def lowest(subsets, values, _):
        return float(values[:, 0, 2].min())

    card = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return np.array(multi_order_measures(table, device=card, batch_data_collector=lowest, batch_aggregation=min)) / LN2


WORKLOADS = {"A": digits_landscape, "B": genotype_triples, "C": copula_o_information}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=" ".join(WORKLOADS))
    parser.add_argument("--markers", type=int, default=1500, help="columns of B")
    parser.add_argument("--rows", type=int, nargs="+", default=[4096, 32768], help="rows of B")
    parser.add_argument("--columns", type=int, default=30, help="columns of C")
    arguments = parser.parse_args()
    for name in arguments.workloads:
        WORKLOADS[name](arguments)
