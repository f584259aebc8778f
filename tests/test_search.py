import json

import numpy as np
import pandas as pd
import pytest

import infoscape as isc
from infoscape.api.preparation import Table, table_question
from infoscape.cli.main import run
from infoscape.engine.runner import Runner
from infoscape.heuristics.pools import extending, outside
from infoscape.heuristics.searchers import METHODS, Searcher
from infoscape.heuristics.updates import Extensions, extensions_of
from infoscape.lattice.measures import MEASURES


def factors(rows, n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, 4)) @ rng.normal(0, 0.6, (4, n)) + rng.normal(size=(rows, n))


def mixed(gaps=False):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(factors(300, 10) * np.geomspace(0.01, 100, 10), columns=list("abcdefghyz"))
    table["label"] = np.where(table["a"] * 100 + rng.normal(size=300) > 0, "yes", "no")
    table["site"] = rng.choice(["north", "south", "east"], 300)
    table["g"], table["h"] = 2 * table["a"] - table["b"], 1.0
    if gaps:
        table.loc[rng.random(300) < 0.1, "b"] = table.loc[rng.random(300) < 0.2, "e"] = np.nan
    return table


@pytest.mark.parametrize(
    ("estimator", "gaps"),
    [(isc.Gaussian(), False), (isc.Binned(3, correction="schurmann"), False), (isc.Binned(2), True)],
)
@pytest.mark.parametrize(
    ("target", "given"),
    [(None, None), ("y", None), ("label", "z"), (None, ["site", "z"]), (["y", "label"], "site")],
)
def test_updates_give_the_values_of_a_fresh_estimate(estimator, gaps, target, given):
    question = table_question(Table.of(mixed(gaps), None, None), "available", range(8), target, given)
    dataset, details = question.prepared(estimator, 5, 2)
    model, rng, runner = details.estimator.model(dataset, question.roles), np.random.default_rng(0), Runner(1, False)
    for measure in MEASURES.values():
        if (measure.needs_counts and not model.counts_cells) or not (target or measure.alone):
            continue
        for order in range(measure.least_order, 3 if measure.pairwise and not target else 6):
            bases = np.sort([rng.permutation(8 if row else 6)[: order - 1] for row in range(3)], axis=1)
            fast, wanted = extensions_of(details.estimator.model(dataset, question.roles), measure), outside(bases, 8)
            assert type(fast) is not Extensions
            for ours, fresh in zip(fast(bases, runner), Extensions(model, measure)(bases, runner), strict=True):
                assert (ours is None) == (fresh is None)
                if ours is not None:
                    np.testing.assert_allclose(ours[wanted], fresh[wanted], atol=1e-7, err_msg=measure.name)


@pytest.mark.parametrize("method", METHODS)
def test_a_plain_callable_is_maximised_and_nan_is_never_chosen(method):
    def score(subsets):
        return np.where((subsets == 29).any(axis=1), np.nan, np.sqrt(subsets).sum(axis=1))

    three, six = Searcher(method).best(extending(score, 30), 30, [3, 6], 2, np.random.default_rng(0))
    assert three.subsets.tolist() == [[26, 27, 28], [25, 27, 28]]
    assert six.subsets.tolist() == [[23, 24, 25, 26, 27, 28], [22, 24, 25, 26, 27, 28]]


@pytest.mark.parametrize(("method", "estimator"), [*((m, "copula") for m in METHODS), ("annealing", isc.Binned(2))])
def test_it_finds_the_optimum_of_a_scan(method, estimator):
    table, options = factors(1000, 16), {"top": 1, "direction": "both", "estimator": estimator}
    hits = isc.search(table, "o_information", [3, 6, 7], method=method, restarts=32, **options)
    pd.testing.assert_frame_equal(hits.table, isc.scan(table, "o_information", [3, 6, 7], **options).table)


