"""Measures in time, against analytic values and those of HOI 0.0.7."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import solve_discrete_lyapunov
from scipy.signal import lfilter

import infoscape as isc

PLAIN = isc.Gaussian(bias_correction=False)


def remembering(noise, memory=0.6):
    return lfilter([1], [1, -memory], noise, axis=0)


def driven(source, rng, delay=1):
    return remembering(0.5 * np.append(np.zeros(delay), source[:-delay]) + rng.normal(size=len(source)))


@pytest.fixture
def chain(rng):
    x = remembering(rng.normal(size=3000))
    y = driven(x, rng)
    return pd.DataFrame({"x": x, "y": y, "z": driven(y, rng), "noise": remembering(rng.normal(size=3000))})


@pytest.mark.parametrize(("estimator", "error"), [("gaussian", 0.01), ("copula", 0.01), ("auto", 0.02)])
def test_transfer_entropy_of_a_coupled_autoregression(estimator, error, rng):
    x = remembering(rng.normal(size=20_000))
    y = driven(x, rng)
    (xx, xy), (_, yy) = solve_discrete_lyapunov([[0.6, 0], [0.5, 0.6]], np.eye(2))
    truth = np.log2(1 + 0.25 * (xx - xy**2 / yy)) / 2
    assert isc.transfer_entropy(x, y, estimator=estimator) == pytest.approx(truth, abs=error)
    assert isc.transfer_entropy(y, x, estimator=estimator) == pytest.approx(0, abs=error)
    assert isc.active_information_storage(x, estimator=estimator) == pytest.approx(-np.log2(0.64) / 2, abs=2 * error)


def test_values_agree_with_hoi(rng):
    """HOI's Gaussian estimator assumes a mean of zero, so it was given centred columns."""
    x = rng.normal(size=(600, 4))
    for t in range(1, 600):
        a, b, c, _ = x[t - 1]
        x[t] += 0.4 * x[t - 1] + np.array([0, 0.5 * a, 0.3 * (a + b), -0.4 * c])
    signs, counts = (x > 0).astype(int), isc.Binned()
    found = [
        *isc.transfer_entropy_matrix(x, estimator=PLAIN).matrix.loc[0, 1:],
        isc.transfer_entropy(x[:, 2], x[:, 3], estimator=PLAIN),
        *isc.transfer_entropy_matrix(signs, estimator=counts).matrix.loc[3, :2],
        isc.dynamic_o_information(x, estimator=PLAIN),
        isc.o_information_gradients(signs, estimator=counts).iloc[3],
    ]
    assert found == pytest.approx(
        [0.2073, 0.11142, 0.00925, 0.14894, 0.00449, 0.00442, 0.00504, 0.05492, 0.0096], abs=2e-5
    )


