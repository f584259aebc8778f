"""Scans and searches of many subjects."""

import json

import numpy as np
import pandas as pd
import pytest
from cohorts import contrast, group_effect, subject
from scipy import stats

import infoscape as isc
from infoscape.cli.main import run
from infoscape.cohorts.designs import Contrast

GROUPS = ["control"] * 8 + ["patient"] * 8


@pytest.fixture
def tables(rng):
    return [pd.DataFrame(subject(rng, 200, 0, group == "patient"), columns=list("abcde")) for group in GROUPS]


def long(tables):
    frame = pd.concat([table.assign(who=f"s{i}", group=GROUPS[i]) for i, table in enumerate(tables)])
    return frame.sort_index(kind="stable")  # the subjects' rows alternate


def scan(data, **options):
    return isc.scan(data, "o_information", 3, **{"estimator": "copula"} | options)


@pytest.mark.parametrize("estimator", ["copula", isc.Binned(bins=3)])
@pytest.mark.usefixtures("small_blocks")
def test_each_subject_has_its_own_value(tables, estimator):
    tables[1] = tables[1][:120]
    tables[2].loc[:20, "a"] = np.nan  # which makes this subject's model reorder its columns
    tables[3]["b"] = tables[3]["b"] > 0.0
    tables[3] = tables[3].astype(float)
    hits = scan(tables[:5], estimator=estimator, permutations=0)
    for index in range(4):
        own = scan(tables[index], estimator=estimator).table.set_index("subset")["value"]
        assert hits.values[index].tolist() == pytest.approx(own[hits.table["subset"]].tolist())
    assert hits.table["value"].tolist() == pytest.approx(hits.values.mean(axis=1).tolist())
    assert hits.table["effect"].is_monotonic_decreasing
    assert hits.table["t"].tolist() == pytest.approx(stats.ttest_1samp(hits.effects, 0, axis=1).statistic)


def test_a_planted_difference_is_found(tables):
    with pytest.warns(isc.InfoscapeWarning, match="Copula is used"):
        hits = scan(tables, groups=GROUPS, estimator="auto")
    best = hits.table.query("direction == 'lowest'").iloc[0]
    assert (best["subset"], best["p_familywise"] < 0.01, best["difference"] < 0) == (("a", "b", "c"), True, True)
    welch = stats.ttest_ind(hits.effects.iloc[:, 8:], hits.effects.iloc[:, :8], axis=1, equal_var=False)
    assert hits.table["t"].tolist() == pytest.approx(welch.statistic)
    assert hits.table["subset"].is_unique
    assert "'patient' minus group 'control'" in repr(hits)


def test_a_slope_is_found(rng):
    ages = np.linspace(20, 80, 20)
    hits = scan([subject(rng, 200, 0, age / 60 - 1 / 3) for age in ages], covariate=ages)
    assert hits.table.loc[hits.table["p_familywise"].idxmin(), "subset"] == (0, 1, 2)
    assert hits.table["p_familywise"].min() < 0.02
    assert hits.table["slope"].tolist() == pytest.approx(np.polyfit(ages, hits.effects.T, 1)[0])


@pytest.mark.filterwarnings("ignore:.*(Copula is used|resamples)")
@pytest.mark.parametrize("design", [contrast, group_effect])
def test_p_values_are_not_small_without_an_effect(design):
    assert np.mean([design(np.random.default_rng(run)) for run in range(16)]) > 0.3


@pytest.mark.parametrize("trait", ["groups", "covariate"])
def test_subjects_whose_memory_differs_are_resampled(rng, trait):
    tables = [subject(rng, 200, 0, 2 * late, 0.3 + 0.5 * late) for late in [0] * 15 + [1] * 15]
    with pytest.warns(isc.InfoscapeWarning, match="resamples the subjects"):
        hits = scan(tables, **{trait: [0] * 15 + [1] * 15})
    assert hits.table.query("p_familywise < 0.05")["subset"].tolist() == [(0, 1, 2)]


