from functools import cache, partial

import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import linked_normals

import infoscape as isc
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.tables import raw_columns
from infoscape.lattice.ranks import Block

NAMES = ["entropy", "co_information", "o_information", "synergy", "redundancy", "mutual_information"]


@settings(max_examples=40)
@given(
    st.integers(0, 999), st.sampled_from(NAMES), st.booleans(), st.integers(2, 5), st.sampled_from([(), (1,), (1, 2)])
)
def test_all_routes_equal_slogdet(seed, name, corrected, order, condition):
    table = linked_normals(np.random.default_rng(seed), 40, 8) * 10.0 ** np.arange(-3, 5)
    estimator, roles = isc.Gaussian(corrected), {"target": [0], "given": condition}
    entropy = cache(partial(oracle.gaussian_entropy, table, corrected=corrected))
    hits, land = (
        isc.scan(table, name, order, estimator=estimator, **roles).table,
        isc.landscape(table, 8, estimator=estimator),
    )
    expected = [oracle.measure(name, entropy, subset, **roles) for subset in hits["subset"]]
    assert hits["value"].tolist() == pytest.approx(expected, abs=1e-8)
    assert land.value(name, hits["subset"][0], **roles) == pytest.approx(expected[0], abs=1e-8)
    chosen = isc.scan(table, name, subsets=hits["subset"][:1], estimator=estimator, **roles)
    assert chosen.table["value"][0] == pytest.approx(expected[0], abs=1e-8)


@pytest.mark.parametrize("noise", [1e-2, 1e-4, 1e-5])
def test_near_singular_matrices(noise, rng, small_blocks):
    table = rng.normal(size=(300, 3)) @ rng.normal(size=(3, 7)) + noise * rng.normal(size=(300, 7))
    land = isc.landscape(table, 7, estimator=isc.Gaussian(bias_correction=False))
    for order in (3, 4, 7):
        expected = [oracle.gaussian_entropy(table, subset.tolist()) for subset in land.subsets(order)]
        assert land.values("entropy", order) == pytest.approx(expected, abs=1e-13 / noise**2)


def test_the_copula_is_the_gaussian_of_normal_scores(rng):
    table = np.exp(linked_normals(rng, 200, 4)).round(1)
    expected = oracle.measure(
        "o_information", partial(oracle.gaussian_entropy, oracle.normal_scores(table), corrected=True), range(4)
    )
    assert isc.o_information(table, estimator="copula") == pytest.approx(expected, abs=1e-12)


def test_the_correction_removes_the_bias(rng):
    values = [isc.total_correlation(rng.normal(size=(30, 8)), estimator="gaussian") for _ in range(200)]
    assert abs(np.mean(values)) < 0.05
    assert isc.total_correlation(rng.normal(size=(30, 8)), estimator=isc.Gaussian(bias_correction=False)) > 0.3


@pytest.mark.parametrize("kind", [int, str])
def test_classes_as_target_and_condition(kind, rng):
    classes = rng.integers(0, 3, 600)
    numbers = linked_normals(rng, 600, 3) * (1 + classes[:, None] / 4) + (classes[:, None] == 1)
    frame = pd.DataFrame(numbers).assign(label=classes.astype(kind))

    def within(columns):
        return sum(
            (classes == c).mean() * oracle.gaussian_entropy(numbers[classes == c], columns, True) for c in range(3)
        )

    about = isc.scan(frame, "mutual_information", subsets=[[0, 2]], target="label", estimator="gaussian")
    assert about.table["value"][0] == pytest.approx(oracle.gaussian_entropy(numbers, [0, 2], True) - within([0, 2]))
    assert isc.mutual_information(frame["label"], frame[[0, 2]], estimator="gaussian") == pytest.approx(
        about.table["value"][0]
    )
    conditional = isc.scan(frame, "total_correlation", 3, given="label", estimator="gaussian")
    assert conditional.table["value"][0] == pytest.approx(oracle.measure("total_correlation", within, range(3)))


def test_labels_in_a_landscape_and_the_cap_at_their_entropy(rng):
    classes = np.arange(400) % 2
    table = {"far": rng.normal(size=400) + 100 * classes, "label": classes == 1, "noise": rng.normal(size=400)}
    assert isc.mutual_information(table["far"], table["label"], estimator="gaussian") == pytest.approx(1)
    matrix = isc.landscape(table, 3, estimator="gaussian").matrix()
    assert matrix.loc["far", "label"] == pytest.approx(1)
    assert abs(matrix.loc["noise", "label"]) < 0.02


def test_singular_subsets_are_named(rng):
    frame = pd.DataFrame(linked_normals(rng, 100, 4), columns=list("abcd"))
    centred = frame.sub(frame.mean(axis=1), axis=0)
    with pytest.warns(isc.InfoscapeWarning, match="Among 'a', 'b', 'c', 'd', one column is an exact function"):
        land = isc.landscape(centred, 4, estimator="gaussian")
    assert np.isfinite(land.values("total_correlation", 3)).all()
    assert land.top("total_correlation", 4)["value"][0] == np.inf
    with pytest.warns(isc.InfoscapeWarning, match="Among 'b', 'e'"):
        assert (
            isc.scan(frame.assign(e=-3 * frame["b"]), "mutual_information", estimator="copula").table["value"][0]
            == np.inf
        )
    with pytest.raises(isc.InfoscapeError, match="Too few rows to estimate 'a', 'b', 'c', 'd'"):
        isc.total_correlation(frame[:4], estimator="gaussian")


