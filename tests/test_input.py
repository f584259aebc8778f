"""Tables of every make, kinds, counts, gaps and bins."""

from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tables import XOR, coded

import infoscape as isc
from infoscape.api.preparation import Table
from infoscape.data.codes import encode
from infoscape.data.gaps import mean_complete_rows

pytestmark = pytest.mark.filterwarnings("ignore:(Left out|Dropped)")


def entropies(table, **options):
    land = isc.landscape(table, 2, **options)
    return [*land.values("entropy", 1), *land.values("entropy", 2)]


@pytest.mark.parametrize(
    "make", [dict, pd.DataFrame, lambda c: pd.DataFrame(c).convert_dtypes(), pl.DataFrame, pa.table]
)
def test_any_frame_keeps_names_kinds_and_gaps(make, rng):
    columns = {
        "size": [None, *rng.random(99).tolist()],
        "count": [1, None, *rng.integers(0, 3, 98).tolist()],
        "tree": ["oak", "None", None, *rng.choice(["oak", "elm"], 97).tolist()],
        "flag": [True, False, True, None, *(rng.random(96) < 0.5).tolist()],
    }
    land = isc.landscape(make(columns), 2)
    assert land.kinds == {"size": "continuous", "count": "discrete", "tree": "categorical", "flag": "categorical"}
    assert land.rows == 96
    assert entropies(make(columns)) == entropies({name: values[4:] for name, values in columns.items()})


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (np.arange(100) % 20, "discrete"),
        (np.arange(100) % 20 * 0.1, "discrete"),
        (np.arange(100) % 21, "continuous"),
        (np.arange(100.0)[::-1] + 7, "identifier"),
        (np.arange(100).astype(str), "identifier"),
        (pd.Categorical(np.arange(100) % 30), "categorical"),
        (np.arange(100).astype("datetime64[D]")[::-1].astype("datetime64[s]"), "identifier"),
        (pd.bdate_range("2024-01-01", periods=100, tz="Europe/Paris"), "identifier"),
        (pd.to_datetime(np.arange(100) ** 2, unit="D").date, "continuous"),
        (np.ma.masked_less(np.arange(100) % 22, 2), "discrete"),
    ],
)
def test_kinds(values, kind):
    assert isc.landscape({"x": values, "other": np.arange(100) % 2}).kinds["x"] == kind


def test_positions_refer_to_the_users_table():
    land = isc.landscape({"id": np.arange(200), "a": XOR[:, 0], "b": XOR[:, 1]})
    assert land.subsets(2).tolist() == [[1, 2]]
    assert land.value("entropy", [1, "b"]) == 2
    with pytest.raises(isc.InfoscapeError, match="'id' is not in the landscape: it is an identifier"):
        land.value("entropy", "id")


def test_counts_equal_repeated_rows(rng):
    frame = pd.DataFrame(coded(rng, 60, [3, 30, 2])).assign(n=rng.integers(0, 40, 60))
    repeated = frame.loc[frame.index.repeat(frame["n"])].drop(columns="n")
    assert entropies(frame, weights="n") == entropies(repeated)
    assert entropies(frame.drop(columns="n"), weights=frame["n"]) == entropies(repeated)


def test_huge_counts():
    land = isc.landscape(XOR[:4], 3, weights=np.full(4, 10**12))
    top = land.top("co_information", 3)
    assert top["value"][0] == pytest.approx(-1, abs=1e-12)
    assert abs(top["chance"][0]) < 1e-10


def test_missing_policies():
    x = np.array([0, 1, np.nan, np.nan] * 25)
    with pytest.warns(isc.InfoscapeWarning, match="Dropped 50 of 100 rows"):
        assert isc.entropy(x) == 1
    assert isc.entropy(x, missing="category") == 1.5
    with pytest.raises(isc.InfoscapeError, match="missing in 'x', first in row 2"):
        isc.entropy(x, missing="raise")
    with pytest.raises(isc.InfoscapeError, match="Only 0 of 100 rows are complete, because of 'x', 'y'"):
        isc.mutual_information(x, x[::-1])