def test_subjects_whose_gaps_differ_are_resampled(tables, rng):
    tables[:8] = [table.mask(rng.random(table.shape) < 0.2) for table in tables[:8]]
    with pytest.warns(isc.InfoscapeWarning, match="share of gaps follows"):
        scan(tables, groups=GROUPS, null="shuffle", estimator=isc.Binned(2))


def test_resampling_keeps_its_level_where_spreads_differ(rng):
    """Skewed effects with one mean."""
    design = Contrast(np.repeat([0.0, 1.0], 10), "", resamples=True)
    sample = ((rng.exponential(size=(20, 600)) - 1) * (1 + 4 * design.values[:, None]))[:, None]
    null = np.abs(np.vstack(list(design.null_statistics(sample, design.draws(199, 0, rng)))))
    assert 0.02 < np.mean((null >= np.abs(design.statistic(sample))).mean(axis=0) < 0.05) < 0.085


def test_a_contrast_takes_as_many_rows_from_each_subject(rng):
    whole = [subject(rng, 300) for _ in range(2)]
    hits = scan([*whole, whole[0][:150], whole[1][:200]], groups=[0, 0, 1, 1])
    assert hits.values[[0, 1]].to_numpy() == pytest.approx(hits.values[[2, 3]].to_numpy())
    assert "4 subjects cut to 150 rows each" in hits.method


def test_every_form_of_input_and_any_threads_agree(tables):
    expected = scan(tables, groups=GROUPS, n_jobs=1).table
    named, labels = {f"s{i}": table for i, table in enumerate(tables)}, {f"s{i}": g for i, g in enumerate(GROUPS)}
    pd.testing.assert_frame_equal(scan(named, groups=pd.Series(labels)[::-1], n_jobs=2).table, expected)
    pd.testing.assert_frame_equal(scan(long(tables), subject="who", groups="group").table, expected)


def test_censored_rows_are_left_out(tables, rng):
    flags = [rng.random(200) < 0.2 for _ in tables]
    expected = scan([table[~own] for table, own in zip(tables, flags, strict=True)], groups=GROUPS).table
    pd.testing.assert_frame_equal(scan(tables, groups=GROUPS, censored=flags).table, expected)
    emptied = [table.mask(pd.Series(own), axis=0) for table, own in zip(tables, flags, strict=True)]
    pd.testing.assert_frame_equal(scan(emptied, groups=GROUPS).table, expected)


def test_clocks_and_traits_are_left_out(tables):
    with pytest.warns(isc.InfoscapeWarning, match="Left out"):
        hits = scan([table.assign(time=table.index * 0.72, age=20 + i) for i, table in enumerate(tables)])
    assert set(hits.left_out) == {"time", "age"}


@pytest.mark.parametrize("method", ["annealing", "beam"])
def test_a_search_tests_in_subjects_that_it_did_not_see(rng, method):
    tables = [subject(rng, 200, 0, group == "patient", n_columns=40) for group in GROUPS * 2]
    options = {"groups": GROUPS * 2, "direction": "lowest", "estimator": "copula"}
    hits = isc.search(tables, "o_information", 3, method=method, **options)
    assert (hits.table["subset"][0], hits.table["p_familywise"][0] < 0.01) == ((0, 1, 2), True)
    held = hits.subjects.query("held_out")
    assert held["group"].value_counts().tolist() == [8, 8]
    first, second = (hits.effects.loc[0, part.index] for _, part in held.groupby("group"))
    assert hits.table["t"][0] == pytest.approx(stats.ttest_ind(second, first, equal_var=False).statistic)


def test_a_search_finds_the_best_of_a_scan_when_models_order_columns_differently(tables):
    for table, name in zip(tables, "abcde", strict=False):
        table.loc[:5, name] = np.nan
    options = {"direction": "lowest", "permutations": 0, "estimator": "gaussian", "top": 1}
    assert isc.search(tables, "o_information", 3, **options).table["subset"][0] == ("a", "b", "c")


def test_saving(tables, tmp_path):
    hits = scan(long(tables), subject="who", groups="group")
    hits.save(tmp_path / "hits")
    loaded = isc.load(tmp_path / "hits")
    assert repr(loaded) == repr(hits)
    for name in ("table", "subjects", "values", "effects"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(hits, name))


