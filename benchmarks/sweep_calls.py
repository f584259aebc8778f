"""Every public function and command, as the sweep calls it."""

from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from typing import NamedTuple

import numpy as np
import pandas as pd
import sweep_baselines as plain
from matplotlib import pyplot

import infoscape as isc
from infoscape.cli.main import run

SHORT = "tiny binary levels zeros mixed gaps"
BROAD = f"{SHORT} wide"
ALL = f"{BROAD} tall"
NUMERIC = "tiny levels zeros gaps"


class Call(NamedTuple):
    action: Callable
    shapes: str
    baseline: Callable | None = None
    needs: str = "frame"
    """What to work out from the table before the clock starts."""
    power: int = 2
    """The job grows with the number of columns to this power."""


def on_four_columns(function, *sizes, shapes=SHORT):
    return Call(lambda t: function(t.few), shapes, plain.of_sizes(*sizes) if sizes else None)


def query(action, shapes="tiny wide mixed", power=2):
    return Call(lambda t: action(t.land, t), shapes, needs="land", power=power)


def figure(name, needs, shapes, *more, **keywords):
    def draw(table):
        ax = getattr(isc.plot, name)(getattr(table, needs), *(getattr(table, other) for other in more), **keywords)
        ax.figure.canvas.draw()
        pyplot.close(ax.figure)

    return Call(draw, shapes, needs=needs)


def command(line, shapes, needs="csv", power=2):
    """Run in this process: `benchmarks/starts.py` times the start of one."""

    def action(table):
        name, *words = (table.new_path(word[3:]) if word.startswith("NEW") else word for word in line.split())
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as notes:
            if run([name, getattr(table, needs), *words]):
                raise isc.InfoscapeError(notes.getvalue().split("Error: ")[-1])

    return Call(action, shapes, needs=needs, power=power)


def scan(*arguments, **keywords):
    return lambda t: isc.scan(t.frame, *arguments, **keywords)


