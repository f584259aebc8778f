"""Every measure, by every route, against its definition and against known values."""

import math
from functools import cache, partial
from itertools import product

import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given, settings
from tables import XOR, coded, coded_tables

import infoscape as isc
from infoscape.lattice.measures import MEASURES

EXACT = {"estimator": isc.Binned(bins=50)}
CASES = [
    (name, target, condition)
    for name, measure in MEASURES.items()
    for target in ([], [6], [0, 6])
    for condition in ([], [2])
    if target or measure.alone
]


@pytest.mark.filterwarnings("ignore:.*undersampled")
@pytest.mark.parametrize(("name", "target", "condition"), CASES)
def test_all_routes_match_the_definition(name, target, condition, rng, small_blocks):
    table = coded(rng, 200, [3, 2, 2, 4, 1, 3, 2, 6])
    entropy = cache(partial(oracle.counted_entropy, table))
    roles, land = {"target": target, "given": condition}, isc.landscape(table, 8, **EXACT)
    orders = range(MEASURES[name].least_order, 3 if MEASURES[name].pairwise and not target else 6)
    hits = isc.scan(table, name, orders, **roles, **EXACT).table
    scanned = dict(zip(hits["subset"], hits["value"], strict=True))
    for order in orders:
        subsets = list(map(tuple, land.subsets(order, **roles).tolist()))
        expected = [oracle.measure(name, entropy, subset, target, tuple(condition)) for subset in subsets]
        assert land.values(name, order, **roles) == pytest.approx(expected, abs=1e-10)
        assert [scanned[subset] for subset in subsets] == pytest.approx(expected, abs=1e-10)
        assert land.value(name, subsets[-1], **roles) == pytest.approx(expected[-1], abs=1e-10)
        chosen = isc.scan(table, name, subsets=subsets[:1], **roles, **EXACT)
        assert chosen.table["value"][0] == pytest.approx(expected[0], abs=1e-10)


def test_xor():
    a, b, c = XOR.T
    assert isc.entropy(XOR) == 2
    assert isc.entropy(c, given=XOR[:, :2]) == 0
    assert isc.mutual_information(a, c) == 0
    assert isc.mutual_information(a, c, given=b) == 1
    assert isc.information_quality_ratio(XOR[:, :2], c) == 0.5
    assert (isc.co_information(XOR), isc.o_information(XOR), isc.information_volume(XOR)) == (-1, -1, 3)
    assert (isc.total_correlation(XOR), isc.dual_total_correlation(XOR), isc.s_information(XOR)) == (1, 2, 3)
    assert isc.measure(XOR, "synergy", target=2).value == 1


def test_a_condition_is_values_or_names():
    frame = pd.DataFrame(XOR, columns=["a", "b", "c"])
    for data, condition in ((frame, "c"), (frame, ["c"]), (XOR, [2]), (frame[["a", "b"]], frame["c"].tolist())):
        assert isc.total_correlation(data, given=condition) == 1


def test_a_column_tells_all_about_itself():
    column = pd.Series(XOR[:, 0], name="a")
    assert isc.mutual_information(column, column) == 1
    assert isc.mutual_information(column, column, base=math.e) == pytest.approx(math.log(2))
    assert isc.information_quality_ratio(column, column, base=10) == 1


@pytest.mark.parametrize("inputs", [2, 6, 13])
def test_a_truth_table_is_counted_exactly(inputs):
    bits = np.array(list(product((0, 1), repeat=inputs)))
    with pytest.warns(isc.InfoscapeWarning, match="counted exactly"):
        value = isc.co_information(np.column_stack([bits, bits.sum(axis=1) % 2]))
    assert value == pytest.approx((-1) ** (inputs + 1))


@pytest.mark.filterwarnings("ignore:Too few rows")
def test_sparse_counts_are_corrected_by_default(rng):
    samples = [(rng.integers(0, 200, 600).astype(str), rng.integers(0, 2, 600)) for _ in range(20)]
    assert np.mean([isc.mutual_information(*sample, estimator="binned") for sample in samples]) > 0.25
    assert abs(np.mean([isc.mutual_information(*sample) for sample in samples])) < 0.04


@pytest.mark.parametrize("correction", [None, "miller_madow", "grassberger", "schurmann"])
def test_a_constant_carries_nothing_and_a_copy_adds_nothing(correction, rng):
    x, y = coded(rng, 301, [4, 3]).T
    estimator = isc.Binned(correction=correction)
    assert isc.entropy(np.full(301, 2.5), estimator=estimator) == 0
    assert isc.mutual_information(x, np.zeros(301), estimator=estimator) == 0
    alone = isc.mutual_information(x, y, estimator=estimator)
    assert isc.mutual_information(np.column_stack([x, x]), y, estimator=isc.Binned(4, correction=correction)) == alone


@settings(max_examples=25)
@given(coded_tables(most_columns=6))
def test_shannon_inequalities(table):
    land = isc.landscape(table, 4, **EXACT)
    assert land.values("mutual_information", 2, given=[0]).min() >= 0
    total, dual = land.values("total_correlation", 4), land.values("dual_total_correlation", 4)
    assert np.all(total <= 3 * dual + 1e-9)
    assert np.all(dual <= np.minimum(3 * total, land.values("entropy", 4)) + 1e-9)
    distance = land.matrix("information_volume").to_numpy()
    assert np.all(distance[:, None, :] <= distance[:, :, None] + distance[None] + 1e-9)
