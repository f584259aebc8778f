import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import linked_normals

import infoscape as isc
from infoscape.kernels.neighbours import FAR, UNIT, build_tree, count_on_line, count_within, find_radii


@given(
    st.integers(0, 999),
    st.sampled_from([2, 5, 16, 17, 300]),
    st.sampled_from([1, 2, 3, 7, 45]),
    st.sampled_from([1, 3, 100]),
    st.sampled_from([1, UNIT // 4, 3 * UNIT]),
    st.sampled_from([1, 4, 20]),
)
def test_kernels_equal_brute_force(seed, rows, n_axes, n_strata, step, k):
    rng = np.random.default_rng(seed)
    points = (np.rint(rng.normal(size=(rows, n_axes)).clip(-4.4, 4.4) * UNIT / step) * step).astype(np.int32)
    strata = rng.integers(0, n_strata, rows)
    apart, tree = oracle.distances(points, strata), build_tree(points.T.copy(), strata, n_strata)
    radii, closer, counts = np.empty((3, rows), np.int32)
    find_radii(tree, tree.leaves, k, radii, closer)
    assert np.array_equal(radii, np.minimum(oracle.radii(apart, k), FAR))
    assert np.array_equal(closer[radii > 0], oracle.rows_inside(apart, radii)[radii > 0])
    radii = np.maximum(rng.permutation(radii), 1)
    count_within(tree, tree.leaves, radii, counts)
    assert np.array_equal(counts, oracle.rows_inside(apart, radii))
    keys = (strata << 33) + points[:, 0]
    count_on_line(np.sort(keys), keys, radii, counts)
    assert np.array_equal(counts, oracle.rows_inside(oracle.distances(points[:, :1], strata), radii))


@pytest.mark.filterwarnings("ignore::infoscape.InfoscapeWarning")
@settings(max_examples=40)
@given(
    st.integers(0, 999),
    st.sampled_from(["mutual_information", "total_correlation", "o_information", "co_information"]),
    st.permutations(range(5)),
    st.booleans(),
)
def test_measures_equal_brute_force(seed, name, columns, conditional):
    rng = np.random.default_rng(seed)
    table = linked_normals(rng, 150, 5)
    table[:, 1], table[:, 2] = table[:, 1].round(1), np.maximum(table[:, 2], 0)
    table[:, 4] = np.where(np.arange(150) < 4, [7, 8, 8, 8] + [0] * 146, table[:, 4] > 0)
    points = np.rint(oracle.normal_scores(table) * UNIT)
    subset, target, condition = columns[:3], columns[3:4], tuple(columns[4:] * conditional)
    entropy = oracle.neighbour_entropy(points, {4}, [*subset, *target, *condition], k=3)
    expected = oracle.measure(name, entropy, subset, target, condition)
    options = {"estimator": isc.KNN(k=3), "categorical": 4}
    roles = {"target": target, "given": condition}
    assert isc.scan(table, name, subsets=[subset], **roles, **options).table["value"][0] == pytest.approx(expected)
    assert isc.landscape(table, 5, **options).value(name, subset, **roles) == pytest.approx(expected)


def test_a_landscape_of_neighbours(rng, tmp_path):
    table = linked_normals(rng, 300, 4)
    isc.landscape(table, 3, estimator="knn").save(tmp_path / "land")
    land = isc.load(tmp_path / "land")
    assert land.matrix().loc[0, 2] == pytest.approx(isc.mutual_information(table[:, 0], table[:, 2]))
    assert land.matrix("information_correlation").loc[1, 1] == 1
    top = land.top("total_correlation", 3, n=2)
    assert top["value"][0] == land.values("total_correlation", 3).max()
    assert top["chance"].abs().max() < 0.05
    with pytest.raises(isc.InfoscapeError, match="information_volume has no meaning"):
        land.values("information_volume", 2)


def test_many_dimensions_are_raised_to_a_bound(rng):
    x, y = rng.normal(size=(2, 3000, 25))
    assert abs(isc.mutual_information(x, y)) < 0.05
    y[:, :2] = 0.8 * x[:, :2] + 0.6 * y[:, :2]
    result = isc.measure(x, "mutual_information", target=y)
    assert result.value == pytest.approx(-np.log2(0.36), rel=0.1)
    assert "lower bound from" in result.notes[0]
    assert isc.mutual_information(x, y, estimator="knn") < 0.5


def test_no_bound_is_taken_from_a_shared_curve(rng):
    z, a, b = rng.normal(size=(3, 2000))
    assert abs(isc.mutual_information(z**2 + a, z**2 + b, given=z)) < 0.05


def test_threads_share_one_estimate(rng):
    x, y, z = rng.normal(size=(3, 30_000))
    assert isc.mutual_information(x, y, z, n_jobs=1) == isc.mutual_information(x, y, z, n_jobs=3)


@pytest.mark.filterwarnings("ignore::infoscape.InfoscapeWarning")
@pytest.mark.parametrize("given", [None, "class", "rounded"])
def test_subsets_that_share_a_tree_get_the_values_that_they_get_alone(rng, given):
    table = dict(zip("abcde", rng.normal(size=(5, 300)) + rng.normal(size=300), strict=True))
    table |= {"copy": -table["a"], "class": rng.integers(3, size=300), "rounded": table["b"].round(1)}
    table["gaps"] = np.where(rng.random(300) < 0.1, np.nan, table["c"] + rng.normal(size=300))
    hits = isc.scan(table, "mutual_information", 2, target="e", given=given, estimator="knn").table
    assert len(hits) >= 21
    for subset, value in zip(hits["subset"], hits["value"], strict=True):
        part = {name: table[name] for name in subset}
        alone = isc.mutual_information(part, table["e"], given and table[given], estimator="knn")
        assert value == pytest.approx(alone, abs=1e-12)


def test_threads_that_share_a_long_table_change_nothing(rng):
    table = rng.normal(size=(40_000, 3)) + rng.normal(size=(40_000, 1))
    one, several = (isc.o_information(table, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert one == several == pytest.approx(0.5 * np.log2(2**3 * 4 / 3**3), abs=0.02)
