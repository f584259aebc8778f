"""Figures show the numbers of the results that they are drawn from."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import infoscape as isc
from infoscape.plot.landscapes import Layers, landscape_chart

plt.switch_backend("agg")
NAMES = ["<script>", "=1+1", r"$a_\b$", "[red]", "_Ωμέγα", "мир"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(400, 1)) * [2, 2, 2, 2, 0, 0] + rng.normal(size=(400, 6)), columns=NAMES)


@pytest.fixture(scope="module")
def land(table):
    return isc.landscape(table, 5, estimator=isc.Binned(4))


FIGURES = {
    "landscape": lambda land, table, ax: isc.plot.landscape(land, given=NAMES[2], chance=39, ax=ax),
    "conditional": lambda land, table, ax: isc.plot.landscape(land, conditional=True, chance=39, ax=ax),
    "histograms": lambda land, table, ax: isc.plot.histograms(land, "synergy", target=NAMES[2], ax=ax),
    "mean_path": lambda land, table, ax: isc.plot.mean_path(land, "o_information", chance=39, ax=ax),
    "entropy_energy": lambda land, table, ax: isc.plot.entropy_energy(land, ax=ax),
    "undersampling": lambda land, table, ax: isc.plot.undersampling(land, ax=ax),
    "matrix": lambda land, table, ax: isc.plot.matrix(land, clustered=True, ax=ax),
    "network": lambda land, table, ax: isc.plot.network(land, ax=ax),
    "extreme": lambda land, table, ax: isc.plot.extreme(land, table, order=3, ax=ax),
    "cells": lambda land, table, ax: isc.plot.cells(table, NAMES[:2], NAMES[2], ax=ax),
    "hits": lambda land, table, ax: isc.plot.hits(isc.scan(table, "o_information", [3, 4], direction="both"), ax=ax),
    "image": lambda land, table, ax: isc.plot.image(land, "mutual_information", shape=(2, 3), ax=ax),
    "paths": lambda land, table, ax: isc.plot.paths(isc.information_paths(land), ax=ax),
    "complex": lambda land, table, ax: isc.plot.complex(isc.information_complex(land, 0.01), ax=ax),
    "persistence": lambda land, table, ax: isc.plot.persistence(isc.information_persistence(land), ax=ax),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FIGURES)
def test_each_figure_renders_on_the_axes_given(name, land, table):
    """One name is no valid formula, so rendering fails if it is taken for one."""
    ax = plt.subplot()
    assert FIGURES[name](land, table, ax) is ax
    ax.figure.canvas.draw()
    assert plt.get_fignums() == [ax.figure.number]
    assert ax.get_title("left")


def test_a_landscape_counts_each_subset_and_marks_what_to_distrust(land):
    undersampled, band, cells, means, _ = landscape_chart(Layers(land, "co_information"), 39).marks
    assert np.nansum(cells.values, axis=0)[::2].tolist() == [15, 20, 15, 6]
    np.testing.assert_allclose(means.y, land.mean_path()["mean"][1:])
    assert undersampled.corners[0][:, 0].min() == land.undersampling().query("undersampled")["order"].min() - 0.5
    np.testing.assert_allclose([box[:, 1].max() for box in band.corners], land.chance_band(permutations=39)["high"][1:])


def test_a_network_links_the_dependent_columns_only(land):
    ax = isc.plot.network(land)
    places = {tuple(np.round(text.xy, 6)): text.get_text().replace(r"\$", "$") for text in ax.texts}
    strokes = np.vstack([line.get_xydata() for line in ax.lines]).reshape(-1, 17, 2).round(6)
    links = {frozenset((places[tuple(stroke[0])], places[tuple(stroke[-2])])) for stroke in strokes}
    assert links == set(map(frozenset, combinations(NAMES[:4], 2)))


@pytest.mark.parametrize("n", [4, 200])
def test_names_never_overlap(n, rng):
    table = pd.DataFrame(rng.normal(size=(200, n))).add_prefix("a region called ")
    land = isc.landscape(table, 2)
    figures = (isc.plot.matrix(land), isc.plot.network(land, level=None), isc.plot.hits(isc.scan(table, "entropy")))
    for ax in figures:
        ax.figure.canvas.draw()
        boxes = [
            text.get_window_extent()
            for text in set(ax.findobj(Text))
            if "region" in text.get_text() and text.get_visible()
        ]
        assert len(boxes) >= min(n, 10)
        assert not any(first.padded(-1).overlaps(second.padded(-1)) for first, second in combinations(boxes, 2))


@pytest.mark.filterwarnings("ignore::infoscape.InfoscapeWarning")
def test_an_infinite_value_is_never_passed_off_as_a_number(table):
    land = isc.landscape(table.iloc[:, 4:].assign(copy=table["мир"]), 2, estimator="gaussian")
    assert "not drawn: 1 infinite" in isc.plot.landscape(land, chance=False).get_title("left")
    assert [text.get_text() for text in isc.plot.network(land).get_legend().texts] == ["inf bits"]


def test_an_image_puts_each_pixel_in_its_place():
    pixels = np.zeros((64, 6))
    pixels[:, 4] = np.arange(64) % 4
    shown = isc.plot.image(isc.landscape(pixels, 1), shape=(2, 3)).collections[0].get_array()
    np.testing.assert_allclose(shown, [[0, 0, 0], [0, 2, 0]])


def test_cells_show_the_share_of_a_label():
    table = {"a": list("xxxxyy"), "b": [0, 0, 0, 1, 1, 1], "ill": ["no", "yes", "yes", "no", "yes", None]}
    ax = isc.plot.cells(table, ["a", "b"], "ill")
    assert [text.get_text() for text in ax.texts] == ["0.667", "0", "1", "(3)", "(1)", "(1)"]
    assert ax.get_title("left").startswith("Share of ill = yes")


@pytest.mark.parametrize("trait", ["groups", "covariate", None])
def test_subjects_show_the_effects_of_the_surest_hit(trait, rng):
    tables = rng.normal(size=(8, 200, 4))
    tables[4:, :, 3] += 2 * tables[4:, :, 1]
    options = {trait: [0] * 4 + [1] * 4} if trait else {}
    hits = isc.scan(list(tables), "mutual_information", estimator="gaussian", **options)
    ax = isc.plot.subjects(hits)
    assert ax.get_title("left").startswith("1, 3:")
    assert (
        ax.collections[0].get_offsets()[:, 1].tolist() == hits.effects[hits.table["subset"] == (1, 3)].iloc[0].tolist()
    )


def test_a_wide_matrix_keeps_its_strongest_pair(rng):
    table = rng.normal(size=(100, 700))
    table[:, 699] += 3 * table[:, 0]
    land = isc.landscape(table, 2, estimator="gaussian")
    shown = isc.plot.matrix(land).collections[0].get_array()
    assert (shown.shape, shown[0, -1]) == ((350, 350), pytest.approx(land.value("mutual_information", [0, 699])))
    assert "of 244,650" in isc.plot.network(land, level=None).get_title("left").replace("\n", " ")


def test_scatter_plots_take_labels_gaps_and_four_columns(table):
    mixed = table.assign(kind=np.where(table["мир"] > 0, "$x^$", None), big=np.exp(3 * table["=1+1"]))
    ax = isc.plot.scatter(mixed, ["big", 0, 1, "kind"])
    ax.figure.canvas.draw()
    assert (ax.name, ax.get_xlabel()) == ("3d", "log10 big")
    assert len(ax.collections[0].get_offsets()) == (table["мир"] > 0).sum()


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        (lambda land, table: isc.plot.landscape(land, "synergy"), "about a target"),
        (lambda land, table: isc.plot.landscape(land, orders=6), "stops at 5"),
        (lambda land, table: isc.plot.landscape(land, "entropy", conditional=True), "for co_information"),
        (lambda land, table: isc.plot.scatter(table, NAMES), "2, 3 or 4"),
        (lambda land, table: isc.plot.scatter(table, NAMES[:4], ax=plt.subplot()), "projection='3d'"),
        (lambda land, table: isc.plot.matrix(table), "result of landscape, not a DataFrame"),
        (lambda land, table: isc.plot.matrix(land, ax=plt.subplots(2)[1]), "one Matplotlib Axes"),
        (lambda land, table: isc.plot.cells(table, NAMES[:3], NAMES[3]), "two columns and one target"),
        (lambda land, table: isc.plot.subjects(isc.scan(table, "entropy")), "of a cohort"),
        (lambda land, table: isc.plot.image(land), "Pass shape="),
        (lambda land, table: isc.plot.paths(land), "information_paths"),
    ],
)
def test_bad_input_is_named(figure, message, land, table):
    with pytest.raises(isc.InfoscapeError, match=message):
        figure(land, table)
