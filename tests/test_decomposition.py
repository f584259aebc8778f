"""The partial information decomposition, against the values of dit 2.3 and the Gaussian formula."""

import numpy as np
import pytest

import infoscape as isc

# The equally likely rows, then (redundancy, unique, unique, synergy) by minimum mutual information and Williams-Beer.
DIT = {
    "xor": ("000 011 101 110", (0, 0, 0, 1), (0, 0, 0, 1)),
    "and": ("000 010 100 111", (0.311278, 0, 0, 0.5), (0.311278, 0, 0, 0.5)),
    "copy": ("000 011 102 113", (1, 0, 0, 1), (1, 0, 0, 1)),
    "first": ("000 010 101 111", (0, 1, 0, 0), (0, 1, 0, 0)),
    "apart": ("000 011 102", (0.918296, 0, 0, 0.666667), (0.584963, 1 / 3, 1 / 3, 1 / 3)),
}


def atoms(*arguments, **options):
    parts = isc.partial_information(*arguments, **options)
    return [parts.redundancy, *parts.unique, parts.synergy]


@pytest.mark.parametrize(("rows", "mmi", "williams_beer"), DIT.values(), ids=DIT)
def test_gates(rows, mmi, williams_beer):
    columns = np.array([list(row) for row in rows.split()]).T
    assert atoms(*np.tile(columns.astype(int), 30)) == pytest.approx(mmi, abs=1e-6)
    weighted = atoms(*columns, weights=[30] * columns.shape[1], redundancy="williams_beer")
    assert weighted == pytest.approx(williams_beer, abs=1e-6)


@pytest.mark.parametrize("estimator", ["gaussian", "auto"])
def test_a_gaussian_sum_with_a_source_of_two_columns(estimator, rng):
    x = rng.normal(size=(8000, 4))
    weak, strong = np.log2(4 / 3) / 2, 0.5
    found = atoms(x[:, :2], x[:, 2], x.sum(axis=1), estimator=estimator)
    assert found == pytest.approx([weak, strong - weak, 0, 1 - strong], abs=0.04)


def test_a_condition_turns_synergy_into_unique_information():
    a, b, c = np.tile(np.indices((2, 2, 2)).reshape(3, -1), 20)
    assert atoms(a, b, a ^ c, given=c, redundancy="williams_beer") == pytest.approx([0, 1, 0, 0])


def test_classes_as_sources_of_a_gaussian_target(rng):
    a, b = rng.integers(0, 2, (2, 2000))
    y = a + rng.normal(size=2000)
    redundancy, first, second, _ = atoms(a, b, y, estimator="gaussian")
    assert (redundancy + first, second) == pytest.approx((isc.mutual_information(a, y, estimator="gaussian"), 0))


def test_williams_beer_needs_counts(rng):
    with pytest.raises(isc.InfoscapeError, match="discrete"):
        isc.partial_information(*rng.normal(size=(3, 100)), redundancy="williams_beer")