def test_the_command_line_takes_one_file_or_many(tables, tmp_path, monkeypatch, capsys):
    def t_values(*arguments):
        options = ["o_information", "--orders", "3", "--groups", "group", "--estimator", "copula", "--format", "json"]
        assert run([*arguments, *options]) == 0
        result = json.loads(capsys.readouterr().out)
        assert np.mean([own["values"][0] for own in result["subjects"]]) == pytest.approx(result["table"][0]["value"])
        return [hit["t"] for hit in result["table"]]

    monkeypatch.chdir(tmp_path)
    long(tables).to_csv("study.csv", index=False)
    for index, table in enumerate(tables):
        table.to_csv(f"sub-{index:02}_rest.csv", index=False)
    pd.DataFrame({"id": [f"{i:02}" for i in range(16)], "group": GROUPS})[::-1].to_csv("people.csv", index=False)
    expected = pytest.approx(scan(tables, groups=GROUPS).table["t"].tolist())
    assert t_values("scan", "study.csv", "--subject", "who") == expected
    assert t_values("scan", "sub-*.csv", "--participants", "people.csv") == expected
    assert min(t_values("search", "sub-*.csv", "--participants", "people.csv")) < -5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: scan(t[:1]), "two subjects"),
        (lambda t: scan(t[0], groups=GROUPS), "list of tables"),
        (lambda t: scan(t, groups=GROUPS[1:]), "each of the 16"),
        (lambda t: scan(t, groups=["other", *GROUPS[1:]]), "two labels"),
        (lambda t: scan(t, groups=[0] * 15 + [1]), "one subject"),
        (lambda t: scan(t, groups="a"), "varies within"),
        (lambda t: scan(t, covariate=GROUPS), "numbers"),
        (lambda t: scan(t, covariate=[np.nan, *range(15)]), "no value for 0"),
        (lambda t: scan([*t, t[0][:5]]), "subject 16"),
        (lambda t: scan([*t, t[0][["a", "b"]]]), "'c'"),
        (lambda t: scan(t, censored="a"), "True or 1"),
        (lambda t: scan(long(t), subject="who", target="group"), "groups="),
        (lambda t: isc.search(t[5:11], "o_information", 3, groups=GROUPS[5:11]), "half of the subjects"),
    ],
)
def test_bad_input(tables, call, message):
    with pytest.raises(isc.InfoscapeError, match=message):
        call(tables)


def test_what_is_no_cohort_is_told_how_to_become_one():
    with pytest.raises(isc.InfoscapeError, match="each subject's rows"):
        isc.scan([isc.Covariance(np.eye(4), 100)] * 3, "o_information", 3)
    for options in ({}, {"groups": [0, 1] * 3}):
        with pytest.raises(isc.InfoscapeError, match=r"pass list\(array\)"):
            isc.scan(np.zeros((6, 30, 4)), "o_information", 3, **options)


@pytest.mark.filterwarnings("ignore:.*Copula is used")
@pytest.mark.parametrize(
    ("n_subjects", "rows", "memory", "null"),
    [(200, 20, 0, "shuffles"), (200, 20, 0.3, "reversals"), (60, 20, 0.8, "reversals"), (10, 200, 0.8, "circular")],
)
def test_the_null_follows_the_memory_of_all_subjects(rng, n_subjects, rows, memory, null):
    tables = [subject(rng, rows, 0, memory=memory, n_columns=3) for _ in range(n_subjects)]
    hits = isc.scan(tables, "mutual_information", 2)
    assert hits.null.startswith(null)
    assert hits.table["p_familywise"].min() > 0.05


@pytest.mark.filterwarnings("ignore:.*Copula is used")
def test_subjects_whose_trials_are_sorted_by_the_target_are_shuffled(rng):
    target = np.repeat([0, 1], 20)
    tables = [np.column_stack([rng.normal(size=(40, 3)) + 1.5 * target[:, None], target]) for _ in range(100)]
    assert isc.scan(tables, "mutual_information", 1, target=3).null.startswith("shuffles")
