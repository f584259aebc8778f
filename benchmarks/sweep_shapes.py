"""The tables of the sweep, and what its calls derive from them before the clock starts."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import pandas as pd
from inputs import correlated
from sweep_baselines import binned

import infoscape as isc


def cut(values, n_levels):
    return np.searchsorted(np.quantile(values, np.arange(1, n_levels) / n_levels), values)


def mixed(frame):
    """In turn: numbers, text, skewed and rounded numbers, counts, and booleans."""
    kinds = (
        lambda values: values,
        lambda values: np.array(["north", "south", "east", "west"], object)[cut(values, 4)],
        lambda values: np.exp(values).round(2),
        lambda values: cut(values, 7),
        lambda values: values > 0.5,
    )
    return pd.DataFrame({name: kinds[j % len(kinds)](frame[name].to_numpy()) for j, name in enumerate(frame)})


class Shape(NamedTuple):
    usual: tuple[int, int]
    tenfold: tuple[int, int]
    change: Callable = lambda frame: frame
    is_discrete: bool = False


MIDDLING = (2000, 10), (20_000, 10)
SHAPES = {
    "tiny": Shape((100, 5), (1000, 5)),
    "tall": Shape((100_000, 20), (1_000_000, 20)),
    "wide": Shape((200, 500), (200, 5000)),
    "square": Shape((3000, 100), (3000, 1000)),
    "binary": Shape(*MIDDLING, lambda frame: (frame > 0).astype(int), is_discrete=True),
    "levels": Shape(*MIDDLING, lambda frame: frame.apply(cut, n_levels=50)),
    "zeros": Shape(*MIDDLING, lambda frame: frame.where(frame > frame.quantile(0.95), 0)),
    "mixed": Shape(*MIDDLING, mixed),
    "gaps": Shape(*MIDDLING, lambda frame: frame.mask(np.random.default_rng(1).random(frame.shape) < 0.02)),
}


class Table:
    def __init__(self, shape, size, folder):
        self.is_discrete, self._folder = shape.is_discrete, folder
        self.frame = shape.change(pd.DataFrame(correlated(*size)).add_prefix("c"))
        self.x, self.y, self.z = (self.frame[name] for name in ("c0", "c1", "c2"))
        self.few = self.frame.iloc[:, :4]
        self.label = (self.frame["c0"] > 0).astype(int).rename("label")
        self.rest = self.frame.iloc[:, 1:]
        self.order = 2 if size[1] > 100 else 3

    def new_path(self, suffix=""):
        return str(self._folder / f"{uuid4()}{suffix}")

    def cohort_scan(self, n_subjects=10):
        subjects = np.arange(len(self.frame)) * n_subjects // len(self.frame)
        frame = self.frame.assign(subject=subjects, group=subjects % 2)
        return isc.scan(frame, "total_correlation", 2, subject="subject", groups="group", permutations=99)

    cohort = cached_property(cohort_scan)

    @cached_property
    def land(self):
        return isc.landscape(self.frame, self.order)

    @cached_property
    def hits(self):
        return isc.scan(self.frame, "total_correlation", 2)

    @cached_property
    def saved(self):
        self.land.save(path := self.new_path())
        return path

    @cached_property
    def csv(self):
        import polars  # pandas takes half a minute over a million rows

        polars.from_pandas(self.frame).write_csv(path := self.new_path(".csv"), float_precision=5)
        return path

    @cached_property
    def parquet(self):
        self.frame.to_parquet(path := self.new_path(".parquet"))
        return path

    @cached_property
    def npy(self):
        np.save(path := self.new_path(".npy"), self.frame.to_numpy())
        return path

    @cached_property
    def paths(self):
        return isc.information_paths(self.land)

    @cached_property
    def complex(self):
        return isc.information_complex(self.land)

    @cached_property
    def diagram(self):
        return isc.information_persistence(self.land)

    @cached_property
    def split(self):
        return isc.dependence_split(self.few)

    @cached_property
    def autoencoder(self):
        return isc.autoencoder_correlation(self.few)

    @cached_property
    def integrated(self):
        return isc.integrated_correlation(self.x, self.y)

    @cached_property
    def gaussianizer(self):
        return isc.Gaussianizer().fit(self.few)

    @cached_property
    def classifier(self):
        return isc.PoincareShannonClassifier().fit(self.rest, self.label)

    @cached_property
    def codes(self):
        return binned(self.frame)
