"""Landscape queries, scans, and how their blocks are run."""

import _thread
from itertools import count

import numpy as np
import pandas as pd
import pytest
from tables import XOR, coded

import infoscape as isc
from infoscape.engine.runner import Runner
from infoscape.lattice.ranks import Block


def test_threads_blocks_and_row_order_change_no_bit(rng, monkeypatch):
    table = np.column_stack([coded(rng, 900, [2, 3, 7, 2, 1, 1, 12, 3]), rng.normal(size=(900, 3)).round(1)])

    def results(table, n_jobs):
        land = isc.landscape(table, 4, estimator=isc.Binned(12), n_jobs=n_jobs)
        hits = isc.scan(table, "o_information", [2, 3], top=9, direction="both", n_jobs=n_jobs)
        return land.values("co_information", 4).tolist(), land.top("entropy", 3).to_dict(), hits.table.to_dict()

    expected = results(table, 1)
    monkeypatch.setattr("infoscape.engine.runner.MOST_BLOCK_VALUES", 7)
    assert results(rng.permutation(table), 3) == expected


def test_column_order_changes_no_bit(rng):
    frame = pd.DataFrame(coded(rng, 500, [2, 3, 4, 3, 2, 5]), columns=list("abcdef"))
    forward, backward = (isc.landscape(table, 4) for table in (frame, frame.iloc[:, ::-1]))
    assert sorted(forward.values("o_information", 4)) == sorted(backward.values("o_information", 4))


def test_a_scan_keeps_the_extremes_of_each_order(rng, small_blocks):
    table, estimator = coded(rng, 2000, [2] * 9), isc.Binned()
    hits = isc.scan(table, "o_information", range(3, 7), top=4, direction="both", estimator=estimator)
    land = isc.landscape(table, 6, estimator=estimator)
    for (order, direction), found in hits.table.groupby(["order", "direction"]):
        ascending = np.sort(land.values("o_information", order))
        assert found["value"].tolist() == (ascending if direction == "lowest" else ascending[::-1])[:4].tolist()
        assert [land.value("o_information", subset) for subset in found["subset"]] == found["value"].tolist()
    assert (len(hits.table), hits.n_subsets, hits.units) == (32, 84 + 126 + 126 + 84, "bits")


def test_a_scan_leaves_out_what_the_rows_cannot_support(rng):
    table = {"many": rng.integers(0, 150, 400).astype(str), **{name: rng.integers(0, 3, 400) for name in "abc"}}
    with pytest.warns(isc.InfoscapeWarning, match=r"Left out 3 of 6 subsets.*'many'"):
        hits = isc.scan(table, "mutual_information")
    assert hits.n_unsupported == 3
    assert hits.table["value"].abs().max() < 0.03


def test_a_scan_refuses_an_order_beyond_the_rows(rng):
    with pytest.raises(isc.InfoscapeError, match="200 rows cannot support order 10"):
        isc.scan(rng.integers(0, 2, (200, 12)), "o_information", 10)


def test_subsets_with_few_rows_do_not_win_by_noise(rng):
    table = rng.integers(0, 2, (2000, 30)).astype(float)
    table[:, 1] = np.where(rng.random(2000) < 0.18, table[:, 0], table[:, 1])
    table[40:, 2:] = np.nan
    hits = isc.scan(table, "mutual_information", top=500).table
    assert (hits["subset"][0], hits["rows"][0]) == ((0, 1), 2000)
    assert hits["value"].max() > hits["value"][0]


def test_chance_is_the_bias_on_noise(rng):
    land = isc.landscape(rng.random((1000, 5)), 3, estimator=isc.Binned(bins=9))
    pairs, triples = land.top("mutual_information", 2), land.top("co_information", 3)
    assert pairs["chance"].mean() == pytest.approx(8**2 / (2000 * np.log(2)), rel=0.1)
    assert triples["chance"].mean() == pytest.approx(triples["value"].mean(), rel=0.1)
    assert not pairs["undersampled"].any()
    assert triples["undersampled"].all()


def test_chance_keeps_the_memory_of_series(rng):
    series = np.apply_along_axis(np.convolve, 0, rng.normal(size=(2000, 8)), np.ones(60), "valid")
    pairs = isc.landscape(series, 2, estimator=isc.Binned(4)).top("mutual_information", 2, n=28)
    assert pairs["chance"].mean() == pytest.approx(pairs["value"].mean(), rel=0.3)


def test_default_order_and_bins_fit_the_rows(rng):
    land = isc.landscape(rng.random((442, 10)))
    assert (land.max_order, land.estimator.bins) == (4, 3)
    assert not land.undersampling()["undersampled"].any()


def test_conditional_landscape_and_matrix(rng):
    land = isc.landscape(coded(rng, 300, [2, 3, 4, 2, 3]), 3)
    conditional = land.conditional_values(2)
    for subset, row in zip(land.subsets(3), conditional, strict=True):
        expected = [land.value("mutual_information", np.delete(subset, j), given=subset[j]) for j in range(3)]
        assert row == pytest.approx(expected, abs=1e-12)
    matrix = land.matrix("mutual_information")
    assert matrix.loc[1, 3] == matrix.loc[3, 1] == land.value("mutual_information", [1, 3])
    assert matrix.loc[2, 2] == land.value("entropy", 2)


def test_a_wide_table(rng):
    table = rng.integers(0, 3, (300, 2000))
    table[:, 1999] = table[:, 70]
    assert isc.scan(table, "mutual_information", top=1).table["subset"][0] == (70, 1999)


def test_progress_goes_to_standard_error_when_asked(capsys):
    isc.landscape(XOR)
    assert capsys.readouterr() == ("", "")
    isc.landscape(XOR, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "100%" in err
    assert "left" in err


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupt_stops_after_a_few_blocks(n_jobs):
    calls = count()

    def work(block):
        if next(calls) == 5:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt), Runner(n_jobs) as runner:
        runner.run(work, Block.whole(10_000, 1), seconds=1)
    assert next(calls) < 30
