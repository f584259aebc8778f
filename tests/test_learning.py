"""The selector and the classifier."""

from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.signal import lfilter
from scipy.special import xlogy
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import infoscape as isc
from infoscape.kernels.labelled import alignments, shuffled_deviance

ESTIMATORS = [isc.InformationSelector, isc.PoincareShannonClassifier]


def selected(features, target, **options):
    return isc.InformationSelector(**options).fit(features, target).get_support(indices=True).tolist()


def noisy_parity(rng, rows):
    features = rng.integers(0, 2, (rows, 30))
    return features, features[:, [3, 11, 27]].sum(axis=1) % 2 ^ (rng.random(rows) < 0.1)


def mixed_frame(rng, rows=400):
    """The label is whether the colour is red or, but not and, the size is missing."""
    colour, is_gap = rng.choice(["red", "green", None], rows), rng.random(rows) < 0.4
    size = np.where(is_gap, np.nan, rng.normal(size=rows))
    frame = pd.DataFrame({"colour": colour, "noise": rng.normal(size=rows), "size": size})
    return frame, np.where((colour == "red") ^ is_gap, "yes", "no")


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_scikit_learn_checks(estimator):
    assert sum(check["status"] == "passed" for check in check_estimator(estimator())) > 40


def test_alignments_equal_refitting_without_each_row(rng):
    codes, classes = rng.integers(0, 3, (3, 40)).astype(np.int32), rng.integers(0, 3, 40)
    logs, residuals = rng.random((41, 3)), rng.normal(size=(40, 3))
    residuals -= residuals.mean(axis=1, keepdims=True)
    mates = (codes[[0, 2], :, None] == codes[[0, 2], None]).all(axis=0) & ~np.eye(40, dtype=bool)
    ratios = logs[mates @ np.eye(3, dtype=int)[classes], np.arange(3)]
    ratios -= ratios.mean(axis=1, keepdims=True)
    found = alignments(codes, np.full(3, 3), np.array([[0, 2, -1]]), classes, logs, residuals)
    assert found == pytest.approx([np.sum(ratios * residuals) / np.linalg.norm(ratios)])


def test_chance_deviance_is_the_mean_over_all_shuffles():
    x, y = np.eye(3, dtype=int)[[0, 0, 0, 1, 1, 2]], np.eye(2, dtype=int)[[0, 0, 1, 1, 1, 1]]
    tables = np.array([x.T @ y[list(order)] for order in permutations(range(6))])
    mean = 2 * xlogy(tables, tables / tables.mean(axis=0)).sum() / len(tables)
    assert shuffled_deviance(np.zeros(3, np.int64), x.sum(axis=0), y.sum(axis=0)[None]) == pytest.approx(mean)


def test_selector_finds_the_markov_blanket_of_lucas(public_table):
    table = public_table("lucas0_train.csv")
    selector = isc.InformationSelector().fit(table.iloc[:, :-1], table["Lung_cancer"])
    assert selector.subsets_["subset"].tolist() == [(table.columns[j],) for j in (10, 0, 9, 4, 8)]
    assert selector.subsets_["weight"].tolist() == pytest.approx([0.1845, 0.1157, 0.0528, 0.0425, 0.0172], abs=0.004)


def test_gametes(public_table):
    table = public_table("gametes_2way_20snp.tsv")
    features, target = table.iloc[:, :-1], table["class"]
    assert isc.InformationSelector().fit(features, target).get_feature_names_out().tolist() == ["P1", "P2"]
    best = isc.PoincareShannonClassifier().fit(features, target).subsets_.iloc[0]
    assert best["subset"] == ("P1", "P2")
    assert best["importance"] > 0.8


@pytest.mark.parametrize("levels", [2, 5, 10**9])
def test_selector_keeps_nothing_of_noise(rng, levels):
    runs = [selected(rng.integers(0, levels, (200, 15)), rng.integers(0, levels, 200)) for _ in range(30)]
    assert runs.count([]) >= 27


def test_selector_takes_a_continuous_target(rng):
    assert selected(*datasets.make_friedman1(1000, 15, noise=1, random_state=0)) == [0, 1, 2, 3, 4]
    features = rng.normal(size=(500, 20))
    target = features[:, :10].sum(axis=1) + rng.normal(size=500)
    assert selected(features, target) == list(range(10))
    assert len(selected(features, target, max_features=4)) == 4


def test_selector_drops_copies_and_proxies(rng):
    a, b, *noise = rng.normal(size=(5, 2000))
    features = np.column_stack([a + b + noise[0] / 2, a, b, np.exp(a), a + noise[1] / 3])
    assert selected(features, a + b + noise[2] / 2) == [1, 2]