def test_a_covariance_matrix_stands_for_its_table(rng, tmp_path):
    frame = pd.DataFrame(linked_normals(rng, 50, 5) * [1, 1e-6, 1e6, 3, 1], columns=list("abcde"))
    summary = isc.Covariance(frame.cov(), rows=50)
    assert isc.entropy(summary, given="e") == pytest.approx(isc.entropy(frame, given="e", estimator="gaussian"))
    ours, theirs = (isc.scan(data, "synergy", target="a", estimator="gaussian").table for data in (summary, frame))
    pd.testing.assert_frame_equal(ours, theirs)
    isc.landscape(summary, 3, estimator=isc.Gaussian(bias_correction=False)).save(tmp_path / "land")
    chance = isc.load(tmp_path / "land").top("total_correlation", 3)["chance"]
    assert chance.mean() == pytest.approx(3 / (2 * 50 * np.log(2)), rel=0.3)


@pytest.mark.parametrize(
    ("matrix", "rows", "estimator", "message"),
    [
        ([[1, 2], [2, 1]], 9, "auto", "negative eigenvalue"),
        (np.ones((2, 3)), 9, "auto", "must be square"),
        (np.eye(5), 4, "auto", "Check the sample size"),
        (np.eye(2), 9, "knn", "needs the rows"),
    ],
)
def test_a_bad_covariance_is_refused(matrix, rows, estimator, message):
    with pytest.raises(isc.InfoscapeError, match=message):
        isc.total_correlation(isc.Covariance(matrix, rows), estimator=estimator)


def test_a_scan_beyond_the_bins_turns_to_the_copula(rng):
    with pytest.warns(isc.InfoscapeWarning, match="Copula is used"):
        hits = isc.scan(rng.random((200, 12)), "o_information", 10, direction="both")
    assert hits.estimator == isc.Copula()
    assert hits.table["value"].abs().max() < 0.05


@pytest.mark.parametrize("estimator", ["gaussian", "copula"])
@pytest.mark.parametrize("n_gappy", [2, 9])
def test_a_scan_with_gaps_equals_each_subset_on_its_own_rows(rng, estimator, n_gappy):
    table = linked_normals(rng, 90, 11).round(1)
    table[:, 3] = np.where(table[:, 4] > 0, 1.0, table[:, 3])
    table[:, 2 : 2 + n_gappy][rng.random((90, n_gappy)) < 0.1] = np.nan
    hits = isc.scan(table, "synergy", 3, target=0, given=1, estimator=estimator).table
    for subset, value, rows in hits[["subset", "value", "rows"]].itertuples(index=False):
        complete = table[~np.isnan(table[:, subset]).any(axis=1)][:, [0, 1, *subset]]
        scaled = oracle.normal_scores(complete) if estimator == "copula" else complete
        entropy = partial(oracle.gaussian_entropy, scaled, corrected=True)
        assert (value, rows) == (pytest.approx(oracle.measure("synergy", entropy, [2, 3, 4], [0], [1])), len(complete))


@pytest.mark.parametrize("order", [2, 9, 20, 38])
def test_wide_tables_and_tiny_determinants_equal_slogdet(rng, order):
    table = rng.normal(size=(300, 1)) + 1e-4 * rng.normal(size=(300, 40))
    model, whole = (
        isc.Gaussian(False).model(Dataset.from_raw(raw_columns(table)), Roles(tuple(range(40)))),
        Block.whole(40, order),
    )
    block = whole.part(whole.size // 3, whole.size // 3 + 50)
    expected = [oracle.gaussian_entropy(table, subset.tolist()) for subset in block.subsets()]
    assert model.entropies(block).values[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("has_constant", [False, True])
def test_the_faces_of_a_wide_subset_equal_slogdet(rng, has_constant):
    table = (rng.normal(size=(400, 1)) + rng.normal(size=(400, 70))) * rng.uniform(0.1, 10, 70)
    entropy = partial(oracle.gaussian_entropy, table)
    faces = sum(entropy([j for j in range(70) if j != left_out]) for left_out in range(70))
    measured = np.column_stack([table, np.ones((400, int(has_constant)))])
    found = isc.dual_total_correlation(measured, estimator=isc.Gaussian(False))
    assert found == pytest.approx(faces - 69 * entropy(list(range(70))), abs=1e-8)


def test_the_faces_of_a_wide_subset_are_corrected_as_single_entropies_are(rng):
    table = rng.normal(size=(200, 1)) + rng.normal(size=(200, 66))
    entropy = partial(isc.entropy, estimator="gaussian")
    faces = sum(entropy(np.delete(table, j, axis=1)) for j in range(66))
    assert isc.dual_total_correlation(table, estimator="gaussian") == pytest.approx(faces - 65 * entropy(table))


def test_a_wide_subset_that_holds_a_sum_is_infinite(rng):
    table = rng.normal(size=(300, 70))
    table[:, 0] = table[:, 1:4].sum(axis=1)
    with pytest.warns(isc.InfoscapeWarning, match="exact function"):
        assert isc.dual_total_correlation(table, estimator="gaussian") == np.inf
