"""RBIG, the Gaussianizer and the divergences, against known answers."""

import math

import numpy as np
import oracle_gaussianization as oracle
import pandas as pd
import pytest
from known_dependence import FAMILIES, allowed_error, gaussian, rotated_uniform, student
from scipy import stats
from sklearn.utils.estimator_checks import check_estimator
from tables import XOR, linked_normals, normal_pair

import infoscape as isc
from infoscape.kernels.curves import through_curves

NATS = {"estimator": "rbig", "base": math.e}
PAIR_NATS = -math.log(1 - 0.6**2) / 2
TURN = np.array([[1, 1], [-1, 1]]) / math.sqrt(2)
VARIANTS = [{}, {"rotation": "pca"}, {"rotation": "random"}, {"radial": True}]


def bent(rng, rows):
    x = rng.normal(size=rows)
    return np.column_stack([x, x**2 + rng.normal(0, 0.5, rows), rng.exponential(size=rows)])


@pytest.mark.parametrize("n_knots", [2, 3, 8, 37])
def test_curves_interpolate_like_numpy(rng, n_knots):
    sources, targets = np.cumsum(rng.random((2, 1, n_knots)), axis=2)
    values, logs = rng.uniform(sources.min(), sources.max(), (1, 200)), np.zeros(200)
    assert through_curves(values, sources, targets, logs)[0] == pytest.approx(np.interp(values[0], *sources, *targets))
    assert np.exp(logs) == pytest.approx(
        (np.diff(targets) / np.diff(sources))[0, np.searchsorted(*sources, *values) - 1]
    )


@pytest.mark.parametrize("size", [3, 10, 50])
@pytest.mark.parametrize("family", FAMILIES)
def test_total_correlation_of_known_families(rng, family, size):
    table, truth = family(rng, 5000, size)
    assert isc.total_correlation(table, **NATS) == pytest.approx(truth, abs=allowed_error(family, size, truth))


def test_agrees_with_the_plain_version(rng):
    for table in (bent(rng, 3000), np.exp(gaussian(rng, 3000, 5)[0])):
        assert isc.total_correlation(table, **NATS) == pytest.approx(oracle.total_correlation(table), rel=0.12)


def test_few_rows_of_noise_show_little(rng):
    with pytest.warns(isc.InfoscapeWarning, match="too few for a reliable"):
        values = [isc.total_correlation(rng.normal(size=(120, 24)), **NATS) for _ in range(5)]
    assert np.abs(values).max() < 0.6


@pytest.mark.parametrize("decimals", [12, 1])
def test_rises_with_correlation_despite_ties(rng, decimals):
    tables, truths = zip(*(gaussian(rng, 5000, 3, rho) for rho in (0, 0.3, 0.6, 0.9)), strict=True)
    values = [isc.total_correlation(table.round(decimals), **NATS) for table in tables]
    assert values == sorted(values)
    assert values == pytest.approx(truths, abs=0.06)


def test_point_masses_are_no_dependence(rng):
    table = rng.exponential(size=(3000, 4)) * (rng.random((3000, 4)) < 0.2)
    assert isc.total_correlation(table, **NATS) == pytest.approx(0, abs=0.02)


def test_order_units_and_offsets_change_nothing(rng):
    table, state = bent(rng, 500), np.random.get_state()[1].copy()
    table[:, 2] = table[:, 2].round(1)
    value = isc.total_correlation(table, **NATS)
    for changed in (rng.permutation(table), table[:, ::-1], table * [1e-12, -3, 1e12], table + 1000):
        assert isc.total_correlation(changed, **NATS) == pytest.approx(value, abs=1e-8)
    assert np.array_equal(np.random.get_state()[1], state)


