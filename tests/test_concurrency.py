"""Calls from several threads, after a fork and inside joblib give the bits of a plain call."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from tables import linked_normals

import infoscape as isc

TABLE = linked_normals(np.random.default_rng(0), 600, 24)
CALLS = {
    "counts": lambda: isc.landscape(TABLE, 4, estimator=isc.Binned(9), n_jobs=2).values("co_information", 4),
    "copula": lambda: isc.scan(TABLE, "o_information", 6, estimator="copula", n_jobs=2).table["value"],
    "permutations": lambda: isc.scan(TABLE, "synergy", 2, target=0, permutations=19, n_jobs=2).table["p_value"],
    "neighbours": lambda: isc.scan(TABLE[:, :9], "mutual_information", estimator="knn", n_jobs=2).table["value"],
    "rbig": lambda: isc.total_correlation(TABLE[:, :3], estimator="rbig", n_jobs=2),
    "search": lambda: isc.search(TABLE, "o_information", 9, estimator="copula", restarts=2, n_jobs=2).table["value"],
}


def result_of(name):
    return np.asarray(CALLS[name]()).tobytes()


@pytest.fixture(scope="module")
def expected():
    return list(map(result_of, CALLS))


def test_several_threads(expected):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(result_of, [*CALLS] * 3)) == expected * 3


def test_threads_that_query_one_landscape():
    land = isc.landscape(TABLE[:, :12], 4)
    queries = [(measure, order) for measure in ("co_information", "o_information") for order in (2, 3, 4)]
    with ThreadPoolExecutor(6) as pool:
        tops = list(pool.map(lambda query: land.top(*query), queries))
    assert all(top.equals(land.top(*query)) for top, query in zip(tops, queries, strict=True))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_after_a_fork(expected):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(result_of, CALLS).get(timeout=120) == expected


def test_inside_joblib(expected):
    assert joblib.Parallel(n_jobs=2)(joblib.delayed(result_of)(name) for name in CALLS) == expected


@pytest.mark.parametrize("estimator", ["binned", "copula", "knn"])
def test_a_landscape_that_was_queried_can_go_to_another_process(estimator):
    land = isc.landscape(TABLE[:, :6], 3, estimator=estimator)
    top = land.top("o_information", 3)
    land.network(permutations=19)
    assert pickle.loads(pickle.dumps(land)).top("o_information", 3).equals(top)
