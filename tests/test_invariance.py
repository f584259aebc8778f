"""What must hold for every estimator."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import linked_normals
from threadpoolctl import threadpool_limits

import infoscape as isc

pytestmark = [
    pytest.mark.filterwarnings("ignore::infoscape.InfoscapeWarning"),
]


@pytest.fixture(scope="module", params=["auto", "binned", "gaussian", "copula", "knn", "rbig"])
def estimator(request):
    return request.param


def skip_without_local_values(estimator):
    if estimator == "rbig":
        pytest.skip("RBIG has no local values")


SEEDS = st.integers(0, 999)
DEPENDENCE = st.sampled_from(["total_correlation", "o_information", "co_information", "mutual_information", "synergy"])


def mixed_table(seed):
    """Measurements, ties, a point mass and labels."""
    a, b, c, d, e = linked_normals(np.random.default_rng(seed), 240, 5).T
    label = np.where(e > np.median(e), "high", "low")
    return pd.DataFrame({"a": a, "b": b.round(1), "c": np.maximum(c, np.quantile(c, 0.2)), "d": d, "label": label})


def same(value):
    return pytest.approx(value, abs=1e-8)


@settings(max_examples=15)
@given(SEEDS, DEPENDENCE, st.sampled_from(["d", "label"]), st.sampled_from([1e-12, 3, 1e12]))
def test_order_units_and_threads_change_no_dependence(estimator, seed, name, target, unit):
    table, state = mixed_table(seed), np.random.get_state()[1].copy()
    value = isc.measure(table, name, target=target, estimator=estimator, n_jobs=1).value
    rescaled = table.assign(a=table["a"] * unit, b=table["b"] + 1000, c=(table["c"] - 5) / unit)
    relabelled = table.assign(label=table["label"].map({"high": "z", "low": "a"}))
    for changed in (
        table.sample(frac=1, random_state=1),
        table.sort_values("b"),
        table.iloc[:, ::-1],
        rescaled,
        relabelled,
    ):
        assert isc.measure(changed, name, target=target, estimator=estimator, n_jobs=3).value == same(value)
    assert np.array_equal(np.random.get_state()[1], state)


@settings(max_examples=10)
@given(SEEDS)
def test_mutual_information_is_symmetric_and_ignores_dtypes(estimator, seed):
    table = mixed_table(seed)
    x, y = (table[["a", "b"]] * 10).round().astype(int), table[["c", "label"]]
    value = isc.mutual_information(x, y, estimator=estimator)
    assert isc.mutual_information(y, x.astype(float), estimator=estimator) == same(value)


@settings(max_examples=10)
@given(SEEDS)
def test_constants_and_copies_add_nothing(estimator, seed):
    table, estimator = mixed_table(seed), isc.Binned(4) if estimator == "binned" else estimator
    x, y = table[["a", "b"]], table["d"]
    value = isc.mutual_information(x, y, estimator=estimator)
    assert isc.mutual_information(x.assign(one=0.1, copy=x["a"]), y, estimator=estimator) == same(value)
    assert isc.mutual_information(x, y, given=np.ones(240), estimator=estimator) == same(value)
    assert isc.mutual_information(x, np.full(240, 0.3), estimator=estimator) == same(0)


@settings(max_examples=10)
@given(SEEDS)
def test_entropy_moves_with_units(estimator, seed):
    x = mixed_table(seed)[["a", "d"]]
    shift = 0 if estimator == "binned" else 2 * 10
    assert isc.entropy(x * 1024 + 7, estimator=estimator) == same(isc.entropy(x, estimator=estimator) + shift)


@settings(max_examples=10)
@given(SEEDS, DEPENDENCE | st.just("entropy"), st.sampled_from([None, "label"]))
def test_local_values_average_to_the_measure(estimator, seed, name, condition):
    skip_without_local_values(estimator)
    table = mixed_table(seed)
    table.loc[3, "a"] = np.nan
    options = {"target": "d", "given": condition, "estimator": estimator, "base": 10}
    local = isc.local_values(table, name, **options)
    assert np.flatnonzero(np.isnan(local)).tolist() == [3]
    assert np.nanmean(local) == same(isc.measure(table, name, **options).value)


def test_local_values_point_at_the_rows(estimator, rng):
    skip_without_local_values(estimator)
    x = rng.normal(size=1000)
    y = x + 0.5 * rng.normal(size=1000)
    x[0], y[0] = 2, -2
    local = isc.local_values(x, "mutual_information", target=y, estimator=estimator)
    assert local[0] < min(0, np.quantile(local, 0.01))


def test_counts_equal_repeated_rows(estimator, rng):
    table, counts = mixed_table(0)[["a", "b", "label"]].round(1), rng.integers(0, 4, 240)
    repeated = table.loc[table.index.repeat(counts)]
    for function in (isc.entropy, isc.total_correlation):
        assert function(table, weights=counts, estimator=estimator) == same(function(repeated, estimator=estimator))


@pytest.mark.parametrize("name", ["entropy", "o_information", "synergy"])
def test_available_rows_equal_dropping_them_for_each_subset(estimator, name, rng):
    table = mixed_table(0).assign(e=rng.random(240))
    table[["a", "b"]] = table[["a", "b"]].mask(rng.random((240, 2)) < 0.1)
    if estimator in ("auto", "binned"):  # bins are placed once, on all of a column's rows
        table, estimator = table.round(), isc.Binned(bins=20)
    hits = isc.scan(table, name, target="label", estimator=estimator).table
    assert len(hits) == 10
    for subset, value, rows in hits[["subset", "value", "rows"]].itertuples(index=False):
        alone = isc.measure(table[[*subset, "label"]], name, target="label", estimator=estimator)
        assert (value, rows) == (same(alone.value), alone.rows)


def test_the_threads_of_blas_change_nothing(estimator, rng):
    table = rng.normal(size=(3000, 24)) / np.sqrt(rng.chisquare(5, (3000, 1)))
    values = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            values.append(isc.total_correlation(table, estimator=estimator))
    assert values[0] == same(values[1])
