"""The workloads on one thread and two, and with AVX-512 turned off: `python benchmarks/processors.py [A B ...]`."""

import json
import os
import subprocess
import sys
import time
import zlib

import numpy as np
from llvmlite.binding import get_host_cpu_features
from workloads import CALLS, TABLES

import infoscape as isc

SECONDS = 6


def digest(result):
    if isinstance(result, isc.Landscape):
        result = result.values("entropy", result.max_order)
    return zlib.crc32(np.ascontiguousarray(result.table["value"] if isinstance(result, isc.Hits) else result))


def measure(name):
    """One and two threads take turns, so that a drift in the machine's speed touches both."""
    table, times = TABLES[name](), {1: [], 2: []}
    digests, end = {digest(CALLS[name](table, n_jobs=n_jobs)) for n_jobs in times}, time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        for n_jobs, taken in times.items():
            start = time.perf_counter()
            CALLS[name](table, n_jobs=n_jobs)
            taken.append(time.perf_counter() - start)
    print(json.dumps([min(times[1]), min(times[2]), sorted(digests)]))


def in_a_process(name, **environment):
    command = [sys.executable, __file__, "--measure", name]
    return json.loads(subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True).stdout)


def main(names):
    features = (
        f"{'+' if is_on and 'avx512' not in name else '-'}{name}" for name, is_on in get_host_cpu_features().items()
    )
    narrow = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ",".join(features)}
    print("| workload | one thread | two | gain | speed without AVX-512 | same bits |\n|---|---|---|---|---|---|")
    for name in names:
        (one, two, digests), (slow, _, others) = in_a_process(name), in_a_process(name, **narrow)
        same = "yes" if len({*digests, *others}) == 1 else "no"
        print(f"| {name} | {one:.3g} s | {two:.3g} s | {one / two:.2f}x | {one / slow:.0%} | {same} |", flush=True)


if __name__ == "__main__":
    measure(sys.argv[2]) if sys.argv[1:2] == ["--measure"] else main(sys.argv[1:] or CALLS)
