"""P-values against exact answers and a literal twin, and small seeded calibrations."""

import calibration
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from tables import PAIR_BITS, XOR, coded, normal_pair

import infoscape as isc
from infoscape.api.preparation import Table
from infoscape.data.dataset import Roles
from infoscape.inference.nulls import Null

pytestmark = pytest.mark.filterwarnings("ignore::infoscape.InfoscapeWarning")


def null_copies(table, roles, name, count):
    dataset = Table.of(table, None, None).dataset
    null = Null(dataset, roles, name)
    for index in range(count):
        columns = null.draw(dataset, np.random.default_rng([0, index])).columns
        yield np.column_stack([np.append(column.levels, np.nan)[column.codes] for column in columns])


def test_a_two_by_two_table_gives_fishers_p_value():
    table = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [20, 10, 10, 20]}
    result = isc.significance(table, "mutual_information", weights="n", permutations=4999)
    assert result.p_value == pytest.approx(stats.fisher_exact([[20, 10], [10, 20]]).pvalue, abs=0.005)
    assert result.null_level == pytest.approx(1 / (2 * 60 * np.log(2)), rel=0.1)
    assert result.effect == result.value - result.null_level


def test_a_scans_p_values_equal_those_of_rescanning_each_copy(rng, small_blocks):
    table, options = rng.integers(0, 3, (200, 7)), {"target": 6, "estimator": "binned"}
    hits = isc.scan(table, "synergy", top=4, permutations=39, **options).table
    copies = null_copies(table, Roles(tuple(range(6)), (6,)), "target", 39)
    scans = [isc.scan(copy, "synergy", **options).table.set_index("subset")["value"] for copy in copies]
    for hit in hits.itertuples():
        assert hit.p_value == (1 + sum(scan[hit.subset] >= hit.value for scan in scans)) / 40
        assert hit.p_familywise == (1 + sum(scan.max() >= hit.value for scan in scans)) / 40
        assert hit.p_value <= hit.q_value <= hit.p_familywise


def test_only_the_seed_changes_a_result(rng, monkeypatch):
    table = coded(rng, 400, [2, 3, 5, 2, 4])

    def p_values(**options):
        return isc.scan(table, "o_information", [3, 4], direction="both", permutations=30, **options).table

    expected = p_values(n_jobs=1)
    monkeypatch.setattr("infoscape.inference.replicates.LONG_SECONDS", 0)
    pd.testing.assert_frame_equal(p_values(n_jobs=3), expected)
    assert not p_values(random_state=1).equals(expected)


def test_false_discovery_control_finds_more_than_family_wise(rng):
    target = rng.normal(size=(400, 1))
    table = np.hstack([rng.normal(size=(400, 200)) + 0.15 * target * (np.arange(200) < 80), target])
    hits = isc.scan(table, "mutual_information", 1, target=200, top=200, estimator="copula", permutations=199).table
    found = [subset[0] for subset in hits["subset"][hits["q_value"] <= 0.05]]
    assert len(found) > 1.5 * (hits["p_familywise"] <= 0.05).sum() > 0
    assert np.mean(np.array(found) >= 80) < 0.12


@pytest.mark.parametrize("name", ["shuffle", "strata", "neighbours", "shift", "blocks"])
def test_nulls_keep_values_gaps_and_strata(name, rng):
    table = np.column_stack([rng.normal(size=(120, 3)), rng.integers(0, 3, 120)])
    table[::7, 0] = np.nan
    (copy,) = null_copies(table, Roles((0, 1), (), (2, 3) if name == "neighbours" else (3,)), name, 1)
    assert np.array_equal(np.isnan(copy), np.isnan(table))
    assert np.array_equal(copy[:, 2:], table[:, 2:])
    assert np.mean(copy[:, 1] == table[:, 1]) < 0.7
    for stratum in range(3 * (name != "neighbours")):
        assert sorted(copy[table[:, 3] == stratum, 1]) == sorted(table[table[:, 3] == stratum, 1])


