"""Greedy paths, on landscapes and straight on tables."""

import numpy as np
import pandas as pd
import pytest
from tables import coded, linked_normals

import infoscape as isc

LUCAS_HIGHEST = [
    (4, 11, 10, 8, 7, 5, 1, 0, 9, 3),
    (7, 8, 10, 11, 4, 5, 1, 0, 9, 3),
    (1, 0, 11, 10, 8, 2, 5, 9, 4),
    (0, 1, 11, 10, 8, 2, 5, 9, 4),
    (8, 10, 11, 0, 1, 2, 5, 9, 4),
    (11, 10, 8, 0, 1, 2, 5, 9, 4),
    (10, 11, 8, 0, 1, 2, 5, 9, 4),
    (2, 0, 1, 11, 10, 8, 5, 9, 4),
    (3, 0, 1, 10, 11),
    (9, 10, 8, 7, 6),
    (5, 7, 4, 11),
    (6, 2, 10),
]
LUCAS_LOWEST = [
    *[(6, 1, 10), (2, 3, 0), (9, 3, 6), (3, 2, 0), (5, 0, 11), (10, 6, 4)],
    *[(11, 6, 3), (7, 3, 2), (8, 3, 2), (0, 5, 11), (1, 4, 11), (4, 1, 11)],
]


def test_lucas(public_table):
    land = isc.landscape(public_table("lucas0_train.csv").to_numpy(), 12)
    highest = isc.information_paths(land, "highest")
    assert highest["path"].tolist() == LUCAS_HIGHEST
    assert isc.information_paths(land, "lowest")["path"].tolist() == LUCAS_LOWEST
    assert np.array(highest["values"][0])[[0, 1, 9]] == pytest.approx([0.5829278574, 0.0519764032, -0.00055049007])
    assert isc.information_paths(land, threshold=0.01, starts=4)["path"].tolist() == [(4, 11, 10)]
    assert isc.information_paths(land, threshold=None, starts=[6])["path"].tolist() == [(6,)]


@pytest.mark.parametrize("measure", ["co_information", "entropy"])
@pytest.mark.parametrize(("direction", "best"), [("highest", max), ("lowest", min)])
def test_each_step_is_the_best_on_a_landscape_and_on_a_table(rng, measure, direction, best):
    table, options = coded(rng, 400, [3, 2, 4, 3, 2, 3]), {"max_order": 4, "estimator": isc.Binned(4), "base": 10}
    land = isc.landscape(table, **options)
    paths = isc.information_paths(land, direction, measure=measure)
    pd.testing.assert_frame_equal(paths, isc.information_paths(table, direction, measure=measure, **options))
    for row in paths.itertuples():
        extended = [
            best(land.value(measure, (*row.path[:k], j)) for j in land.columns if j not in row.path[:k])
            for k in range(1, min(row.length + 1, 4))
        ]
        assert row.values[1:] == pytest.approx(extended[: row.length - 1])
        assert row.slopes == pytest.approx(np.diff(row.values))
        if row.length < 4:
            assert extended[-1] > row.values[-1]
            assert row.critical_dimension == row.length
        else:
            assert row.critical_dimension is pd.NA


def test_the_test_finds_a_group_in_a_wide_table(rng):
    table = rng.normal(size=(400, 150))
    table[:, :3] += 2 * rng.normal(size=(400, 1))
    paths = isc.information_paths(table, threshold=None)
    assert [set(path) for path in paths["path"] if len(path) > 1] == [{0, 1, 2}] * 3


def test_a_lowest_path_finds_parity_past_a_constant(rng):
    a, b = rng.integers(0, 2, (2, 500))
    paths = isc.information_paths({"same": np.ones(500), "a": a, "b": b, "xor": a ^ b}, "lowest", threshold=None)
    assert [set(path) for path in paths["path"]] == [{"a", "b", "xor"}] * 3
    assert paths["values"][0][-1] == pytest.approx(-1, abs=0.02)


def test_nearest_neighbour_slopes_are_direct_estimates(rng):
    land = isc.landscape(linked_normals(rng, 150, 3), 3, estimator="knn")
    first = isc.information_paths(land).iloc[0]
    assert first["slopes"][1] == pytest.approx(-land.value("co_information", first["path"][:2], given=first["path"][2]))
