"""Time infoscape beside the fastest peer on each workload: `make bench`, or `make bench WORKLOADS="A C"`.

Both sides are timed warm. Where a peer gets a smaller slice, its time is scaled by the number of subsets.
"""

import argparse
import json
import subprocess
import tempfile
from functools import partial
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np
from peers import best_of
from workloads import CALLS, TABLES

import infoscape as isc


def run_peer(python, name, **arrays):
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "input.npz", **arrays)
        command = [python, Path(__file__).with_name("peers.py"), name, Path(folder) / "input.npz"]
        run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(run.stderr)
    answer = json.loads(run.stdout.splitlines()[-1])
    return answer["peer"], answer["seconds"], np.array(answer["values"])


def digits_landscape(python):
    pixels = TABLES["A"]()
    seconds, land = best_of(lambda: CALLS["A"](pixels))
    rng = np.random.default_rng(0)
    sample = {order: rng.integers(0, comb(64, order), 400) for order in range(1, 6)}
    subsets = {f"order{order}": land.subsets(order)[ranks] for order, ranks in sample.items()}
    peer, times, theirs = run_peer(python, "hoi_entropies", table=pixels, **subsets)
    ours = np.concatenate([land.values("entropy", order)[ranks] for order, ranks in sample.items()])
    return seconds, peer, sum(time / 400 * comb(64, k) for k, time in enumerate(times, 1)), ours - theirs


def genotype_triples(python):
    table = TABLES["B"]()
    seconds, _ = best_of(lambda: CALLS["B"](table, n_jobs=1))
    peer, cpu_seconds, theirs = run_peer(python, "mdfs_triples", genotypes=table[:, :120], target=table[:, -1])
    thirds = [np.searchsorted(np.quantile(column, [1 / 3, 2 / 3]), column) for column in table.T[:8]]
    land = isc.landscape(np.column_stack([*thirds, table[:, -1]]), 4)
    rivals = ([pair for pair in combinations(range(8), 2) if j not in pair] for j in range(8))
    ours = [
        max(land.value("mutual_information", [j, 8], given=pair) for pair in pairs) for j, pairs in enumerate(rivals)
    ]
    return seconds, peer, cpu_seconds / comb(120, 3) * comb(600, 3), ours - theirs


def copula_o_information(python):
    table, lowest = TABLES["C"](), CALLS["C"]
    seconds, hits = best_of(lambda: lowest(table))
    peer, peer_seconds, theirs = run_peer(python, "thoi_o_information", table=table[:, :20])
    few = lowest(table[:, :20])
    return seconds, peer, peer_seconds / few.n_subsets * hits.n_subsets, few.table["value"].to_numpy() - theirs


def beside(workload, name, python):
    table = TABLES[workload]()
    seconds, ours = best_of(lambda: CALLS[workload](table), 5)
    peer, peer_seconds, theirs = run_peer(python, name, table=table)
    return seconds, peer, peer_seconds, ours - theirs


WORKLOADS = {
    "A": digits_landscape,
    "B": genotype_triples,
    "C": copula_o_information,
    "D": partial(beside, "D", "sklearn_pair"),
    "E1": partial(beside, "E1", "ennemi_conditional"),
    "E2": partial(beside, "E2", "ennemi_pairs"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python of the environment that holds the peers")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=" ".join(WORKLOADS))
    arguments = parser.parse_args()
    print("| workload | infoscape | peer | its time | ratio | largest difference, bits |\n|---|---|---|---|---|---|")
    for name in arguments.workloads:
        seconds, peer, peer_seconds, differences = WORKLOADS[name](arguments.peers)
        cells = [f"{seconds:.3g} s", peer, f"{peer_seconds:,.2f} s", f"{peer_seconds / seconds:,.0f}x"]
        print("|", " | ".join([name, *cells, f"{np.abs(differences).max():.0e}"]), "|", flush=True)


if __name__ == "__main__":
    main()