@pytest.mark.parametrize("name", ["shift", "blocks"])
def test_serial_nulls_keep_autocorrelation(name, rng):
    series = calibration.autoregression(rng, 2000, 2)
    (copy,) = null_copies(series, Roles((0, 1)), name, 1)
    assert np.corrcoef(copy[1:, 0], copy[:-1, 0])[0, 1] == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ("independent rows", "shuffles of each column"),
        ("AR(1) series, 0.95", "circular shifts of each column"),
        ("20 band-passed series", "circular shifts of shuffled blocks of each column"),
        ("two populations, given", "shuffles of the target within strata of 7"),
        ("a continuous common cause, given", "shuffles of each column among near neighbours in 5"),
    ],
)
def test_the_automatic_null(design, words, rng):
    table, roles = calibration.NULL_DESIGNS[design](rng)
    assert isc.scan(table, "mutual_information", permutations=1, **roles).null == words


def test_one_autocorrelated_side_or_a_sorted_file_is_shuffled(rng):
    x, y = normal_pair(rng, 500, correlation=0.9)
    series = calibration.autoregression(rng, 500, 1)[:, 0]
    for table in (
        {"a": x, "b": series},
        {"a": np.sort(x), "b": y[np.argsort(x)]},
        {"a": np.sort(x) > 0, "b": y[np.argsort(x > 0)]},
    ):
        assert isc.significance(table, "mutual_information", permutations=1).null == "shuffles of each column"


@pytest.mark.parametrize("design", [name for name in calibration.NULL_DESIGNS if not name.startswith("20")])
def test_null_designs_are_rarely_rejected(design, monkeypatch):
    monkeypatch.setitem(calibration.OPTIONS, "permutations", 19)
    assert np.sum([calibration.null_run(design, seed) for seed in range(30)], axis=0).max() <= 5


@pytest.mark.parametrize("design", list(calibration.ADDITIVE_DESIGNS)[:2])
def test_additive_effects_are_synergy_but_no_interaction(design, rng):
    assert np.sum([calibration.additive_run(design, seed) for seed in range(15)], axis=0).max() <= 3
    table, roles = calibration.ADDITIVE_DESIGNS[design](rng)
    assert isc.scan(table, "synergy", permutations=19, **roles).table["p_familywise"][0] == 0.05


@pytest.mark.parametrize("design", calibration.PLANTED_DESIGNS)
def test_planted_effects_are_found(design):
    assert calibration.planted_run(design, 0) == [True]


def test_a_few_drifting_columns_do_not_hide_the_others(rng):
    target, members = np.repeat([0, 1], 200), rng.normal(size=(400, 16))
    members[:, :3] = calibration.autoregression(rng, 400, 3)
    members[:, 3:9] += 0.7 * target[:, None]
    hits = isc.scan(np.column_stack([members, target]), "mutual_information", 1, target=16, permutations=199)
    assert hits.null == (
        "shuffles against the target (circular shifts for 0, 1, 2, whose drift is not taken as evidence)"
    )
    assert sorted(hits.table.query("p_familywise <= 0.05")["subset"]) == [(j,) for j in range(3, 9)]


def test_gametes_gets_the_least_p_value(public_table):
    hits = isc.scan(public_table("gametes_2way_20snp.tsv"), "synergy", target="class", permutations=999).table
    assert (hits["subset"][0], hits["p_familywise"][0]) == (("P1", "P2"), 0.001)
    assert hits["p_irreducible_familywise"][0] < 1e-50 < 0.05 < hits["p_irreducible_familywise"][1:].min()


def test_the_top_term_of_a_binary_target_is_that_of_logistic_regression(rng):
    a, b = rng.integers(0, 2, (2, 2000))
    y = rng.random(2000) < special.expit(a + b - 1 + 0.7 * a * b)

    def deviance(*features):
        design = np.column_stack([np.ones(2000), *features])
        return optimize.minimize(
            lambda w: 2 * np.logaddexp(0, (1 - 2 * y) * (design @ w)).sum(), np.zeros(len(design.T))
        ).fun

    result = isc.significance({"a": a, "b": b, "y": y}, "synergy", target="y", permutations=1)
    assert stats.chi2.isf(result.p_irreducible, 1) == pytest.approx(deviance(a, b) - deviance(a, b, a * b), abs=0.01)