def test_other_measures_match_the_gaussian_ones(rng):
    table = linked_normals(rng, 4000, 4)
    for name, roles in [
        ("entropy", {}),
        ("o_information", {}),
        ("mutual_information", {"target": [2, 3]}),
        ("mutual_information", {"target": 2, "given": 3}),
    ]:
        expected = isc.measure(table, name, estimator="gaussian", base=math.e, **roles).value
        assert isc.measure(table, name, **roles, **NATS).value == pytest.approx(expected, abs=0.05)


def test_mutual_information_between_groups(rng):
    assert isc.mutual_information(bent(rng, 3000), bent(rng, 3000), **NATS) == pytest.approx(0, abs=0.02)
    table, whole = student(rng, 5000, 6, freedom=3)
    truth = whole - 2 * student(rng, 1, 3, freedom=3)[1]
    assert isc.mutual_information(table[:, :3], table[:, 3:], **NATS) == pytest.approx(truth, rel=0.25)


def test_labels(rng):
    labels = rng.integers(0, 3, 3000)
    apart, names = 20 * labels + rng.normal(size=3000), np.array(["b", "c", "a"])[labels]
    assert isc.mutual_information(apart, names, **NATS) == pytest.approx(math.log(3), abs=0.04)
    assert isc.mutual_information(apart, 20 * labels + rng.normal(size=3000), names, **NATS) == pytest.approx(
        0, abs=0.04
    )
    assert isc.co_information(XOR, estimator="rbig") == pytest.approx(-1, abs=0.02)
    assert isc.mutual_information(names, names, **NATS) == pytest.approx(math.log(3), abs=0.01)


def test_exact_functions(rng):
    x, y = normal_pair(rng)
    other = rng.normal(size=len(x))
    with pytest.warns(isc.InfoscapeWarning, match="exact function"):
        assert isc.total_correlation(np.column_stack([x, y, x + y]), **NATS) == math.inf
    with_sum = isc.mutual_information(np.column_stack([x, other, x + other]), y, **NATS)
    assert with_sum == pytest.approx(PAIR_NATS, abs=0.04)


def test_scans_and_landscapes_survive_saving(rng, tmp_path):
    table, estimator = bent(rng, 600), isc.RBIG(max_layers=50, random_state=3)
    hits = isc.scan(table, "total_correlation", orders=2, estimator=estimator, n_jobs=2)
    land = isc.landscape(table, max_order=3, estimator=estimator)
    assert hits.table["subset"][0] == (0, 1)
    hits.save(tmp_path / "hits")
    land.save(tmp_path / "land")
    assert isc.load(tmp_path / "hits").estimator == estimator
    assert isc.load(tmp_path / "land").value("total_correlation", [0, 1]) == pytest.approx(hits.table["value"][0])


def test_a_run_that_is_cut_short_says_so(rng):
    assert "max_layers" in isc.measure(bent(rng, 2000), "total_correlation", estimator=isc.RBIG(max_layers=1)).notes[-1]


@pytest.mark.parametrize("parameters", VARIANTS)
def test_inverse_and_rows_outside_the_training_range(rng, parameters):
    table = bent(rng, 2000) * [1e-9, 1, 1e9]
    table[-3:] *= [[-9], [1e3], [-1e6]]
    fitted = isc.Gaussianizer(**parameters).fit(table[:1000])
    normals = fitted.transform(table[1000:])
    assert np.isfinite(normals).all()
    assert np.isfinite(fitted.score_samples(table[1000:])).all()
    assert fitted.inverse_transform(normals) / [1e-9, 1, 1e9] == pytest.approx(table[1000:] / [1e-9, 1, 1e9], abs=1e-4)


def test_one_wild_row_barely_matters(rng):
    table = np.vstack([np.column_stack(normal_pair(rng)), [1e36, -1e36]])
    assert isc.total_correlation(table, **NATS) == pytest.approx(PAIR_NATS, abs=0.04)
    assert isc.Gaussianizer().fit_transform(table).std(axis=0) == pytest.approx(1, abs=0.05)


