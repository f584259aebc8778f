"""Autoencoder and integrated correlations, and the figures for them and for Gaussianization."""

import numpy as np
import pandas as pd
import pytest
from known_dependence import ten_variables
from matplotlib.figure import Figure
from tables import normal_pair

import infoscape as isc
from infoscape.correlation.networks import trained
from infoscape.plot import correlations as plots


def curve(rng, rows=600):
    t = rng.uniform(-1, 1, rows)
    return np.column_stack([t, np.sin(3 * t), np.cos(3 * t)]) + rng.normal(0, 0.02, (rows, 3))


@pytest.mark.parametrize("noise", [0, 0.5])
def test_ten_variables(rng, noise):
    result = isc.autoencoder_correlation(ten_variables(rng, 2000, noise))
    linked = np.zeros((10, 10))
    linked[[0, 1, 2], [7, 8, 9]] = [1, -1, 1]
    expected = np.eye(10) + linked + linked.T
    assert result.bottleneck == 7
    assert (np.abs(result.matrix.to_numpy() - expected) < np.where(expected, 0.05, 0.1)).all()
    assert result.pearson.iloc[0, 7] == pytest.approx(1 / (1 + noise**2), abs=0.03)
    assert result.errors["error"][7] == pytest.approx(0.3 * noise**2 / (1 + noise**2), abs=0.01)


def test_a_given_width_keeps_lambda_where_pearson_fades(rng):
    result = isc.autoencoder_correlation(ten_variables(rng, 5000, 1), bottleneck=7)
    assert (result.matrix.iloc[0, 7], result.pearson.iloc[0, 7]) == pytest.approx((1, 0.5), abs=0.04)


@pytest.mark.parametrize("nonlinear", [False, True])
def test_independence_and_weak_pairs_keep_their_width(rng, nonlinear):
    for table in (rng.random((500, 2)), rng.exponential(size=(500, 3)), np.column_stack(normal_pair(rng, 500, 0.3))):
        result = isc.autoencoder_correlation(table, nonlinear=nonlinear)
        assert result.bottleneck == table.shape[1]
        assert result.matrix.to_numpy() == pytest.approx(np.eye(table.shape[1]))


def test_nonlinear_widths(rng):
    assert isc.autoencoder_correlation(curve(rng)).bottleneck == 2
    assert isc.autoencoder_correlation(curve(rng), nonlinear=True).bottleneck == 1
    x, y = rng.uniform(-1, 1, (2, 600))
    result = isc.autoencoder_correlation({"x": x, "square": x**2, "y": y}, nonlinear=True)
    assert result.bottleneck == 2
    assert abs(result.matrix.loc["x", "square"]) > 0.4 > 0.1 > abs(result.matrix.loc["x", "y"])