def test_the_top_term_of_a_trait_is_that_of_a_weighted_analysis_of_variance(rng):
    a, b = rng.integers(0, 3, (2, 900))
    y = 0.3 * (a + b) + 0.4 * (a == b) + rng.normal(size=900)
    cells, mains = np.eye(9)[3 * a + b], np.hstack([np.eye(3)[a], np.eye(3)[b]])

    def misfits(design, weights=1.0):
        roots = np.sqrt(weights) * np.ones(900)
        return y - design @ np.linalg.lstsq(design * roots[:, None], y * roots)[0]

    within = misfits(cells)
    usual, own = within @ within / (900 - 9), cells @ (misfits(mains) ** 2 @ cells / cells.sum(axis=0))
    weights = np.minimum(1, usual / own)
    f_test = stats.f.sf(weights @ (misfits(mains, weights) - within) ** 2 / usual / 4, 4, 900 - 9)
    result = isc.significance({"a": a, "b": b, "y": y}, "synergy", target="y", permutations=1)
    assert np.log10(result.p_irreducible) == pytest.approx(np.log10(f_test), abs=0.2)  # ranks are tried too


@pytest.mark.parametrize("design", list(calibration.ADDITIVE_DESIGNS)[2:])
def test_no_interaction_comes_from_zeros_spread_or_bins(design):
    assert sum(calibration.additive_run(design, seed)[-1] for seed in range(12)) <= 2


def test_jointly_normal_columns_have_no_interaction(rng):
    tables = (rng.normal(size=(30_000, 3)) + rng.normal(size=(30_000, 1)) for _ in range(6))
    hits = (isc.scan(table, "o_information", 3, rank_by="irreducibility").table for table in tables)
    assert np.median([table["p_irreducible"][0] for table in hits]) > 0.1


@pytest.mark.parametrize("is_risk", [False, True])
def test_an_interaction_of_correlated_columns_survives_finer_bins(rng, is_risk):
    a, b, c, noise = rng.normal(size=(4, 3000))
    b = 0.5 * a + b
    y = a * a + 0.6 * a * b + noise
    table = {"a": a, "b": b, "c": c, "y": y > 1 if is_risk else y}
    best = isc.scan(table, "synergy", target="y", rank_by="irreducibility").table.iloc[0]
    assert (best["subset"], best["p_irreducible_familywise"] < 1e-4) == (("a", "b"), True)


def test_ranking_by_irreducibility_prefers_a_weak_interaction(rng):
    causes = rng.integers(0, 2, (4000, 6))
    risk = 2.5 * (causes[:, 0] + causes[:, 1] - 1) + 0.8 * (causes[:, 2] ^ causes[:, 3])
    table = np.column_stack([causes, rng.random(4000) < special.expit(risk)])
    assert isc.scan(table, "synergy", target=6).table["subset"][0] == (0, 1)
    best = isc.scan(table, "synergy", target=6, rank_by="irreducibility").table.iloc[0]
    assert (best["subset"], best["p_irreducible_familywise"] < 0.001) == ((2, 3), True)


@pytest.mark.parametrize("estimator", ["knn", "copula", "gaussian"])
def test_an_interval_holds_the_truth(estimator, rng):
    result = isc.significance(
        np.column_stack(normal_pair(rng)), "mutual_information", estimator=estimator, permutations=19
    )
    assert PAIR_BITS - 0.15 < result.interval[0] < PAIR_BITS < result.interval[1] < PAIR_BITS + 0.15
    assert result.p_value == 0.05


def test_a_covariance_matrix_can_be_tested():
    result = isc.significance(isc.Covariance([[1, 0.2], [0.2, 1]], rows=100), "mutual_information")
    assert result.p_value == pytest.approx(2 * stats.t.sf(0.2 * np.sqrt(98 / 0.96), 98), abs=0.02)


