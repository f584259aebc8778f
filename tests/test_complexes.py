"""The exact complex, against brute force, reference values and noise."""

from collections import Counter
from functools import cache
from itertools import combinations, permutations
from math import factorial

import gudhi
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from sklearn import datasets
from tables import coded_tables

import infoscape as isc
from infoscape.kernels.descents import LIMB_BITS, carry_paths
from infoscape.topology import homology


def maximal_paths(land, threshold, starts):
    """Follow every ordering of the columns for as long as it descends."""
    value, found = cache(lambda subset: land.value("co_information", subset)), set()

    def descends(path, column):
        return value(frozenset(path)) - value(frozenset((*path, column))) > threshold

    for ordering in permutations(land.columns, land.max_order):
        length = next((k for k in range(1, len(ordering)) if not descends(ordering[:k], ordering[k])), len(ordering))
        path = ordering[:length]
        is_maximal = length == land.max_order or not any(descends(path, j) for j in land.columns if j not in path)
        if path[0] in starts and is_maximal:
            found.add(path)
    return found


def gudhi_betti(facets):
    tree = gudhi.SimplexTree()
    for facet in facets:
        tree.insert(facet)
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    return tuple(tree.betti_numbers())


def summary(found):
    return found.n_reachable, sum(found.face_counts), len(found.terminal_sets), found.path_count, len(found.facets)


@settings(max_examples=40)
@given(coded_tables(most_columns=6), st.sampled_from([1e-9, 0.01, 0.1]), st.sampled_from([None, 1]), st.integers(2, 6))
def test_equals_brute_force(table, threshold, target, order):
    land = isc.landscape(table, min(order, table.shape[1]), estimator=isc.Binned(5))
    found = isc.information_complex(land, threshold, target=target)
    paths = maximal_paths(land, threshold, land.columns if target is None else [target])
    ends = {frozenset(path) for path in paths}
    faces = {face for end in ends for size in range(1, 7) for face in combinations(sorted(end), size)}
    assert found.path_counts == Counter(map(len, paths))
    assert set(map(frozenset, found.terminal_sets)) == ends
    assert set(map(frozenset, found.facets)) == {end for end in ends if not any(end < other for other in ends)}
    assert set(found.witness_paths) <= paths
    assert [tuple(sorted(path)) for path in found.witness_paths] == found.terminal_sets
    assert {face for size in range(1, 7) for face in found.faces(size)} == faces
    assert found.euler_characteristic == -sum((-1) ** len(face) for face in faces)
    assert found.betti_numbers == gudhi_betti(found.facets)


def test_iris_and_diabetes():
    options = {"threshold": 1e-12, "estimator": isc.Binned(9, "infotopo")}
    assert summary(isc.information_complex(datasets.load_iris().data, max_order=4, **options)) == (15, 15, 3, 24, 1)
    diabetes = isc.information_complex(datasets.load_diabetes().data, max_order=10, **options)
    assert summary(diabetes) == (234, 1023, 122, 1128, 1)


@pytest.mark.parametrize(
    ("threshold", "target", "expected", "facet"),
    [
        (1e-12, None, (2837, 4095, 459, 306888, 1), tuple(range(12))),
        (0.001, None, (1212, 2885, 624, 9548, 40), (0, 1, 2, 4, 5, 6, 7, 8, 9, 10)),
        (0.01, None, (422, 438, 350, 1456, 52), (4, 5, 8)),
        (0.01, 11, (190, 389, 160, 308, 31), (4, 9, 10, 11)),
    ],
)
def test_lucas(public_table, small_blocks, threshold, target, expected, facet):
    land = isc.landscape(public_table("lucas0_train.csv").to_numpy(), 12)
    found = isc.information_complex(land, threshold, target=target)
    assert summary(found) == expected
    assert facet in found.facets
    assert found.betti_numbers == gudhi_betti(found.facets)


def test_lucas_isolated_column_stays_alone(public_table):
    table = public_table("lucas0_train.csv")
    found = isc.information_complex(table, max_order=12)
    assert [facet for facet in found.facets if "Born_an_Even_Day" in facet] == [("Born_an_Even_Day",)]
    assert found.betti_numbers[0] == 2
    assert sum(isc.information_complex(table, max_order=12, level=1e-9).face_counts) < sum(found.face_counts)


@pytest.mark.parametrize("estimator", ["auto", "copula", isc.Binned(9), isc.Binned(3, correction="schurmann")])
def test_noise_gives_only_vertices(rng, estimator):
    runs = [isc.information_complex(rng.normal(size=(300, 8)), estimator=estimator) for _ in range(20)]
    assert sum(found.face_counts == (8,) for found in runs) >= 18


@pytest.mark.parametrize("estimator", ["auto", "gaussian", "knn"])
def test_a_common_cause_in_any_units(rng, estimator):
    table = rng.normal(size=(300, 4))
    table[:, :3] += 1.5 * rng.normal(size=(300, 1))
    found = isc.information_complex(table * 1e-3, max_order=3, estimator=estimator)
    assert found.facets == [(0, 1, 2), (3,)]
    assert found.is_truncated


def test_a_saved_landscape_cut_at_an_order(rng, tmp_path):
    table = rng.integers(0, 2, (500, 1)) ^ (rng.random((500, 5)) < 0.1)
    isc.landscape(table, 5).save(tmp_path / "land")
    found = isc.information_complex(isc.load(tmp_path / "land"), max_order=2)
    assert (found.face_counts, found.betti_numbers, found.path_count) == ((5, 10), (1, 6), 20)


def test_path_counts_pass_64_bits():
    counts = np.array([[1, 0]])
    for order in range(2, 26):
        faces = np.zeros((1, order), np.int64)
        counts, _ = carry_paths(faces, faces == 0, np.ones((1, order)), counts, np.zeros(1, bool))
    assert int(counts[0, 0]) + (int(counts[0, 1]) << LIMB_BITS) == factorial(25)


def test_betti_numbers_have_a_limit(rng, monkeypatch):
    monkeypatch.setattr(homology, "MOST_FACES", 3)
    with pytest.raises(isc.InfoscapeError, match="too large for Betti"):
        _ = isc.information_complex(rng.integers(0, 2, (99, 6)), 0, max_order=2).betti_numbers


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": -1}, "threshold must"),
        ({"level": 5}, "level must"),
        ({"target": [0, 1]}, "one target"),
        ({"max_order": 3}, "stops at 2"),
        ({"estimator": "knn"}, "already settled 'estimator'"),
    ],
)
def test_bad_arguments(rng, options, message):
    with pytest.raises(isc.InfoscapeError, match=message):
        isc.information_complex(isc.landscape(rng.normal(size=(50, 4)), 2), **options)


@pytest.mark.filterwarnings("ignore:.* are autocorrelated")
@pytest.mark.parametrize("estimator", ["auto", "copula"])
@pytest.mark.parametrize("memory", [0.6, 0.9])
def test_independent_series_give_only_vertices(rng, estimator, memory):
    runs = [lfilter([1], [1, -memory], rng.normal(size=(400, 8)), axis=0) for _ in range(20)]
    assert sum(isc.information_complex(table, estimator=estimator).dimension == 0 for table in runs) >= 18
    runs[0][:, 1] += 2 * runs[0][:, 0]
    assert isc.information_complex(runs[0], estimator=estimator).faces(2) == [(0, 1)]


def test_rows_sorted_into_groups_are_no_series(rng):
    iris = datasets.load_iris().data
    assert isc.information_complex(iris).facets == isc.information_complex(rng.permutation(iris)).facets