@pytest.mark.parametrize("options", [{}, {"history": 2}, {"delay": 3}, {"history": 2, "delay": 2}])
@pytest.mark.parametrize("estimator", ["gaussian", isc.Binned(bins=2), isc.KNN()])
def test_the_matrix_holds_the_single_values(chain, estimator, options):
    chain = chain[["x", "y", "z"]][:800]
    options = {**options, "estimator": estimator, "subject": np.arange(800) // 500}
    matrix = isc.transfer_entropy_matrix(chain, "z", **options).matrix
    assert matrix.loc["x", "y"] == pytest.approx(isc.transfer_entropy(chain, "y", "z", **options))
    assert np.isnan(matrix.loc["x", "x"])


def test_conditioning_removes_the_indirect_link(chain):
    def links(**options):
        table = isc.transfer_entropy_matrix(chain, permutations=99, **options).table.query("p_familywise <= 0.02")
        return set(table.source + table.target)

    assert links() >= {"xy", "yz", "xz"}
    assert links(conditional=True) == {"xy", "yz"}


def test_delay_and_source_history(rng):
    x = rng.normal(size=20_000)
    y = driven(x, rng, delay=3)
    options = [{}, {"delay": 3}, {"source_history": 3}]
    found = [isc.transfer_entropy(x, y, estimator="gaussian", **each) for each in options]
    assert found == pytest.approx([0, np.log2(1.25) / 2, np.log2(1.25) / 2], abs=0.02)


def test_dynamic_o_information_tells_synergy_from_redundancy(rng):
    a, b = rng.integers(0, 2, (2, 4000))
    assert isc.dynamic_o_information({"a": a, "b": b}, np.roll(a ^ b, 1)) == pytest.approx(-1, abs=0.01)
    assert isc.dynamic_o_information({"a": a, "b": a}, np.roll(a, 1)) == pytest.approx(1, abs=0.01)


@pytest.mark.filterwarnings("ignore:.*autocorrelated")
def test_gradients_are_differences(chain):
    def without(*names):
        return isc.o_information(chain.drop(columns=list(names)), estimator=PLAIN)

    assert isc.o_information_gradients(chain, estimator=PLAIN)["y"] == pytest.approx(without() - without("y"))
    second = without() - without("x") - without("z") + without("x", "z")
    assert isc.o_information_gradients(chain, order=2, estimator=PLAIN)["x", "z"] == pytest.approx(second)


def test_lags_stay_within_subjects():
    table = pd.DataFrame({"who": list("ababb"), "x": [1, 10, 2, 20, 30], "mood": list("pqrst")}, index=list("vwxyz"))
    copies = isc.lagged(table, [1, 2], subject="who")
    assert copies["x[t-1]"].fillna(0).tolist() == [0, 0, 1, 10, 20]
    assert copies["mood[t-2]"].dropna().to_dict() == {"z": "q"}


def test_levels_that_subjects_differ_in_are_no_transfer(rng):
    subject = np.arange(4000) // 200
    x, y = rng.normal(size=(2, 4000)) + 2 * rng.normal(size=20)[subject]
    assert isc.transfer_entropy(x, y, estimator="gaussian") > 0.1
    assert isc.transfer_entropy(x, y, subject=subject, estimator="gaussian") == pytest.approx(0, abs=0.005)


def test_a_censored_row_still_takes_its_time_step(chain):
    chain.iloc[::7] = np.nan
    copies = isc.lagged(chain).dropna()
    expected = isc.mutual_information(copies["y"], copies["x[t-1]"], copies["y[t-1]"], estimator="gaussian")
    with pytest.warns(isc.InfoscapeWarning, match="Dropped"):
        assert isc.transfer_entropy(chain.x, chain.y, estimator="gaussian") == pytest.approx(expected)


def test_significance_in_time(chain, rng):
    def p_value(measure, columns, **options):
        options |= {"permutations": 99, "confidence": None, "estimator": "gaussian"}
        return isc.temporal_significance(chain, measure, columns, **options).p_value

    chain["white"] = rng.normal(size=len(chain))
    assert p_value("transfer_entropy", "x", target="y") <= 0.02 < p_value("transfer_entropy", "y", target="x")
    assert p_value("active_information_storage", "x") <= 0.02 < p_value("active_information_storage", "white")
    assert p_value("dynamic_o_information", ["x", "y"], target="z") <= 0.04


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: isc.transfer_entropy(t.x, t.y[1:]), "equal length"),
        (lambda t: isc.transfer_entropy(t.x, t.y, history=0), "history must be"),
        (lambda t: isc.transfer_entropy(t.x, t.y, history=10**9), "too short"),
        (lambda t: isc.transfer_entropy(t.x, t.y, subject=np.arange(len(t))), "long enough"),
        (lambda t: isc.transfer_entropy(t.x, t.y, weights=np.ones(len(t))), "no weights"),
        (lambda t: isc.transfer_entropy_matrix(t.x), "two series"),
        (lambda t: isc.dynamic_o_information(t[["x", "y"]]), "two series"),
        (lambda t: isc.temporal_significance(t, "transfer_entropy"), "target="),
    ],
)
def test_bad_input(chain, call, message):
    with pytest.raises(isc.InfoscapeError, match=message):
        call(chain)