def test_the_chance_band_and_the_network(rng):
    table = np.column_stack([XOR, rng.integers(0, 2, (200, 4))])
    table[:, 4] = table[:, 3] ^ (rng.random(200) < 0.1)
    land = isc.landscape(rng.permutation(table), 3)
    band = land.chance_band("co_information").set_index("order")
    assert (land.values("co_information", 3) < band["low"][3]).sum() == 1
    assert (land.values("co_information", 2) > band["high"][2]).sum() == 1
    assert band["mean"][2] == pytest.approx(1 / (2 * 200 * np.log(2)), rel=0.1)
    assert land.network()["subset"].tolist() == [(3, 4)]
    assert land.network(given=2)["subset"].tolist() == [(0, 1), (3, 4)]


def test_tested_hits_are_saved_whole(tmp_path):
    hits = isc.scan(XOR, "synergy", target=2, permutations=9, null="target")
    hits.save(tmp_path / "hits")
    assert repr(isc.load(tmp_path / "hits")) == repr(hits)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"permutations": -1}, "permutations must be"),
        ({"permutations": 9, "null": "strata"}, "given="),
        ({"permutations": 9, "null": "target"}, "target="),
        ({"permutations": 10**12}, "days"),
        ({"rank_by": "irreducibility"}, "three variables"),
    ],
)
def test_bad_tests_are_refused(options, message):
    with pytest.raises(isc.InfoscapeError, match=message):
        isc.scan(XOR, "total_correlation", **options)


def test_keywords_may_name_columns_beside_those_tested(rng):
    table = {name: rng.integers(1, 4, size=200) for name in "abcdn"}
    options = {"weights": "n", "categorical": ["a", 3], "permutations": 9, "confidence": None}
    result = isc.significance(table, "mutual_information", ["b"], target="d", **options)
    assert result.kinds == {"b": "discrete", "d": "categorical"}
    assert result.value == isc.mutual_information(table["b"], table["d"], weights=table["n"])
    listed = isc.significance(table, "entropy", ["c"], estimator=isc.Binned(bins=[3, 3, 2, 3, 3]), **options)
    assert 0.8 < listed.value <= 1


def test_a_table_sorted_by_a_hidden_class_is_shuffled():
    land = isc.landscape(isc.read("example:iris"), 2)
    assert land.null == "shuffles"
    assert land.top("mutual_information", 2)["chance"].max() < 0.12


def test_columns_that_jump_at_different_rows_are_still_series():
    rng = np.random.default_rng(0)
    steps = 4 * (np.arange(300)[:, None] > [140, 150]) + rng.normal(size=(300, 2))
    assert isc.landscape(steps, 2).null.startswith("circular shifts")


def test_a_table_sorted_by_a_predictor_is_shuffled(rng):
    age = np.sort(rng.integers(18, 90, 1000))
    table = {"age": age, "noise": rng.normal(size=1000), "y": rng.random(1000) < special.expit((age - 54) / 12)}
    hits = isc.scan(table, "mutual_information", 1, target="y", permutations=99)
    assert (hits.null, hits.table["p_familywise"][0]) == ("shuffles of the target", 0.01)


def test_a_clock_does_not_hide_the_memory_of_other_series(rng):
    table = np.column_stack([np.arange(500) * 0.72, calibration.autoregression(rng, 500, 3)])
    assert "shifts" in isc.scan(table, "mutual_information", 1, target=3, permutations=9).null


def test_reversals_keep_the_ends_of_a_series_at_its_ends(rng):
    series = calibration.autoregression(rng, 60, 2)
    copies = [copy[:, 0] for copy in null_copies(series, Roles((0, 1)), "reversal", 20)]
    assert all(sorted(copy) == sorted(series[:, 0]) for copy in copies)
    assert {(copy[0], copy[-1]) for copy in copies} == {tuple(series[[0, -1], 0]), tuple(series[[-1, 0], 0])}