QUANTITIES = {
    "entropy": Call(lambda t: isc.entropy(t.x), f"{SHORT} tall", plain.entropy),
    "mutual_information": Call(lambda t: isc.mutual_information(t.x, t.y), f"{SHORT} tall", plain.mutual_information),
    "mutual_information given": Call(
        lambda t: isc.mutual_information(t.x, t.y, t.z), f"{SHORT} tall", plain.conditional_information
    ),
    "information_correlation": Call(lambda t: isc.information_correlation(t.x, t.y), SHORT, plain.mutual_information),
    "information_quality_ratio": Call(
        lambda t: isc.information_quality_ratio(t.x, t.y), f"{SHORT} tall", plain.quality_ratio
    ),
    "total_correlation": on_four_columns(isc.total_correlation, 1, 4),
    "dual_total_correlation": on_four_columns(isc.dual_total_correlation, 3, 4),
    "co_information": on_four_columns(isc.co_information, 1, 2, 3, 4),
    "o_information": on_four_columns(isc.o_information, 1, 3, 4),
    "s_information": on_four_columns(isc.s_information, 1, 3, 4, shapes="tiny binary"),
    "information_volume": on_four_columns(isc.information_volume),
    "o_information_gradients": on_four_columns(isc.o_information_gradients),
    "o_information of all": Call(
        lambda t: isc.o_information(t.frame, estimator="copula"), "square", plain.copula_faces, power=3
    ),
    "measure gaussian": Call(
        lambda t: isc.measure(t.frame.iloc[:, :100], "total_correlation", estimator="gaussian"),
        f"{NUMERIC} tall wide",
        plain.gaussian,
    ),
    "measure copula": Call(
        lambda t: isc.measure(t.frame.iloc[:, :100], "total_correlation", estimator="copula"),
        f"{NUMERIC} tall wide",
        plain.copula,
    ),
    "local_values": Call(
        lambda t: isc.local_values(t.x, "mutual_information", target=t.y), SHORT, plain.mutual_information
    ),
    "partial_information": Call(lambda t: isc.partial_information(t.x, t.y, t.z), SHORT),
    "significance": Call(
        lambda t: isc.significance(t.frame, "mutual_information", ["c0", "c1"], permutations=99, confidence=None),
        BROAD,
        plain.permutation_test,
        power=0,
    ),
    "significance given, interval": Call(
        lambda t: isc.significance(t.few, "mutual_information", ["c0", "c1"], given="c2", permutations=19),
        "tiny binary mixed",
    ),
}
IN_TIME = {
    "lagged": Call(lambda t: isc.lagged(t.frame), ALL, plain.lagged, power=1),
    "transfer_entropy": Call(lambda t: isc.transfer_entropy(t.x, t.y), SHORT, plain.transfer_entropy),
    "active_information_storage": Call(lambda t: isc.active_information_storage(t.x), SHORT, plain.mutual_information),
    "dynamic_o_information": Call(lambda t: isc.dynamic_o_information(t.few, "c0"), SHORT),
    "temporal_significance": Call(
        lambda t: isc.temporal_significance(
            t.few, "transfer_entropy", "c1", target="c0", permutations=19, confidence=None
        ),
        "tiny binary gaps",
    ),
    "transfer_entropy_matrix": Call(lambda t: isc.transfer_entropy_matrix(t.frame), SHORT),
}
FITS = {
    "dependence_split": Call(lambda t: isc.dependence_split(t.few), NUMERIC),
    "total_correlation_change": Call(lambda t: isc.total_correlation_change(t.few, t.few.cumsum(axis=1)), "tiny gaps"),
    "kl_divergence": Call(lambda t: isc.kl_divergence(t.few[::3], t.few + 0.3), "tiny gaps"),
    "autoencoder_correlation": Call(lambda t: isc.autoencoder_correlation(t.few), "tiny gaps"),
    "integrated_correlation": Call(lambda t: isc.integrated_correlation(t.x, t.y), "tiny zeros gaps"),
    "Gaussianizer.fit": Call(lambda t: isc.Gaussianizer().fit(t.few), "tiny levels zeros"),
    "Gaussianizer.transform": Call(lambda t: t.gaussianizer.transform(t.few), "tiny levels", needs="gaussianizer"),
    "InformationSelector.fit": Call(lambda t: isc.InformationSelector().fit(t.rest, t.label), BROAD),
    "PoincareShannonClassifier.fit": Call(
        lambda t: isc.PoincareShannonClassifier().fit(t.rest, t.label), "tiny wide binary mixed gaps", plain.forest
    ),
    "PoincareShannonClassifier.predict": Call(lambda t: t.classifier.predict(t.rest), "tiny mixed", needs="classifier"),
}
JOBS = {
    "landscape": Call(lambda t: isc.landscape(t.frame, t.order), ALL, plain.every_subset, "codes"),
    "landscape by default": Call(lambda t: isc.landscape(t.frame), "tiny binary mixed"),
    "scan": Call(lambda t: isc.scan(t.frame, "total_correlation", t.order), ALL, plain.every_subset, "codes"),
    "scan copula": Call(scan("mutual_information", 2, estimator="copula"), f"{NUMERIC} wide", plain.copula_pairs),
    "scan knn": Call(
        scan("mutual_information", 1, target="c0", estimator="knn"), BROAD, plain.neighbour_screen, power=1
    ),
    "scan permutations": Call(scan("synergy", 2, target="c0", permutations=19), SHORT),
    "scan cohort": Call(lambda t: t.cohort_scan(), "binary mixed gaps"),
    "scan many subjects": Call(lambda t: t.cohort_scan(len(t.frame) // 50), "binary gaps"),
    "search": Call(lambda t: isc.search(t.frame, "o_information", 3), BROAD, power=1),
    "information_paths": query(lambda land, t: isc.information_paths(land)),
    "information_complex": query(lambda land, t: isc.information_complex(land)),
    "information_persistence": query(lambda land, t: isc.information_persistence(land), "tiny mixed"),
    "to_networkx": query(lambda land, t: isc.to_networkx(land)),
    "to_hif": query(lambda land, t: isc.to_hif(land)),
    "patches": Call(lambda t: isc.patches(t.frame.to_numpy()[:, :4].reshape(-1, 20, 20), 3), "levels", plain.patches),
}
QUERIES = {
    "Landscape.value": query(lambda land, t: land.value("mutual_information", ["c0", "c1"]), power=0),
    "Landscape.values": query(lambda land, t: land.values("co_information", t.order)),
    "Landscape.conditional_values": query(lambda land, t: land.conditional_values(t.order - 1)),
    "Landscape.subsets": query(lambda land, t: land.subsets(t.order)),
    "Landscape.top": query(lambda land, t: land.top("co_information", t.order), "tiny tall wide mixed"),
    "Landscape.matrix": query(lambda land, t: land.matrix()),
    "Landscape.mean_path": query(lambda land, t: land.mean_path()),
    "Landscape.undersampling": query(lambda land, t: land.undersampling()),
    "Landscape.chance_band": query(lambda land, t: land.chance_band()),
    "Landscape.network": query(lambda land, t: land.network(), "tiny mixed"),
    "Landscape.save": query(lambda land, t: land.save(t.new_path())),
    "Hits.save": Call(lambda t: t.hits.save(t.new_path()), "tiny wide", needs="hits", power=1),
    "load": Call(lambda t: isc.load(t.saved), "tiny wide mixed", needs="saved", power=1),
    "read csv": Call(lambda t: isc.read(t.csv), ALL, lambda t: pd.read_csv(t.csv), "csv", 1),
    "read parquet": Call(
        lambda t: isc.read(t.parquet), "tiny tall wide mixed", lambda t: pd.read_parquet(t.parquet), "parquet", 1
    ),
    "read npy": Call(lambda t: isc.read(t.npy), "tiny tall wide", lambda t: pd.DataFrame(np.load(t.npy)), "npy", 1),
}
OF_LANDSCAPES = ("landscape", "histograms", "mean_path", "entropy_energy", "undersampling", "matrix")
FIGURES = {f"plot.{name}": figure(name, "land", "wide mixed") for name in OF_LANDSCAPES} | {
    "plot.network": figure("network", "land", "mixed"),
    "plot.extreme": figure("extreme", "land", "mixed", "frame"),
    "plot.image": figure("image", "land", "binary", shape=(2, 5)),
    "plot.scatter": figure("scatter", "frame", "tall mixed", columns=["c0", "c1", "c2"]),
    "plot.cells": figure("cells", "frame", "tall mixed", columns=["c1", "c2"], target="c0"),
    "plot.subjects": figure("subjects", "cohort", "mixed"),
    "plot.hits": figure("hits", "hits", "wide"),
    "plot.paths": figure("paths", "paths", "mixed"),
    "plot.complex": figure("complex", "complex", "mixed"),
    "plot.persistence": figure("persistence", "diagram", "mixed"),
    "plot.dependence_split": figure("dependence_split", "split", "tiny"),
    "plot.autoencoder_correlation": figure("autoencoder_correlation", "autoencoder", "tiny"),
    "plot.bottleneck": figure("bottleneck", "autoencoder", "tiny"),
    "plot.integrated_correlation": figure("integrated_correlation", "integrated", "tiny"),
    "plot.gaussianization": figure("gaussianization", "gaussianizer", "levels", "few"),
}
COMMANDS = {
    "command analyze": command("analyze --out NEW.html", "tiny mixed"),
    "command landscape": command("landscape --max-order 2", "tiny wide mixed gaps"),
    "command scan": command("scan total_correlation --orders 2", "tiny wide mixed gaps"),
    "command search": command("search o_information --orders 3", "tiny mixed"),
    "command measure": command("measure --columns c0 --target c1", "tiny tall wide mixed", power=1),
    "command report": command("report --out NEW.html", "mixed", "saved"),
    "command export": command("export --measure total_correlation --out NEW.csv", "tiny mixed", "saved"),
}
CALLS = QUANTITIES | IN_TIME | FITS | JOBS | QUERIES | FIGURES | COMMANDS
