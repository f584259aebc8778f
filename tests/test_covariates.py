"""Scans about a target, given many continuous columns."""

import numpy as np
import pandas as pd
import pytest

import infoscape as isc
from infoscape.report.analysis import Analysis

pytestmark = pytest.mark.filterwarnings("ignore::infoscape.errors.InfoscapeWarning")

PCS = [f"PC{j}" for j in range(10)]


def study(seed=0, effect=0.0, n_rows=2500):
    """Eight variants follow a curved confounder of the cases. `causal` acts alone, and `a` and `b` only together."""
    rng = np.random.default_rng(seed)
    pcs = rng.normal(size=(n_rows, 10))
    ancestry = pcs[:, 0] + pcs[:, 1] * pcs[:, 2]
    table = pd.DataFrame(rng.binomial(2, 1 / (1 + np.exp(-ancestry)), (8, n_rows)).T).add_prefix("s")
    table[["causal", "a", "b"]], table[PCS] = rng.binomial(2, 0.5, (n_rows, 3)), pcs
    risk = ancestry + effect * (0.7 * (table.causal - 1) + (table.a - 1) * (table.b - 1))
    return table.assign(case=rng.logistic(size=n_rows) < risk)


def significant(hits):
    return hits.table.query("p_familywise <= 0.05")["subset"].tolist()


def test_a_variant_and_a_pure_pair_are_found_given_ten_covariates():
    table, options = study(effect=1.0), {"target": "case", "given": PCS, "permutations": 39}
    single = isc.scan(table, "mutual_information", 1, **options)
    assert significant(single) == [("causal",)]
    assert single.given == ("covariate score",)
    assert "'PC0'" in single.notes[0]
    assert significant(isc.scan(table, "synergy", 2, **options))[0] == ("a", "b")
    assert significant(isc.search(table, "synergy", 2, **options))[0] == ("a", "b")


def test_an_analysis_finds_both():
    analysis = Analysis(study(effect=1.0), "study", "table", 5, 2, target="case", given=PCS, permutations=99)
    findings = str(analysis.document().findings)
    assert "causal" in findings
    assert "a and b" in findings


def test_confounded_variants_are_not_found():
    options = {"target": "case", "given": PCS, "permutations": 19}
    assert sum(bool(significant(isc.scan(study(s), "mutual_information", 1, **options))) for s in range(20)) <= 3


def test_a_spread_that_follows_a_covariate_gets_its_own_score():
    table = study()
    table["case"] = table.PC3 + np.exp(table.PC0 / 2) * np.random.default_rng(1).normal(size=len(table))
    assert len(isc.scan(table, "mutual_information", 1, target="case", given=PCS).given) > 1


def test_named_estimators_and_symmetric_measures_keep_the_conditions():
    options = {"target": "case", "given": PCS[:2], "columns": ["a", "b"]}
    assert isc.scan(study(), "mutual_information", 1, estimator="binned", **options).given == ("PC0", "PC1")
    assert isc.scan(study(), "total_correlation", 2, **options).given == ("PC0", "PC1")


def test_a_refusal_at_order_one_does_not_advise_a_lower_order():
    with pytest.raises(isc.InfoscapeError, match="Use fewer columns in given"):
        isc.scan(study(), "total_correlation", 1, target="case", given=PCS)


def test_gaps_in_conditions_may_be_a_category():
    table = study(effect=1.0).assign(site=np.resize(["x", "y", None], 2500))
    table.loc[::9, "PC4"] = np.nan
    hits = isc.scan(
        table, "mutual_information", 1, target="case", given=[*PCS, "site"], missing="category", permutations=19
    )
    assert (hits.rows, hits.table["subset"][0]) == (2500, ("causal",))


def test_a_target_and_conditions_may_be_arrays():
    table = study(effect=1.0)
    named = isc.scan(table, "synergy", 2, target="case", given=PCS)
    passed = isc.scan(table.iloc[:, :11], "synergy", 2, target=table.case.to_numpy(), given=table[PCS].to_numpy())
    pd.testing.assert_frame_equal(passed.table, named.table)