@pytest.mark.parametrize("seed", [0, 2])
def test_a_winding_curve_is_not_folded(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(-1, 1, (2, 400))
    result = isc.autoencoder_correlation(np.column_stack([x, np.sin(5 * x), y]), nonlinear=True, random_state=seed)
    assert result.bottleneck == 2
    assert abs(result.matrix.iloc[0, 1]) > 0.4 > 0.1 > result.matrix.iloc[2, :2].abs().max()


@pytest.mark.parametrize("seed", range(2))
def test_an_independent_bit_gets_no_false_entry(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(-1, 1, (2, 300))
    result = isc.autoencoder_correlation(np.column_stack([x, x**2, y > 0]), nonlinear=True, random_state=seed)
    assert (result.bottleneck, result.matrix.iloc[2, :2].abs().max() < 0.1) == (2, True)


def test_more_columns_than_rows(rng):
    table = rng.normal(size=(30, 3)) @ rng.normal(size=(3, 400))
    result = isc.autoencoder_correlation(table)
    assert (result.bottleneck, len(result.errors)) == (3, 401)
    assert result.pearson.to_numpy() == pytest.approx(np.corrcoef(table.T))


def test_encoder(rng):
    a, b, c, noise = rng.normal(size=(4, 900))
    table = {"a": a, "b": b, "c": c, "u": a - b, "v": 3 * (b - a), "w": c**2, "noise": noise}
    linear = isc.autoencoder_correlation(table, outputs=["u", "v", "w"])
    assert linear.bottleneck == 1
    assert linear.matrix.loc[["a", "b", "c"], "u"].tolist() == pytest.approx([0.707, -0.707, 0], abs=0.04)
    bent = isc.autoencoder_correlation(table, outputs=["u", "v", "w"], nonlinear=True)
    assert bent.bottleneck == 2
    assert bent.matrix["w"].abs().idxmax() == "c"
    assert isc.autoencoder_correlation(table, outputs="noise").bottleneck == 0


def test_network_slopes_are_derivatives(rng):
    rows = rng.normal(size=(50, 3))
    network = trained(rows, rows[:, :2] ** 2, [5, 2, 4], 20, start=0)
    steps = [(network(rows + 1e-6 * unit) - network(rows - 1e-6 * unit)) / 2e-6 for unit in np.eye(3)]
    assert network.slopes(rows) == pytest.approx(np.stack(steps, axis=1), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("power", "sign", "monotonicity"), [(1, 1, 1), (2, 1, 0), (3, -1, -1)])
def test_line_parabola_and_falling_cubic(seed, power, sign, monotonicity):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, 1000)
    result = isc.integrated_correlation(x, sign * x**power + rng.normal(0, 0.01, 1000))
    assert result.strength > 0.93
    assert result.monotonicity == pytest.approx(monotonicity, abs=0.1)
    assert result.curve["fitted"].to_numpy() == pytest.approx(sign * result.curve["x"].to_numpy() ** power, abs=0.03)


def test_a_line_scores_pearson_and_noise_scores_little(rng):
    x, y = normal_pair(rng, 500)
    assert isc.integrated_correlation(x, y).strength == pytest.approx(np.corrcoef(x, y)[0, 1])
    assert max(isc.integrated_correlation(*rng.random((2, 300))).strength for _ in range(8)) < 0.1
    assert isc.integrated_correlation(x, np.ones(500)).strength == 0


def test_one_wild_row_does_not_hide_a_curve(rng):
    x = rng.uniform(-1, 1, 1000)
    assert isc.integrated_correlation(np.append(x, 1e9), np.append(x**2, -1e9)).strength > 0.8


def test_the_matrix_holds_each_pair(rng):
    x = rng.uniform(-1, 1, 400)
    table = pd.DataFrame({"x": x, "y": x**2, "label": list("abcd") * 100, "one": 1.0})
    table.loc[0, "y"] = np.nan
    with pytest.warns(isc.InfoscapeWarning):
        result = isc.integrated_correlation(table)
    assert (result.rows, list(result.left_out)) == (399, ["label", "one"])
    assert result.strength.loc["x", "y"] == isc.integrated_correlation(x[1:], x[1:] ** 2).strength
    assert result.strength.loc["y", "x"] < 0.3


def test_order_and_units_change_nothing(rng):
    table = pd.DataFrame(curve(rng, 300), columns=list("abc"))
    changed = table.sample(frac=1, random_state=0)[list("cab")] * [1e-9, 3, 1e9]
    first, second = (isc.autoencoder_correlation(t, nonlinear=True).matrix for t in (table, changed))
    assert second.loc[first.index, first.columns].to_numpy() == pytest.approx(first.to_numpy())
    first, second = (isc.integrated_correlation(t["a"], t["c"]) for t in (table, changed))
    assert second.strength == pytest.approx(first.strength)


def test_counts_equal_repeated_rows(rng):
    table, counts = curve(rng, 100), rng.integers(0, 3, 100)
    repeated = isc.autoencoder_correlation(np.repeat(table, counts, axis=0)).matrix.to_numpy()
    assert isc.autoencoder_correlation(table, weights=counts).matrix.to_numpy() == pytest.approx(repeated)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: isc.autoencoder_correlation(t[:, 0]), "two or more"),
        (lambda t: isc.autoencoder_correlation(t[:5]), "at least 20"),
        (lambda t: isc.autoencoder_correlation(t, bottleneck=4), "at most 3"),
        (lambda t: isc.autoencoder_correlation(t, outputs=[0, 1, 2]), "beside the outputs"),
        (lambda t: isc.autoencoder_correlation(np.tile(t, 11), nonlinear=True), "at most 30"),
        (lambda t: isc.integrated_correlation(t, t[:, 0]), "one column each"),
        (lambda t: isc.integrated_correlation(t[:, 0], list("abcd") * 50), "must hold numbers"),
        (lambda t: isc.integrated_correlation(t[:, 0], np.where(t[:, 0] > 0.9, np.inf, t[:, 1])), "infinite"),
        (lambda t: plots.bottleneck(t), "result of autoencoder_correlation"),
    ],
)
def test_refusals(rng, call, message):
    with pytest.raises(isc.InfoscapeError, match=message):
        call(curve(rng, 200))


def test_each_figure_draws_on_the_given_axes(rng):
    table = curve(rng, 200)
    search, pair = isc.autoencoder_correlation(table), isc.integrated_correlation(table[:, 0], table[:, 2])
    for plot, arguments, title in [
        (plots.dependence_split, [isc.dependence_split(table)], "Parts"),
        (plots.gaussianization, [isc.Gaussianizer().fit(table), table], "Gaussianization"),
        (plots.bottleneck, [search], "Linear bottleneck"),
        (plots.autoencoder_correlation, [search], "Lambda at width 2"),
        (plots.autoencoder_correlation, [isc.autoencoder_correlation(table, outputs=1)], "Encoder"),
        (plots.integrated_correlation, [pair], f"strength {pair.strength:.2f}"),
        (plots.integrated_correlation, [pair, "fitted"], "y on x"),
        (plots.integrated_correlation, [isc.integrated_correlation(table[:, :2]), "monotonicity"], "each row"),
    ]:
        ax = Figure().add_subplot()
        assert plot(*arguments, ax=ax) is ax
        assert title in ax.get_title("left")
        assert ax.has_data()
