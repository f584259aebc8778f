"""Sample the 40 "Beyond Normal" tasks (Czyż et al. 2023), in their environment: `python export_tasks.py OUT.npz`."""

import sys

import numpy as np
from bmi.benchmark import BENCHMARK_TASKS

ROWS, SEEDS = 3000, 3

arrays = {}
for name, task in BENCHMARK_TASKS.items():
    xs, ys = zip(*(task.sample(ROWS, seed) for seed in range(SEEDS)), strict=True)
    arrays |= {f"{name}/x": np.array(xs), f"{name}/y": np.array(ys), f"{name}/nats": task.mutual_information}
np.savez(sys.argv[1], **arrays)
