"""Time and peak memory of large jobs, each in a process of its own: `python benchmarks/scale.py [JOB ...]`."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
from inputs import correlated, genotypes

import infoscape as isc


def codes(levels, *shape):
    return np.random.default_rng(0).integers(0, levels, shape, np.int16)


def triples(table):
    return isc.scan(table, "synergy", 3, target=table.shape[1] - 1)


def every_order(table):
    return isc.scan(table, "o_information", range(3, table.shape[1] + 1), direction="both", estimator="copula")


JOBS = {
    "digits to order 5": (lambda: isc.read("example:digits"), lambda t: isc.landscape(t, 5, estimator=isc.Binned(17))),
    "a billion genotype triples, 4,096 rows": (lambda: genotypes(1820), triples),
    "36 million genotype triples": (lambda: genotypes(600), triples),
    "the same with 2% missing": (lambda: genotypes(600, missing=0.02), triples),
    "pairs of 10,000 genotypes": (lambda: genotypes(10_000), lambda t: isc.scan(t, "synergy", target=10_000)),
    "pairs of 1,000 genotypes, 999 permutations": (
        lambda: genotypes(1000),
        lambda t: isc.scan(t, "synergy", target=1000, permutations=999),
    ),
    "every order of 25 binary columns, 1,000 rows": (lambda: codes(2, 1000, 25), lambda t: isc.landscape(t, 25)),
    "triples of 20 continuous columns, a million rows": (lambda: correlated(10**6, 20), lambda t: isc.landscape(t, 3)),
    "triples of 20 columns of 5,000 labels, 100,000 rows": (
        lambda: codes(5000, 10**5, 20),
        lambda t: isc.landscape(t, 3, categorical=True),
    ),
    "copula, every order of 30 columns": (lambda: correlated(1000, 30), every_order),
    "copula, triples of 1,000 columns": (
        lambda: correlated(1000, 1000),
        lambda t: isc.scan(t, "o_information", 3, estimator="copula"),
    ),
    "neighbours, a million rows given two columns": (
        lambda: correlated(10**6, 4),
        lambda t: isc.mutual_information(t[:, 0], t[:, 1], t[:, 2:]),
    ),
}


def run_here(name):
    make, job = JOBS[name]
    table = make()
    start = time.perf_counter()
    job(table)
    seconds, megabytes = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start with it ignored
    sent = []
    timer = threading.Timer(
        seconds / 2, lambda: (sent.append(time.perf_counter()), os.kill(os.getpid(), signal.SIGINT))
    )
    try:
        timer.start()
        job(table)
        timer.join()
    except KeyboardInterrupt:
        for thread in set(threading.enumerate()) - {threading.current_thread()}:
            thread.join()
    print(f"| {name} | {seconds:.1f} s | {megabytes:,.0f} MB | {time.perf_counter() - sent[0]:.2f} s |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", isc.InfoscapeWarning)
    if sys.argv[1:2] == ["--here"]:
        run_here(sys.argv[2])
    else:
        print("| job | time | peak memory | Ctrl-C takes |\n|---|---|---|---|", flush=True)
        for name in JOBS:
            if any(word in name for word in sys.argv[1:] or [""]):
                subprocess.run([sys.executable, __file__, "--here", name], check=True)
