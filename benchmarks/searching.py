"""How well and how fast `search` finds subsets: `python benchmarks/searching.py [--peers PYTHON] [CHECK ...]`.

The checks are optimum, planted, noise and, with --peers, speed. Times are CPU seconds on one thread, warm.
"""

import argparse
import json
import subprocess
import sys
import time
import warnings
from functools import partial

import numpy as np
from inputs import correlated
from peers import LN2, best_of

METHODS = ("annealing", "beam", "greedy")
THOI_SETTINGS = {
    "defaults": {},
    "100 chains": {"repeat": 100},
    "100 chains, cooled slowly": {
        "repeat": 100,
        "initial_temp": 0.01,
        "cooling_rate": 0.9995,
        "max_iterations": 5000,
        "early_stop": 5000,
    },
}
EFFORTS = [(1, 1), (1, 2), (2, 2), (4, 2), (8, 3), (16, 5), (32, 10), (32, 20), (128, 20), (512, 20)]


def factors(seed, rows, n_columns):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 4)) @ rng.normal(0, 0.6, (4, n_columns)) + rng.normal(size=(rows, n_columns))


def noise_table(seed, rows, n_columns):
    return np.random.default_rng(seed).normal(size=(rows, n_columns))


def optimum(isc, runs):
    """The share of runs that find the highest and the lowest O-information of a scan, at the worst order."""
    cases = {
        "four factors, copula": (factors, "copula", runs),
        "noise, copula": (noise_table, "copula", runs),
        "four factors, two bins": (factors, isc.Binned(2, correction="schurmann"), runs // 4),
    }
    # Naming the restarts stops `search` from scanning an order that is small enough.
    settings = {"defaults": {}} | {method: {"method": method, "restarts": 32} for method in METHODS}
    print("| 20 columns | runs |", " | ".join(settings), "|\n|---|---|---|---|---|---|")
    for name, (draw, estimator, count) in cases.items():
        matches = {setting: [] for setting in settings}
        for seed in range(count):
            question = (draw(seed, 1000, 20), "o_information", range(3, 11))
            options = {"top": 1, "direction": "both", "estimator": estimator, "n_jobs": 1}
            best = isc.scan(*question, **options).table["value"]
            for setting, found in matches.items():
                values = isc.search(*question, random_state=seed, **settings[setting], **options).table["value"]
                found += list(np.isclose(values, best, rtol=1e-9, atol=0).reshape(-1, 2).T)
        cells = [f"{np.mean(found, axis=0).min():.0%}" for found in matches.values()]
        print("", name, 2 * count, *cells, "", sep=" | ", flush=True)


def planted(isc, runs):
    """One column is the sum of seven others and noise. The other 192 are noise, or share factors."""
    for name, draw in {"noise": noise_table, "four factors": factors}.items():
        recovered = dict.fromkeys(METHODS, 0)
        for seed in range(runs):
            table, rng = draw(seed, 1000, 200), np.random.default_rng([seed, 1])
            members = rng.choice(200, 8, replace=False)
            table[:, members] = rng.normal(size=(1000, 8))
            table[:, members[0]] += table[:, members[1:]].sum(axis=1)
            for method in METHODS:
                hits = isc.search(table, "o_information", 8, method=method, direction="lowest", n_jobs=1)
                recovered[method] += set(hits.table["subset"][0]) == set(members)
        print(f"Planted among {name}, recovered in {runs} runs:", recovered, flush=True)


def noise(isc, runs):
    """A short search keeps this quick. The level does not depend on the effort."""
    options = {"restarts": 2, "sweeps": 2, "permutations": 19, "direction": "lowest", "n_jobs": 1}
    tables = (noise_table(seed, 200, 200) for seed in range(5 * runs))
    found = [isc.search(table, "o_information", 8, estimator="gaussian", **options) for table in tables]
    rejected = sum(hits.table["p_familywise"].min() <= 0.05 for hits in found)
    print(f"200 columns of noise: {rejected} of {len(found)} runs reject at the 5% level", flush=True)


def thoi_runs():
    """In the peers' environment: the median seconds and bits of five runs for each setting."""
    import torch
    from thoi.commons import gaussian_copula_covmat
    from thoi.heuristics import simulated_annealing

    torch.set_num_threads(1)
    table, results = correlated(1000, 200), {}
    preparing, _ = best_of(lambda: gaussian_copula_covmat(torch.tensor(table)[None]), 3, time.process_time)
    simulated_annealing(table, 10, max_iterations=5)
    for name, options in THOI_SETTINGS.items():
        runs = []
        for seed in range(5):
            torch.manual_seed(seed)
            start = time.process_time()
            _, values = simulated_annealing(table, 10, **options)
            runs.append((time.process_time() - start, float(values.min()) / LN2))
        seconds, bits = np.median(runs, axis=0)
        results[name] = (seconds, seconds - preparing, bits)
    return results


def seconds_to_reach(run, bits):
    """The median time of the least effort whose median value, over nine seeds, is as low."""
    for effort in EFFORTS:
        runs = [best_of(partial(run, *effort, seed), 1, time.process_time) for seed in range(9)]
        seconds, value = np.median(runs, axis=0)
        if value <= bits + 1e-9:
            return seconds
    return np.nan


def speed(isc, python):
    """The lowest O-information of 10 among 200 columns: the whole call, and the search without the covariance."""
    from infoscape.api.preparation import Table, table_question
    from infoscape.engine.runner import Runner
    from infoscape.heuristics.searchers import Searcher
    from infoscape.heuristics.updates import extensions_of
    from infoscape.lattice.measures import MEASURES

    table, runner = correlated(1000, 200), Runner(1, False)
    question = table_question(Table.of(table, None, None), "available", None)
    extensions = extensions_of(isc.Copula().model(question.dataset, question.roles), MEASURES["o_information"])

    def whole(restarts, sweeps, seed):
        options = {"restarts": restarts, "sweeps": sweeps, "random_state": seed, "top": 1, "n_jobs": 1}
        return isc.search(table, "o_information", 10, direction="lowest", estimator="copula", **options).table.value[0]

    def alone(restarts, sweeps, seed):
        searcher, rng = Searcher("annealing", restarts, sweeps), np.random.default_rng(seed)
        best = searcher.best(lambda bases: -extensions(bases, runner).values, 200, [10], 1, rng)[0].subsets
        return extensions(best[:, 1:], runner).values[0, best[0, 0]]

    output = subprocess.run([python, __file__, "thoi"], capture_output=True, text=True, check=True).stdout
    print("| THOI's settings | its bits | its time | whole call | search alone |\n|---|---|---|---|---|")
    for name, (*times, bits) in json.loads(output.splitlines()[-1]).items():
        ours = [seconds_to_reach(run, bits) for run in (whole, alone)]
        cells = [f"{own * 1000:.1f} ms, {theirs / own:,.0f}x" for own, theirs in zip(ours, times, strict=True)]
        print("", name, f"{bits:.3f}", f"{times[0]:.2f} s", *cells, "", sep=" | ", flush=True)
    seconds, bits = best_of(partial(whole, None, Searcher.sweeps, 0), 3, time.process_time)
    print(f"With the default effort: {bits:.3f} bits in {seconds:.2f} s")


def main():
    from threadpoolctl import threadpool_limits

    import infoscape as isc

    checks = {"optimum": optimum, "planted": planted, "noise": noise}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="the Python of the environment that holds the peers")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("checks", nargs="*", default=[*checks, "speed"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", isc.InfoscapeWarning)
    for name in arguments.checks:
        if name != "speed":
            checks[name](isc, arguments.runs)
        elif arguments.peers:
            with threadpool_limits(1):
                speed(isc, arguments.peers)


if __name__ == "__main__":
    print(json.dumps(thoi_runs())) if sys.argv[1:] == ["thoi"] else main()