def test_new_rows_become_independent_normals(rng):
    normals = isc.Gaussianizer().fit(bent(rng, 5000)).transform(bent(rng, 2000))
    assert max(stats.kstest(column, "norm").statistic for column in normals.T) < 0.05
    assert isc.total_correlation(normals, base=math.e) < 0.15  # of 0.8 before


@pytest.mark.parametrize("parameters", VARIANTS)
def test_the_density_integrates_to_one(rng, parameters):
    fitted = isc.Gaussianizer(**parameters).fit(rotated_uniform(rng, 2000, 2)[0] * 3)
    grid = np.stack(np.meshgrid(*[np.arange(-6, 6, 0.03)] * 2), axis=-1).reshape(-1, 2)
    assert np.exp(fitted.score_samples(grid)).sum() * 0.03**2 == pytest.approx(1, abs=0.02)


def test_density_and_samples_follow_the_data(rng):
    fitted = isc.Gaussianizer().fit(bent(rng, 5000))
    entropy = stats.norm.entropy() + stats.norm(scale=0.5).entropy() + 1
    assert -fitted.score(bent(rng, 5000)) == pytest.approx(entropy, abs=0.2)
    x, y, z = fitted.sample(3000).T
    assert (np.median(np.abs(y - x**2)), z.mean()) == pytest.approx((0.5 * stats.norm.ppf(0.75), 1), abs=0.07)


def test_constant_derived_and_tied_columns(rng):
    x, y = normal_pair(rng, 500)
    table = np.column_stack([np.full(500, 7), x, y, x - y, rng.integers(0, 3, 500)])
    fitted = isc.Gaussianizer().fit(table)
    assert fitted.transform(table)[:, 3:] == pytest.approx(0, abs=1e-9)
    assert fitted.inverse_transform(fitted.transform(table)) == pytest.approx(table)
    drawn = fitted.sample(10)
    assert (drawn[:, 0], drawn[:, 3]) == (pytest.approx(7), pytest.approx(drawn[:, 1] - drawn[:, 2]))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_conventions():
    assert not [check for check in check_estimator(isc.Gaussianizer(), on_fail=None) if check["status"] == "failed"]


def test_kl_divergence(rng):
    def divergence(p, q):
        return isc.kl_divergence(p, q, base=math.e)

    p, q = rng.normal(size=(2, 4000, 3))
    assert divergence(p + 0.5, q) == pytest.approx(3 * 0.125, abs=0.06)
    assert divergence(gaussian(rng, 4000, 3)[0], q) == pytest.approx(math.log(2) / 2, abs=0.05)
    assert divergence(rng.exponential(0.5, 4000), rng.exponential(1, 4000)) == pytest.approx(
        math.log(2) - 0.5, abs=0.04
    )
    assert divergence(bent(rng, 4000), bent(rng, 4000)) == pytest.approx(0, abs=0.1)  # its noise is 0.04
    coins = rng.random(4000) < 0.2, rng.random(4000) < 0.5
    assert divergence(*coins) == pytest.approx(stats.entropy([0.2, 0.8], [0.5, 0.5]), abs=0.04)
    with pytest.warns(isc.InfoscapeWarning, match="one sample only"):
        assert divergence(p[:, [0, 1, 1]], q) == math.inf


@pytest.mark.parametrize("mixing", [np.eye(3), [[1, 1, 0], [1, 1.1, 0], [1, 0, 0.1]]])
def test_kl_divergence_ignores_one_wild_cell(rng, mixing):
    p, q = rng.normal(size=(2, 2000, 3))
    same, shifted, wild = p @ mixing, (p + 0.5) @ mixing, q @ mixing
    wild[0, 0] = 999
    assert 0 <= isc.kl_divergence(same, wild) < 0.05
    assert 0 <= isc.kl_divergence(wild, same) < 0.05
    assert isc.kl_divergence(shifted, wild, base=math.e) == pytest.approx(3 * 0.125, abs=0.08)