def test_it_recovers_a_synergistic_set_of_8_among_200_columns():
    table, planted = np.random.default_rng(0).normal(size=(1000, 200)), (3, 20, 55, 71, 102, 140, 166, 199)
    table[:, 199] += table[:, planted[:-1]].sum(axis=1)
    with pytest.warns(isc.InfoscapeWarning, match="Copula"):
        hits = isc.search(table, "o_information", 8, direction="lowest", permutations=19)
    assert hits.table.loc[0, ["subset", "p_value", "p_familywise"]].tolist() == [planted, 0.05, 0.05]


def test_p_values_on_noise_account_for_the_search():
    options = {"restarts": 2, "sweeps": 1, "estimator": "gaussian", "permutations": 9, "top": 1, "n_jobs": 1}
    tables = (np.random.default_rng(seed).normal(size=(100, 15)) for seed in range(60))
    p_values = [isc.search(t, "o_information", 5, **options).table["p_familywise"][0] for t in tables]
    assert np.mean(np.array(p_values) <= 0.1) < 0.2
    assert 0.45 < np.mean(p_values) < 0.65


def test_small_orders_are_scanned_and_the_result_is_saved(tmp_path):
    table = factors(300, 60)
    hits = isc.search(table, "total_correlation", [2, 9], top=3, estimator="gaussian", permutations=3)
    assert hits.search == "annealing, restarts=32, sweeps=20 (in full at order 2)"
    pairs = isc.scan(table, "total_correlation", 2, top=3, estimator="gaussian").table
    pd.testing.assert_frame_equal(hits.table[pairs.columns].head(3), pairs)
    hits.save(tmp_path / "hits")
    assert repr(isc.load(tmp_path / "hits")) == repr(hits)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("orders", [1, [1, 5, 6]])
def test_the_first_and_last_orders(method, orders):
    table, options = factors(2000, 7), {"target": 6, "estimator": "binned", "top": 100}
    hits = isc.search(table, "mutual_information", orders, method=method, restarts=2, **options)
    pd.testing.assert_frame_equal(hits.table, isc.scan(table, "mutual_information", orders, **options).table)


def test_an_estimator_without_updates_finds_a_curved_interaction():
    table = np.random.default_rng(0).normal(size=(300, 13))
    table[:, 12] = table[:, 2] ** 2 + table[:, 5] * table[:, 9]
    hits = isc.search(table, "mutual_information", 3, target=12, estimator="knn", method="greedy", restarts=2)
    assert hits.table["subset"][0] == (2, 5, 9)


def test_threads_change_nothing():
    table, options = factors(500, 40), {"restarts": 4, "sweeps": 2, "permutations": 5, "direction": "both"}
    one, two = (isc.search(table, "o_information", [4, 5], n_jobs=n_jobs, **options) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one.table, two.table, check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "anealing"}, "annealing"),
        ({"restarts": 0}, "restarts"),
        ({"orders": 41}, "above the 40 columns"),
        ({"orders": 20}, "cannot support order 20"),
        ({"sweeps": 10**15, "orders": 20, "estimator": "gaussian", "permutations": 99}, "Use fewer"),
    ],
)
def test_bad_requests_are_refused(options, message):
    table = np.random.default_rng(0).integers(0, 3, (200, 40))
    with pytest.raises(isc.InfoscapeError, match=message):
        isc.search(table, "o_information", **{"orders": 3, **options})


def test_the_command(tmp_path, capsys):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (400, 30))).add_prefix("x")
    table.assign(y=table["x3"] ^ table["x11"] ^ table["x20"]).to_csv(tmp_path / "parity.csv", index=False)
    command = ["search", str(tmp_path / "parity.csv"), "synergy", "--target", "y", "--orders", "3", "--format", "json"]
    assert run([*command, "--restarts", "8", "--permutations", "19"]) == 0
    best = json.loads(capsys.readouterr().out)["table"][0]
    assert (best["subset"], best["p_familywise"]) == (["x3", "x11", "x20"], 0.05)
