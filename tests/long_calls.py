"""Jobs of every kind that a store and a cluster take, and a comparison of their results bit for bit."""

import warnings

import numpy as np
import pandas as pd
from tables import coded

import infoscape as isc

_rng = np.random.default_rng(0)
CODES = coded(_rng, 600, [7, 2, 3, 5, 2, 2, 3, 2, 2])
NUMBERS = _rng.normal(size=(200, 2)) @ _rng.normal(size=(2, 7)) + _rng.normal(size=(200, 7))
GAPPY = np.where(_rng.random(NUMBERS.shape) < [0.1, 0.1, 0, 0, 0, 0, 0], np.nan, NUMBERS)
SUBJECTS = list(_rng.normal(size=(8, 60, 6)))

CALLS = {
    "landscape": lambda **where: isc.landscape(CODES, 4, **where),
    "orders": lambda **where: isc.scan(NUMBERS, "co_information", [3, 4, 5], top=4, direction="both", **where),
    "permutations": lambda **where: isc.scan(CODES, "synergy", [2, 3], target=8, top=4, permutations=5, **where),
    "irreducibility": lambda **where: isc.scan(CODES, "synergy", target=8, top=3, rank_by="irreducibility", **where),
    "chosen": lambda **where: isc.scan(CODES, "entropy", subsets=[[0, j] for j in range(1, 9)] + [[1, 2, 3]], **where),
    "gaps": lambda **where: isc.scan(GAPPY, "total_correlation", 3, estimator="copula", **where),
    "neighbours": lambda **where: isc.scan(NUMBERS[:, :4], "entropy", estimator="knn", permutations=2, **where),
    "cohort": lambda **where: isc.scan(SUBJECTS, "o_information", [3, 4], groups=[0, 1] * 4, permutations=19, **where),
}


def call(name, **where):
    with warnings.catch_warnings(action="ignore", category=isc.InfoscapeWarning):
        return CALLS[name](**where)


def assert_identical(result, expected):
    assert repr(result) == repr(expected)
    if isinstance(expected, isc.Landscape):
        for order in range(1, expected.max_order + 1):
            assert result.values("entropy", order).tobytes() == expected.values("entropy", order).tobytes()
        assert result._alone == expected._alone
    else:
        pd.testing.assert_frame_equal(result.table, expected.table, check_exact=True)
        assert result.n_unsupported == expected.n_unsupported