def test_kl_divergence_of_heavy_tails(rng):
    p, q = rng.standard_cauchy((2, 2000, 3))
    assert isc.kl_divergence(p + 1, q, base=math.e) == pytest.approx(3 * math.log(1.25), abs=0.12)


def test_kl_divergence_matches_columns_by_name(rng):
    p, q = (pd.DataFrame(bent(rng, 400).round(1), columns=list("abc")) for _ in range(2))
    assert isc.kl_divergence(p[::-1] * 10, q[list("cab")] * 10) == pytest.approx(isc.kl_divergence(p, q), abs=1e-8)


def test_a_turned_square_is_all_higher_order(rng):
    square, truth = rng.random((5000, 2)), 1 - math.log(2)
    split = isc.dependence_split(square @ TURN, base=math.e)
    assert (split.second_order, split.higher_order, split.total) == pytest.approx((0, truth, truth), abs=0.03)
    assert isc.total_correlation_change(square, square @ TURN.T, base=math.e) == pytest.approx(-truth, abs=0.03)
    stretched = np.diag([5, 1e-20]) @ TURN
    assert isc.total_correlation_change(square, matrix=stretched, base=math.e) == pytest.approx(-truth, abs=0.03)


def test_a_linear_change_despite_ties(rng):
    sparse = (rng.random((2000, 2)) < 0.3) * rng.lognormal(size=(2000, 2))
    assert isc.total_correlation_change(sparse, matrix=np.diag([10, 1e4])) == pytest.approx(0, abs=1e-6)
    assert isc.total_correlation_change(rng.normal(size=(2000, 2)).round(1), matrix=TURN) == pytest.approx(0, abs=0.05)


def test_dependence_among_rare_values_is_not_lost(rng):
    censored = np.maximum(np.column_stack(normal_pair(rng, 2000, 0.8)) - 2.05, 0)
    of_indicators = isc.mutual_information(*(censored > 0).T)
    assert isc.dependence_split(censored).total == pytest.approx(of_indicators, rel=0.35)
    assert isc.total_correlation_change(censored, rng.permuted(censored, axis=0)) > of_indicators / 2


def test_a_gaussian_is_all_second_order(rng):
    table, truth = gaussian(rng, 5000, 4)
    split = isc.dependence_split(table)
    assert (split.second_order, split.higher_order) == pytest.approx((truth / math.log(2), 0), abs=0.05)
    assert "higher order\n5,000 rows, in bits, by RBIG" in repr(split)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: isc.RBIG(rotation="pac"), "Did you mean 'pca'"),
        (lambda t: isc.total_correlation(t[:10], estimator="rbig"), "Too few rows"),
        (lambda t: isc.local_values(t, "total_correlation", estimator="rbig"), "no local values"),
        (lambda t: isc.Gaussianizer().fit(t[:3]), "too few"),
        (lambda t: isc.Gaussianizer().fit(np.where(t > 2, np.nan, t)), "finite numbers"),
        (lambda t: isc.kl_divergence(t, t[:, :2]), "same columns"),
        (lambda t: isc.kl_divergence(t, t[:30]), "q needs 40"),
        (lambda t: isc.kl_divergence(t, t, estimator="knn"), "takes an RBIG"),
        (lambda t: isc.kl_divergence(list("abc") * 50, list("abc") * 50), "must hold numbers"),
        (lambda t: isc.total_correlation_change(t), "Pass either"),
        (lambda t: isc.total_correlation_change(t, matrix=np.eye(2)), "3 by 3"),
        (lambda t: isc.total_correlation_change(t, matrix=np.ones((3, 3))), "singular"),
        (lambda t: isc.dependence_split({"x": t[:, 0], "y": list("abcd") * 50}), "no covariance"),
    ],
)
def test_refusals(rng, call, message):
    with pytest.raises(isc.InfoscapeError, match=message):
        call(bent(rng, 200))
