"""Where the rows mislead the usual method, the default changes or the result says so."""

import numpy as np
import pytest

import infoscape as isc


def test_a_plain_count_that_is_mostly_bias_says_so(rng):
    x, y = rng.integers(0, 11, (2, 1000))
    with pytest.warns(isc.InfoscapeWarning, match="bias of plain counts"):
        assert isc.mutual_information(x, y) > 0.05
    assert isc.mutual_information(x, np.where(rng.random(1000) < 0.4, x, y)) > 0.4


def test_transfer_between_daily_counts(rng):
    x, y, z = rng.poisson(6, (3, 365))
    series = {"x": x, "y": y + rng.binomial(np.roll(x, 1), 0.6), "z": z}
    with pytest.warns(isc.InfoscapeWarning, match="Copula"):
        table = isc.transfer_entropy_matrix(series, permutations=99).table
    assert table.query("p_familywise < 0.05")[["source", "target"]].to_numpy().tolist() == [["x", "y"]]
    assert table["value"][1:].abs().max() < 0.02


@pytest.mark.parametrize(
    "call",
    [
        lambda series: isc.transfer_entropy_matrix(series),
        lambda series: isc.significance(series, "mutual_information", [0, 1], permutations=19, confidence=None),
        lambda series: isc.scan(series, "mutual_information", permutations=19),
        lambda series: isc.scan([series, series[::-1], -series], "mutual_information", permutations=19),
    ],
)
def test_a_test_of_series_with_trends_says_so(call, rng):
    noise = rng.normal(size=(501, 3))
    steady = noise[1:] + 0.8 * noise[:-1]
    assert not call(steady).notes
    with pytest.warns(isc.InfoscapeWarning, match="drift over the whole table"):
        assert "trend" in call(steady + np.linspace(0, 4, 500)[:, None]).notes[-1]


def test_a_sum_is_infinite_only_if_it_holds_in_all_rows(rng):
    table = rng.normal(size=(8000, 6))
    table[:, 5] = table[:, :5].sum(axis=1)
    with pytest.warns(isc.InfoscapeWarning, match="exact function"):
        assert isc.total_correlation(table) == np.inf
    table[np.arange(8000) % 7 > 0, 5] += rng.normal(0, 3, 6857)  # a first look sees every seventh row
    assert np.isfinite(isc.total_correlation(table))
