"""Ordinary awkward input under default settings: the right value, or a message that names the cause."""

import math

import numpy as np
import pytest
from scipy.signal import lfilter
from tables import PAIR_BITS, normal_pair

import infoscape as isc

NORMAL_BITS = math.log2(2 * math.pi * math.e) / 2


def with_cell(values, cell):
    return np.append(cell, values[1:])


DISTORTIONS = {
    "none": lambda x: x,
    "tiny": lambda x: x * 1e-300,
    "huge": lambda x: x * 1e300,
    "offset": lambda x: x + 1e9,
    "large integers": lambda x: np.rint(x * 1e6).astype(np.int64) + 2**62,
    "unsigned": lambda x: np.rint(x * 25 + 128).astype(np.uint8),
    "single precision": lambda x: x.astype(np.float32),
    "half precision": lambda x: x.astype(np.float16),
    "heavy tails": lambda x: np.exp(5 * x),
    "outlier": lambda x: with_cell(x, 1e30),
    "infinity": lambda x: with_cell(x, -np.inf),
    "rounded": lambda x: x.round(1),
    "clipped": lambda x: x.clip(-2, 2),
}


@pytest.mark.parametrize("name", DISTORTIONS)
def test_dependence_survives(name, rng):
    x, y = map(DISTORTIONS[name], normal_pair(rng, 4000))
    assert isc.mutual_information(x, y) == pytest.approx(PAIR_BITS, abs=0.05)
    assert abs(isc.mutual_information(x, rng.permutation(y))) < 0.05


NOISE = {
    "point mass": lambda rng: rng.exponential(size=2000) * (rng.random(2000) < 0.2),
    "counts": lambda rng: rng.poisson(40, 2000),
    "heavy counts": lambda rng: rng.zipf(1.7, 2000),
    "rare classes": lambda rng: rng.zipf(2.2, 2000).astype(str),
    "rare flag": lambda rng: np.arange(2000) == rng.integers(2000),
    "constant": lambda rng: np.full(2000, 0.1),
    "sparse block": lambda rng: rng.random((2000, 8)) * (rng.random((2000, 8)) < 0.03),
    "scales and numbers": lambda rng: np.column_stack([rng.integers(0, 5, (2000, 6)), rng.random(2000)]),
}


@pytest.mark.parametrize("left", NOISE)
@pytest.mark.parametrize("right", ["point mass", "counts", "sparse block"])
def test_independent_columns_score_zero(left, right, rng):
    assert abs(isc.mutual_information(NOISE[left](rng), NOISE[right](rng))) < 0.06


@pytest.mark.parametrize(
    ("draw", "bits"),
    [
        (lambda rng: rng.normal(size=4000) * 1e-200, NORMAL_BITS + math.log2(1e-200)),
        (lambda rng: rng.normal(size=4000) + 1e10, NORMAL_BITS),
        (lambda rng: rng.normal(size=4000).round(1), NORMAL_BITS),
        (lambda rng: rng.normal(size=(4000, 2)).round(2), 2 * NORMAL_BITS),
        (lambda rng: with_cell(rng.normal(size=4000), 1e12), NORMAL_BITS),
        (lambda rng: rng.standard_cauchy(4000), math.log2(4 * math.pi)),
        (lambda rng: np.linspace(0, 8, 4000), 3),
        (lambda rng: rng.integers(0, 64, 4000), 6),
        (lambda rng: rng.uniform(1, 5, 4000) * (np.arange(4000) % 2), 1 + 0.5 * 2),
        (lambda rng: {"class": (c := rng.random(4000) < 0.5), "size": rng.random(4000) * (1 + 3 * c)}, 1 + 0.5 * 2),
        (lambda rng: np.tile(rng.normal(size=(4000, 1)), 2), NORMAL_BITS),
    ],
)
def test_entropies(draw, bits, rng):
    assert isc.entropy(draw(rng)) == pytest.approx(bits, abs=0.1)


@pytest.mark.parametrize("function", [lambda x: x, lambda x: -np.exp(x)])
def test_a_monotone_copy_is_infinite(function, rng):
    x = rng.normal(size=500)
    with pytest.warns(isc.InfoscapeWarning, match="exact function"):
        assert isc.mutual_information(x, function(x)) == math.inf


