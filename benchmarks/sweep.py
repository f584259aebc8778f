"""Time every public function and command on shapes that nothing was tuned to, beside a plain baseline.

`python benchmarks/sweep.py --calls 'scan|read' --shapes 'wide|gaps'` runs a part. Each call is warm, and runs in a
forked process of its own (Linux only), at a usual size and at ten times that. Memory is what it adds at its peak.
"""

import argparse
import math
import multiprocessing
import os
import re
import time
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import matplotlib
import psutil
from inputs import correlated
from sweep_baselines import Share
from sweep_calls import CALLS
from sweep_shapes import SHAPES, Table

import infoscape as isc
from infoscape import InfoscapeError

WARMING_SIZE = 300, 10
ROUNDS, ROUND_SECONDS = 2, 0.02
BASELINE_PATIENCE = 3
"""A baseline is stopped once it has taken this many times as long as infoscape."""
GROWTH_SLACK = 2
"""For the logarithm of a sort, and for tables that outgrow the processor's caches."""


class Timing(NamedTuple):
    seconds: float
    megabytes: float = math.nan
    failure: str = ""

    def __str__(self):
        if math.isnan(self.seconds):
            return ""
        shown = f"{self.seconds:.3g} s" if self.seconds >= 1 else f"{self.seconds * 1e3:.3g} ms"
        return f"over {shown}" if self.failure else shown


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def best_timings(action, table, clock):
    """The best so far, after each round. Memory that is new to the machine can slow the first."""
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, times = megabytes("VmRSS"), []
    for _ in range(ROUNDS):
        end = clock() + ROUND_SECONDS
        while (start := clock()) < end:
            result = action(table)
            times.append(clock() - start)
            share, result = result if isinstance(result, Share) else 1, None
        yield Timing(min(times) / share, megabytes("VmHWM") - before)


def timed(action, table, limit, on_cpu):
    """In a child, so that its memory is its own and it can be stopped."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    if not (child := os.fork()):
        try:
            for timing in best_timings(action, table, time.process_time if on_cpu else time.perf_counter):
                sender.send(timing)
        except Exception as error:
            cause = "refused" if isinstance(error, InfoscapeError) else f"FAILED with {type(error).__name__}"
            sender.send(Timing(math.nan, failure=f"{cause}: {str(error).strip()[:60]}"))
        finally:
            os._exit(0)
    sender.close()
    process, start = psutil.Process(child), time.perf_counter()
    timings = []
    try:
        while (sum(process.cpu_times()[:2]) if on_cpu else time.perf_counter() - start) < limit:
            if receiver.poll(0.05):
                timings.append(receiver.recv())
                if len(timings) == ROUNDS or timings[-1].failure:
                    break
        return timings[-1] if timings else Timing(limit, failure="STOPPED")
    except EOFError:
        return Timing(math.nan, failure="CRASHED")
    finally:
        process.kill()
        os.waitpid(child, 0)


def compare(call, table, options):
    """Ours and the baseline's."""
    getattr(table, call.needs)
    ours = timed(call.action, table, options.limit, options.cpu)
    if call.baseline is None or math.isnan(ours.seconds):
        return ours, Timing(math.nan)
    return ours, timed(call.baseline, table, max(0.5, BASELINE_PATIENCE * ours.seconds), options.cpu)


def flags(call, shape, usual, tenfold):
    found = [ours.failure for ours, _ in (usual, tenfold) if ours.failure][:1]
    if any(ours.seconds > theirs.seconds for ours, theirs in (usual, tenfold)):
        found.append("SLOWER")
    job_growth = 10 ** (call.power if shape.usual[1] != shape.tenfold[1] else 1)
    if tenfold[0].seconds > GROWTH_SLACK * job_growth * max(usual[0].seconds, 1e-3):
        found.append("GROWS")
    return ", ".join(found)


def cells(ours, theirs):
    memory = "" if math.isnan(ours.megabytes) else f"{ours.megabytes:,.0f}"
    ratio = theirs.seconds / ours.seconds
    return ours, memory, theirs, "" if math.isnan(ratio) else f"{'over ' * bool(theirs.failure)}{ratio:,.2f}x"


def sweep(name, options, folder):
    shape = SHAPES[name]
    calls = {key: c for key, c in CALLS.items() if name in c.shapes.split() and re.search(options.calls, key)}
    if not calls:
        return
    warming, *tables = (Table(shape, size, folder) for size in (WARMING_SIZE, shape.usual, shape.tenfold))
    for key, call in calls.items():
        for action in filter(None, (call.action, call.baseline)):
            with suppress(InfoscapeError):
                action(warming)
        usual, tenfold = (compare(call, table, options) for table in tables)
        print(
            "",
            key,
            name,
            *cells(*usual),
            *cells(*tenfold),
            flags(call, shape, usual, tenfold),
            "",
            sep=" | ",
            flush=True,
        )


def load_kernels():
    """Those that only larger tables reach, so that no timing holds their compiling."""
    table = correlated(3000, 120)
    isc.landscape(table, 3, estimator=isc.Binned(3))
    isc.landscape(table[:, :9], 4, estimator=isc.Binned(30))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", default="", help="a regular expression for the calls to time")
    parser.add_argument("--shapes", default="", help=f"the same for the shapes: {', '.join(SHAPES)}")
    parser.add_argument("--limit", type=float, default=5, help="the seconds after which a call is stopped")
    parser.add_argument("--cpu", action="store_true", help="count processor time, which suits a busy machine")
    options = parser.parse_args()
    matplotlib.use("agg")
    warnings.simplefilter("ignore")
    load_kernels()
    print("| call | shape | usual size | MB | baseline | ratio | ten times | MB | baseline | ratio | flags |")
    print("|---" * 11 + "|", flush=True)
    for name in (name for name in SHAPES if re.search(options.shapes, name)):
        with TemporaryDirectory() as folder:
            sweep(name, options, Path(folder))


if __name__ == "__main__":
    main()
