"""Published and independently computed values, in bits."""

import numpy as np
import pytest
from sklearn import datasets

import infoscape as isc

INFOTOPO = isc.Binned(bins=9, strategy="infotopo")


def close(expected):
    return pytest.approx(expected, abs=1e-8)


def assert_ranking(land, measure, order, direction, subsets, best):
    top = land.top(measure, order, len(subsets), direction)
    assert [[land.columns.index(name) for name in subset] for subset in top["subset"]] == subsets
    assert top["value"][0] == close(best)


def test_iris():
    land = isc.landscape(datasets.load_iris().data, 4, estimator=INFOTOPO)
    assert land.values("entropy", 1) == close([2.8298425472847, 2.5591245822618, 2.4902608474907, 2.9528016441309])
    assert land.value("entropy", range(4)) == close(6.3725155440034)
    assert land.value("co_information", range(4)) == close(-0.0140170872227)
    assert land.value("total_correlation", [0, 2, 3]) == close(2.8464788482246)
    assert land.value("information_volume", [1, 2]) == close(3.8258237651945)


def test_iris_with_one_range():
    land = isc.landscape(datasets.load_iris().data, estimator=isc.Binned(9, "infotopo", shared_range=True))
    assert land.values("entropy", 1) == close([1.7704712594691, 1.1616576779569, 2.2239917557978, 1.6213237438743])
    assert land.value("entropy", range(4)) == close(4.3538981775600)


@pytest.mark.parametrize(
    ("exponent", "joint", "first"),
    [
        (0, 6.643856189774724, 2.8848462094313936),
        (0.5, 6.590076659477885, 2.8650731434077383),
        (1, 6.372515544003386, 2.8298425472847066),
        (2, 5.276271060416556, 2.618161374894074),
        (150, 6.318445677986705e-09, 3.1592229991706173e-09),
    ],
)
def test_iris_escort(exponent, joint, first):
    land = isc.landscape(datasets.load_iris().data, 4, estimator=isc.Binned(9, "infotopo", escort=exponent))
    assert [land.value("entropy", range(4)), land.value("entropy", 0)] == pytest.approx([joint, first], abs=1e-11)
    assert land.top("mutual_information", 2, 6)["value"].min() >= 0


def test_diabetes():
    land = isc.landscape(datasets.load_diabetes().data, 10, estimator=INFOTOPO)
    assert land.value("entropy", range(10)) == close(8.783377672513605)
    assert land.value("mutual_information", [4, 6], given=[8]) == close(0.34727884084175775)
    assert_ranking(land, "entropy", 4, "highest", [[0, 2, 3, 6], [0, 3, 5, 8], [0, 3, 6, 9]], 8.30808762718642)
    assert_ranking(land, "total_correlation", 4, "lowest", [[1, 5, 6, 9], [1, 4, 6, 9]], 0.942948134054622)
    assert_ranking(land, "co_information", 3, "lowest", [[4, 6, 7], [5, 6, 7], [0, 4, 6]], -0.7366803417831158)
    assert_ranking(land, "co_information", 4, "highest", [[0, 2, 3, 5], [0, 2, 3, 4]], 0.2586236387391767)
    path, sampling = land.mean_path("co_information").set_index("order"), land.undersampling()
    assert path["mean"][[1, 5, 8, 10]].tolist() == close([2.37949111663, 0.2573909869, -0.45531617401, -1.22278629383])
    assert path["rate"][3] == close(-0.05134676215296503)
    assert sampling["alone"][[0, 2, 9]].tolist() == close([0.00180995475113, 0.12398190045249, 0.99547511312217])
    assert sampling["saturated"][4:8].tolist() == close([0, 0.06190476190476, 0.43333333333333, 0.88888888888889])
    assert land.undersampling_dimension == 6


def test_digits():
    pixels = datasets.load_digits().data
    land = isc.landscape(pixels, 5, estimator=isc.Binned(bins=17))
    assert land.values("entropy", 5).mean() == close(9.2325537296573)
    assert land.value("entropy", [18, 19]) == close(7.321836500809859)
    assert np.flatnonzero(land.values("entropy", 1) == 0).tolist() == [0, 32, 39]
    assert isc.entropy(pixels[:, [18, 19, 20, 21, 26, 27, 28]], estimator=isc.Binned(17)) == close(10.803583931128196)


def test_lucas(public_table):
    land = isc.landscape(public_table("lucas0_train.csv"), 12)
    assert land.value("entropy", range(12)) == close(8.268303461162814)
    assert_ranking(land, "mutual_information", 2, "highest", [[0, 1], [10, 11], [0, 11], [8, 10]], 0.4033713531554466)
    assert_ranking(land, "co_information", 3, "lowest", [[9, 10, 11], [0, 4, 11], [5, 7, 8]], -0.05106866393918019)


def test_gametes_values(public_table):
    table = public_table("gametes_2way_20snp.tsv")
    assert isc.mutual_information(table["P1"], table["class"]) == close(0.0006195152539498761)
    assert isc.mutual_information(table[["P1", "P2"]], table["class"]) == close(0.384105779073725)
    assert isc.co_information(table[["P1", "P2", "class"]]) == close(-0.3834549015595632)


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("kind", [int, str])
def test_gametes_pair_beats_an_identifier_and_many_levels(public_table, rng, kind):
    table = public_table("gametes_2way_20snp.tsv")
    assert isc.scan(table, "synergy", orders=2, target="class").table["subset"][0] == ("P1", "P2")
    table = table.assign(id=np.arange(1600).astype(kind), noise=rng.integers(0, 200, 1600).astype(kind))
    hits = isc.scan(table, "synergy", orders=2, target="class")
    assert hits.table["subset"][0] == ("P1", "P2")
    assert hits.table["value"][1] < 0.05
    assert hits.left_out == {"id": "an identifier"}