@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
def test_bins_ignore_units_and_keep_their_edges(strategy, rng):
    table = np.round(rng.normal(size=(240, 3)), 1)
    estimator = isc.Binned(bins=6, strategy=strategy)
    assert entropies(table * 1e-9, estimator=estimator) == entropies(table * 7 + 1e3, estimator=estimator)
    land = isc.landscape(table, 1, estimator=estimator)
    rebinned = np.searchsorted(land.edges[0], table[:, 0], "right")
    assert isc.entropy(rebinned, estimator="binned") == land.value("entropy", 0)


def test_bins_for_each_column(rng):
    table = pd.DataFrame(rng.random((64, 3)), columns=["a", "b", "c"])
    assert entropies(table, estimator=isc.Binned([2, 4, 8]))[:3] == [1, 2, 3]
    assert entropies(table, estimator=isc.Binned({"a": 16, 2: 2}))[:3:2] == [4, 1]


@pytest.mark.parametrize("rare", [-1, 1])
def test_a_rare_value_keeps_a_bin(rare):
    x = np.r_[np.zeros(997), rare, 2 * rare, 3 * rare]
    assert isc.entropy(x, estimator=isc.Binned(bins=2)) == isc.entropy(x != 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: isc.landscape(np.empty((0, 3))), "empty"),
        (lambda: isc.landscape(pd.DataFrame()), "empty"),
        (lambda: isc.landscape([[1, 2], [3]]), "differ in length"),
        (lambda: isc.landscape([[1, 2]]), "fewer than two rows"),
        (lambda: isc.landscape("table.csv"), "must be an array or frame"),
        (lambda: isc.landscape(np.ones((4, 2), complex)), "complex"),
        (lambda: isc.landscape(pd.DataFrame(XOR, columns=["a", "a", "b"])), "names must differ"),
        (lambda: isc.landscape(XOR, 4), "only 3 columns"),
        (lambda: isc.landscape(XOR, 0), "max_order must be a whole number"),
        (lambda: isc.landscape(XOR, estimator="bined"), "Did you mean 'binned'"),
        (lambda: isc.landscape(XOR, base=1), "base must be"),
        (lambda: isc.landscape(XOR, weights=np.full(200, 0.5)), "row 0 has 0.5"),
        (lambda: isc.landscape(XOR, 2).values("entropy", 3), "max_order=3"),
        (lambda: isc.landscape(XOR, 2).value("entropy", [0, 0]), "named twice"),
        (lambda: isc.landscape(XOR, 2).value("entropy", "z"), "Unknown column 'z'"),
        (lambda: isc.landscape(XOR, 2).top("entropy", 2, direction="up"), "Unknown direction"),
        (lambda: isc.landscape(np.tile(XOR, 40), 12), r"subsets, which need .* [GTP]B .* max_order=\d"),
        (lambda: isc.scan(np.tile(XOR, 300), "entropy", 40), r"about 10\^\d+ subsets.* orders up to \d"),
        (lambda: isc.scan(XOR, "o_info"), "Did you mean 'o_information'"),
        (lambda: isc.scan(XOR, "synergy"), "target="),
        (lambda: isc.scan(XOR, "mutual_information", 3), "compares two columns"),
        (lambda: isc.scan(XOR, "entropy", 3, target=0), "above the 2 columns"),
        (lambda: isc.scan(XOR, "entropy", 1, target=0, given=0), "both the target and given"),
        (lambda: isc.scan(XOR, "entropy", subsets=[[0], [1]], target=0), "cannot be in a subset"),
        (lambda: isc.mutual_information([0, 1, 0], [0, 1]), "equal length"),
        (lambda: isc.entropy(np.array([*range(30), "n/a"], object)), "row 30 has 'n/a'"),
        (lambda: isc.entropy([0.1, 0.2, 0.3, np.inf], estimator=isc.Binned(2, "uniform")), "infinite"),
        (lambda: isc.Binned(bins=1), "at least 2"),
        (lambda: isc.Binned(escort=2, correction="grassberger"), "no bias correction"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(isc.InfoscapeError, match=message):
        call()


def test_pandas_arguments_with_different_indexes_are_refused(rng):
    frame = pd.DataFrame(rng.integers(3, size=(300, 3)), columns=["a", "b", "n"])
    a, moved = frame["a"], frame["a"].sort_values()
    for call in (
        lambda: isc.mutual_information(a, moved),
        lambda: isc.entropy(a, weights=moved),
        lambda: isc.landscape({"a": a, "b": moved}),
        lambda: isc.landscape(frame, weights=moved),
        lambda: isc.transfer_entropy(a, moved),
        lambda: isc.partial_information(a, frame["b"], moved),
    ):
        with pytest.raises(isc.InfoscapeError, match="different indexes"):
            call()
    assert isc.mutual_information(a, moved.reindex(a.index)) == isc.entropy(a)


@pytest.mark.parametrize("scale", [1.0, 1e-13], ids=["spread", "alike in their leading bits"])
def test_long_columns_get_their_dense_ranks(rng, scale):
    values = np.append(rng.choice([-1, 1], 9000) + scale * rng.normal(size=9000).round(3), [0.0, -0.0, np.inf, -np.inf])
    for column in (values, 2**60 + rng.integers(-(10**6), 10**6, 9000)):
        for ours, expected in zip(encode("x", column), np.unique(column, return_inverse=True), strict=True):
            np.testing.assert_array_equal(ours, expected)


@pytest.mark.parametrize("rows", [2, 150, 2000])
def test_columns_ranked_together_get_the_codes_that_they_get_alone(rng, rows):
    table = rng.normal(size=(9, rows))
    table[1, -1], table[2, -1], table[3, -1], table[4, -1] = np.nan, table[2, 0], np.inf, -np.nan
    table[5] = 0.5 + 1e-15 * rng.permutation(rows)
    for values, column in zip(table, Table.of(table.T, None, None).dataset.columns, strict=True):
        levels, codes = encode("x", values)
        assert (column.levels.tolist(), column.codes.tolist()) == (levels.tolist(), codes.tolist())


@pytest.mark.parametrize("n_taken", [0, 5, 200, 4000])
def test_some_rows_of_a_column_keep_their_values_and_only_their_levels(rng, n_taken):
    values = np.where(rng.random(5000) < 0.2, np.nan, rng.normal(size=5000).round(3))
    rows = rng.integers(0, 5000, n_taken)
    column = Table.of(values, None, None).dataset.columns[0].take(rows)
    np.testing.assert_array_equal(np.append(column.levels, np.nan)[column.codes], values[rows])
    assert column.levels.tolist() == sorted(set(values[rows][~np.isnan(values[rows])]))


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_the_mean_of_the_complete_rows_is_that_over_all_subsets(rng, order):
    table = np.where(rng.random((80, 5)) < [0, 0.1, 0.5, 0.3, 0.6], np.nan, 1.0)
    counts = [np.isfinite(table[:, subset]).all(axis=1).sum() for subset in combinations(range(5), order)]
    assert mean_complete_rows(Table.of(table, None, None).dataset, range(5), order) == pytest.approx(np.mean(counts))


def test_nearly_empty_columns_do_not_coarsen_the_others(rng):
    table = rng.normal(size=(1000, 20))
    table[:, 3:][rng.random((1000, 17)) < 0.97] = np.nan
    assert isc.scan(table, "mutual_information").estimator == isc.scan(table[:, :3], "mutual_information").estimator


def test_bins_follow_the_rows_that_gaps_leave_to_a_subset(rng):
    table = np.where(rng.random((2000, 6)) < 0.3, np.nan, rng.normal(size=(2000, 6)))
    hits = isc.scan(table, "o_information", 3)
    assert (hits.estimator.bins, hits.n_unsupported) == (5, 0)