def test_three_way_parity(rng):
    features, target = noisy_parity(rng, 1000)
    assert selected(features, target) == [3, 11, 27]
    assert selected(features, target, max_order=2) == []
    model = isc.PoincareShannonClassifier().fit(features, target)
    assert model.subsets_["subset"][0] == (3, 11, 27)
    assert model.score(*noisy_parity(rng, 2000)) > 0.88
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_a_screen_past_its_budget_keeps_the_strongest_columns(rng, monkeypatch):
    monkeypatch.setattr("infoscape.learn.blanket.SCREEN_SECONDS", 1e-4)
    features = rng.integers(0, 2, (1000, 200))
    assert selected(features, features[:, 7] ^ (rng.random(1000) < 0.1)) == [7]


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer])
def test_classifier_accuracy(load):
    assert cross_val_score(isc.PoincareShannonClassifier(), *load(return_X_y=True)).mean() > 0.93


def test_classifier_stays_unsure_on_noise(rng):
    model = isc.PoincareShannonClassifier().fit(rng.normal(size=(1000, 10)), rng.random(1000) < 0.3)
    assert np.abs(model.predict_proba(rng.normal(size=(1000, 10)))[:, 1] - 0.3).mean() < 0.08


def test_rows_and_threads_change_nothing(rng):
    features, target = datasets.load_wine(return_X_y=True)
    order = rng.permutation(len(target))
    one = isc.PoincareShannonClassifier(n_jobs=1).fit(features, target)
    other = isc.PoincareShannonClassifier(n_jobs=3).fit(features[order], target[order])
    assert other.predict_proba(features) == pytest.approx(one.predict_proba(features))
    assert selected(features, target, n_jobs=1) == selected(features[order], target[order], n_jobs=3)


@pytest.mark.parametrize("convert", [pd.DataFrame, pd.DataFrame.convert_dtypes, pl.from_pandas])
def test_text_and_gaps_in_a_grid_search(rng, convert):
    frame, target = mixed_frame(rng)
    pipeline = make_pipeline(isc.InformationSelector(), isc.PoincareShannonClassifier())
    grid = {"poincareshannonclassifier__max_order": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(convert(frame), target)
    assert (search.best_score_, *search.best_params_.values()) == (1, 2)
    assert search.best_estimator_[0].get_feature_names_out().tolist() == ["colour", "size"]


def test_a_subset_abstains_on_what_it_never_saw(rng):
    labels = rng.choice([1, 2, 3], 300)
    model = isc.PoincareShannonClassifier(categorical=True).fit(pd.DataFrame({"site": labels}), labels == 2)
    chances = model.predict_proba(pd.DataFrame({"site": [2.0, 7.0, np.nan]}))
    assert chances[0, 1] > 0.9
    assert chances[1:] == pytest.approx(np.tile(model.class_prior_, (2, 1)))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_identifiers_and_constants_are_no_features(estimator):
    frame = pd.DataFrame({"id": np.arange(100), "name": [f"row {i}" for i in range(100)], "same": 1})
    with pytest.warns(isc.InfoscapeWarning, match="Left out 'id', 'name'"):
        assert estimator().fit(frame, np.arange(100) < 50).subsets_.empty


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_bad_input(rng, estimator):
    frame, target = mixed_frame(rng)
    with pytest.raises(isc.InfoscapeError, match="max_order must"):
        estimator(max_order=0).fit(frame, target)
    with pytest.raises(isc.InfoscapeError, match="400 rows, but y has 399"):
        estimator().fit(frame, target[1:])
    with pytest.raises(isc.InfoscapeError, match="have no target"):
        estimator().fit(frame, frame["colour"])


def test_text_in_a_column_of_numbers(rng):
    frame, target = mixed_frame(rng)
    with pytest.raises(isc.InfoscapeError, match="'size' held numbers"):
        isc.PoincareShannonClassifier().fit(frame, target).predict(frame.assign(size="large"))


def test_the_selector_is_not_fooled_by_independent_series(rng):
    walks = rng.normal(size=(500, 9)).cumsum(axis=0)
    features, target = walks[:, 1:], walks[:, 0]
    assert not isc.InformationSelector(max_order=2).fit(features, target).support_.any()
    waves = lfilter([1], [1, -0.8], rng.normal(size=(500, 6)), axis=0)
    found = isc.InformationSelector(max_order=2).fit(waves, waves[:, 1] + waves[:, 4] / 2 + rng.normal(size=500))
    assert np.flatnonzero(found.support_).tolist() == [1, 4]


@pytest.mark.parametrize("model", [isc.InformationSelector, isc.PoincareShannonClassifier])
@pytest.mark.parametrize(("names", "message"), [(["a", "a"], "must differ"), (["a", 1], "string names")])
def test_unusable_names_are_bad_input(model, names, message, rng):
    with pytest.raises(isc.InfoscapeError, match=message):
        model().fit(pd.DataFrame(rng.normal(size=(30, 2)), columns=names), np.arange(30) % 2)