@pytest.mark.parametrize("function", [lambda x: x[:, 0] ** 2, lambda x: x.sum(axis=1), lambda x: x[:, 0].clip(0)])
def test_other_exact_functions_are_flagged(function, rng):
    x = rng.normal(size=(1000, 2))
    with pytest.warns(isc.InfoscapeWarning, match="exact function"):
        isc.mutual_information(x, function(x))


def test_a_total_of_many_columns_is_infinite_but_a_wild_row_is_not(rng):
    parts = rng.random((1000, 12))
    with pytest.warns(isc.InfoscapeWarning, match="exact function"):
        assert isc.mutual_information(parts, parts.sum(axis=1)) == math.inf
    parts[0] = 1e20
    assert abs(isc.total_correlation(parts[:, :3])) < 0.1


@pytest.mark.parametrize(("times", "kind"), [(3, float), (20, float), (4, bool)])
def test_repeated_rows_count_once(times, kind, rng):
    x, y = normal_pair(rng, 1000, correlation=0)
    y = y > 0 if kind is bool else y
    with pytest.warns(isc.InfoscapeWarning, match=f"{times - 1},000 rows repeat others"):
        repeated = isc.mutual_information(np.tile(x, times), np.tile(y, times))
    assert repeated == pytest.approx(isc.mutual_information(x, y))


def test_a_shared_point_mass_or_code_is_no_repeat(rng):
    is_on = rng.random(2000) < 0.5
    assert isc.mutual_information(*rng.normal(size=(2, 2000)) * is_on) == pytest.approx(1, abs=0.06)
    codes = rng.permutation(1000) % 100
    assert isc.mutual_information(codes, rng.permutation(100)[codes], estimator=isc.KNN(2)) == pytest.approx(
        6.64, abs=0.1
    )


def test_counts_that_the_rows_cannot_support_are_refused(rng):
    with pytest.raises(isc.InfoscapeError, match="100% are alone in their cell"):
        isc.total_correlation(rng.integers(0, 2, (100, 30)))


def test_small_classes_are_named(rng):
    x = rng.random(400)
    with pytest.raises(isc.InfoscapeError, match="'y' is an identifier: its classes are too small"):
        isc.mutual_information(x, np.arange(400).astype(str))
    with pytest.warns(isc.InfoscapeWarning, match="classes of 'y' are too small"):
        isc.mutual_information(x, rng.integers(0, 300, 400).astype(str))


def test_too_few_rows(rng):
    with pytest.raises(isc.InfoscapeError, match="Too few rows"):
        isc.total_correlation(rng.random((6, 8)))
    with pytest.warns(isc.InfoscapeWarning, match="20 rows are too few"):
        isc.total_correlation(rng.random((20, 8)))


def test_series_are_flagged_but_sorted_rows_are_not(rng):
    series = lfilter([1], [1, -0.95], rng.normal(size=(2, 300)))
    with pytest.warns(isc.InfoscapeWarning, match="autocorrelated"):
        isc.mutual_information(*series)
    x, y = normal_pair(rng, correlation=0.95)
    assert isc.mutual_information(np.sort(x), y[np.argsort(x)]) == pytest.approx(isc.mutual_information(x, y))


def test_gaps_as_a_category_are_not_ranked(rng):
    x, is_missing = rng.random(2000), np.arange(2000) % 2 == 0
    value = isc.mutual_information(np.where(is_missing, np.nan, x), is_missing, missing="category")
    assert value == pytest.approx(1, abs=0.01)


def test_the_choice_is_visible(rng):
    result = isc.measure({"size": rng.random(99), "tree": rng.choice(["oak", "elm"], 99)}, "mutual_information")
    assert result.kinds == {"size": "continuous", "tree": "categorical"}
    assert "99 rows, in bits, by KNN(k=4" in repr(result)


def test_the_scale_from_0_to_1(rng):
    x, y = normal_pair(rng, 5000, correlation=-0.7)
    assert isc.information_correlation(x, y) == pytest.approx(0.7, abs=0.03)
    assert 0 <= isc.information_correlation(x, rng.permutation(y)) < 0.2
