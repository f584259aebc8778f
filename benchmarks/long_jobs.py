"""Stores, clusters and dry runs: `python benchmarks/long_jobs.py [PART ...]`.

The parts are kills, worker, cluster, batch, large and forecast. `large` writes 4 GB to the temporary folder.
"""

import subprocess
import sys
import tempfile
import threading
import time
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from inputs import correlated, genotypes
from workloads import CALLS, TABLES

import infoscape as isc
from infoscape.engine import jobs
from infoscape.engine.runner import Runner
from infoscape.lattice.ranks import Block

KILLS = 20
SCAN_SECONDS = 60

KILLED_JOBS = {
    "landscape": lambda **where: isc.landscape(
        isc.read("example:digits").iloc[:, :50], 6, estimator=isc.Binned(17), **where
    ),
    "scan": lambda **where: isc.scan(genotypes(500), "synergy", [2, 3], target=500, permutations=19, **where),
}


def timed(call, **where):
    start = time.perf_counter()
    result = call(**where)
    return time.perf_counter() - start, result


def are_identical(left, right):
    if isinstance(left, isc.Hits):
        return left.table.equals(right.table)
    return all(np.array_equal(*pair) for pair in zip(left._entropies, right._entropies, strict=True))


def triples(n_columns):
    table = genotypes(n_columns)
    return lambda **where: isc.scan(table, "synergy", 3, target=n_columns, **where)


@contextmanager
def two_workers():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        client.run(lambda: triples(100)() and None)  # the workers load their kernels
        yield client


def victim(name, store):
    """Prints where each pass starts, once its first block is done."""
    add, seen = jobs.Tally.add, set()

    def reporting(tally, stop, part):
        if tally._store and tally._name not in seen:
            seen.add(tally._name)
            print(tally._name, tally.left.start, flush=True)
        add(tally, stop, part)

    jobs.Tally.add = reporting
    KILLED_JOBS[name](store=store)


def recorded(store):
    """How far the ledger says that each pass has come."""
    ledger = Runner(store=store).store
    entries = {path.stem: ledger.recall(path.stem) for path in Path(store, "unfinished").glob("*.done")}
    return {name: int(entry[0][1]) for name, entry in entries.items() if entry[0].ndim}


def kills():
    rng = np.random.default_rng(0)
    for name, call in KILLED_JOBS.items():
        expected, start = call(), time.process_time()
        call()
        seconds = (time.process_time() - start) / Runner().threads
        n_kills = n_finished = n_same = n_repeated = 0
        while n_kills < KILLS:
            with tempfile.TemporaryDirectory() as store:
                while n_kills < KILLS and not Path(store, "manifest.json").exists():
                    before = recorded(store)
                    command = [sys.executable, __file__, "--victim", name, store]
                    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
                        lines = [child.stdout.readline()]
                        try:
                            child.wait(rng.uniform(0, 0.5 + 2 * seconds / KILLS))
                        except subprocess.TimeoutExpired:
                            child.kill()
                            n_kills += 1
                        starts = [line.split() for line in lines + child.stdout.readlines() if line]
                    assert child.returncode <= 0
                    n_repeated += sum(int(start) < before.get(entry, 0) for entry, start in starts)
                n_finished, n_same = n_finished + 1, n_same + are_identical(call(store=store), expected)
        print(f"{name}: {n_kills} kills, {n_same} of {n_finished} results identical, {n_repeated} passes went back")
        sys.stdout.flush()


def worker():
    triples(100)()
    call = triples(1000)
    seconds, expected = timed(call)
    with two_workers() as client, tempfile.TemporaryDirectory() as store:
        process = psutil.Process(next(iter(client.cluster.workers.values())).pid)
        threading.Timer(seconds / 2, process.kill).start()
        is_same = are_identical(call(executor=client, store=store), expected)
        print(f"worker killed: {not process.is_running()}; identical: {is_same}")


def cluster():
    triples(100)()
    n_columns = round(800 * (SCAN_SECONDS / timed(triples(800), n_jobs=2)[0]) ** (1 / 3))
    call = triples(n_columns)
    on_threads, expected = timed(call, n_jobs=2)
    with two_workers() as client:
        on_workers, hits = timed(call, executor=client)
    print(f"triples of {n_columns:,} genotypes: two threads {on_threads:.1f} s, two workers {on_workers:.1f} s")
    print(f"efficiency {on_threads / on_workers:.0%}; identical: {are_identical(hits, expected)}")


def batch():
    """Batches that do nothing, and return as much as the hits of a scan."""
    from infoscape.engine.cluster import BATCH_SECONDS

    count, hits = 2000, [np.zeros(400, np.int64)]
    job = jobs.Job.of_one_pass("idle", jobs.Pass(Block.whole(count, 1), BATCH_SECONDS), lambda _: hits, jobs.summed)
    with two_workers() as client, Runner(progress=False, executor=client) as runner:
        start = time.process_time()
        seconds, _ = timed(lambda: list(runner.results(job)))
        cpu = (time.process_time() - start) / count
    print(f"a batch: {1e3 * seconds / count:.1f} ms, with {1e3 * cpu:.1f} ms of CPU in the scheduler and the client")
    print(f"they would be half busy with {BATCH_SECONDS / cpu / 2:,.0f} worker threads")


def large():
    """Allocated memory is what is resident and not backed by a file. It is sampled every 5 ms."""
    peak, process, is_done = [0], psutil.Process(), threading.Event()

    def watch():
        while not is_done.wait(0.005):
            memory = process.memory_info()
            peak[0] = max(peak[0], memory.rss - memory.shared)

    threading.Thread(target=watch, daemon=True).start()
    with tempfile.TemporaryDirectory() as store:
        seconds, land = timed(lambda: isc.landscape(correlated(1000, 87), 6, estimator="copula", store=store))
        print(f"{land.n_subsets:,} subsets built in {seconds:.0f} s, {peak[0] / 1e6:,.0f} MB allocated", flush=True)
        for name, query in {
            "ranked by co-information": lambda: land.top("co_information", 6, direction="both"),
            "plotted": lambda: isc.plot.landscape(land, "o_information", chance=False),
        }.items():
            print(f"{name} in {timed(query)[0]:.0f} s, {peak[0] / 1e6:,.0f} MB allocated so far", flush=True)
    is_done.set()


def forecast():
    workloads = {name: partial(CALLS[name], TABLES[name](), n_jobs=1 if name == "B" else None) for name in "ABC"}
    print("| workload | estimate | measured | ratio | the dry run takes |\n|---|---|---|---|---|")
    for name, call in workloads.items():
        call()
        (asking, estimate), (seconds, _) = timed(call, dry_run=True), timed(call)
        ratio = estimate.seconds / seconds
        print(f"| {name} | {estimate.seconds:.2f} s | {seconds:.2f} s | {ratio:.2f} | {asking:.1f} s |", flush=True)


PARTS = {part.__name__: part for part in (kills, worker, cluster, batch, large, forecast)}

if __name__ == "__main__":
    warnings.simplefilter("ignore", isc.InfoscapeWarning)
    if sys.argv[1:2] == ["--victim"]:
        victim(*sys.argv[2:])
    else:
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
