"""A stored job resumes to the same bits, and a store that is not its own, or is damaged, is refused."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
import tracemalloc
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from long_calls import CALLS, CODES, NUMBERS, assert_identical, call

import infoscape as isc
from infoscape.cli.main import run
from infoscape.engine.jobs import Tally
from infoscape.files.stores import Store
from infoscape.plot.landscapes import Layers, landscape_chart


class CutOffError(Exception):
    pass


@pytest.fixture(autouse=True)
def eager_ledger(monkeypatch):
    """Every block and every lower table is recorded, without waiting for the disk."""
    monkeypatch.setattr("infoscape.engine.runner.MOST_BLOCK_VALUES", 13)
    monkeypatch.setattr("infoscape.engine.jobs.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("infoscape.engine.jobs.MOST_RECORDING_SHARE", np.inf)
    monkeypatch.setattr("infoscape.engine.tables.SHORTEST_RECORDED_SECONDS", 0)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


def cut_off(name, store, after=None, **where):
    """Run a job until it has recorded so many blocks. Returns them, and the result if it got to the end."""
    done, add = [], Tally.add

    def counted(tally, stop, part):
        add(tally, stop, part)
        if tally._store:
            done.append((tally._name, stop))
        if len(done) == after:
            raise CutOffError

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tally, "add", counted)
        try:
            return done, call(name, store=store, **where)
        except CutOffError:
            return done, None


@pytest.fixture
def unfinished(tmp_path):
    cut_off("landscape", tmp_path / "store", 8)
    return tmp_path / "store"


@pytest.mark.parametrize(("name", "long"), [*((name, False) for name in CALLS), ("permutations", True)])
def test_a_job_resumes_to_the_same_bits_and_repeats_no_block(name, long, tmp_path, monkeypatch):
    expected, store, blocks = call(name), tmp_path / "store", []
    monkeypatch.setattr("infoscape.inference.replicates.LONG_SECONDS", 0 if long else 0.25)
    for attempt in count(1):
        done, result = cut_off(name, store, attempt, n_jobs=1 + attempt % 2)
        blocks += done
        if result is not None:
            break
        with pytest.raises(isc.InfoscapeError, match="unfinished job"):
            isc.load(store)
    assert attempt > 1
    assert len(blocks) == len(set(blocks))
    for each in (result, isc.load(store)):
        assert_identical(each, expected)
    done, again = cut_off(name, store, 1)
    assert not done
    assert_identical(again, expected)
    assert not (store / "unfinished").exists()


def test_another_cost_model_resumes_with_the_recorded_cuts(tmp_path, monkeypatch):
    expected = call("permutations")
    monkeypatch.setattr("infoscape.inference.replicates.LONG_SECONDS", 0)
    done, _ = cut_off("permutations", tmp_path, 45)
    assert done[-1][0].startswith("copies")
    monkeypatch.setattr("infoscape.inference.replicates.LONG_SECONDS", 99)
    monkeypatch.setattr("infoscape.engine.runner.MOST_BLOCK_VALUES", 5)
    assert_identical(call("permutations", store=tmp_path), expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_sigkill_and_the_lock(tmp_path):
    script = (
        "import sys, time, long_calls; from infoscape.engine import jobs, runner\n"
        "runner.MOST_BLOCK_VALUES, jobs.CHECKPOINT_SECONDS, add = 5, 0, jobs.Tally.add\n"
        "jobs.Tally.add = lambda *arguments: (time.sleep(0.2), add(*arguments))\n"
        "long_calls.call('landscape', store=sys.argv[1])"
    )
    for awaited in ("entropy-2", "entropy-3"):
        with subprocess.Popen([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parent) as child:
            try:
                while not (tmp_path / "unfinished" / f"{awaited}.done").exists():
                    assert child.poll() is None
                    time.sleep(0.01)
                with pytest.raises(isc.InfoscapeError, match="in use by another job"):
                    call("landscape", store=tmp_path)
            finally:
                child.send_signal(signal.SIGKILL)
    done, result = cut_off("landscape", tmp_path)
    assert {name for name, _ in done} == {"entropy-3", "entropy-4"}
    assert_identical(result, call("landscape"))


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_store_of_another_job_is_refused(unfinished, is_finished):
    if is_finished:
        call("landscape", store=unfinished)
    other = CODES.copy()
    other[[0, 1]] = other[[1, 0]]
    for job, cause in [
        (lambda: isc.landscape(other, 4, store=unfinished), "other data"),
        (lambda: isc.landscape(CODES, 3, store=unfinished), "max_order was 4, not 3"),
        (lambda: isc.landscape(CODES, 4, estimator=isc.Binned(2), store=unfinished), "estimator was"),
        (lambda: isc.scan(CODES, "entropy", store=unfinished), "the job was landscape, not scan"),
    ]:
        with pytest.raises(isc.InfoscapeError, match=cause):
            job()
    assert_identical(call("landscape", store=unfinished), call("landscape"))


def test_other_groups_are_another_job(tmp_path):
    subjects, options = list(NUMBERS.reshape(8, 25, 7)), {"estimator": "gaussian", "store": tmp_path}
    isc.scan(subjects, "entropy", groups=[0, 1] * 4, **options)
    with pytest.raises(isc.InfoscapeError, match="other subjects"):
        isc.scan(subjects, "entropy", groups=[1, 0] * 4, **options)


def test_a_landscape_with_nothing_to_store_says_so(tmp_path):
    with pytest.raises(isc.InfoscapeError, match="Use scan"):
        isc.landscape(NUMBERS, 2, estimator="knn", store=tmp_path)


def test_other_folders_are_left_alone(tmp_path):
    call("landscape").save(tmp_path / "saved")
    for store, cause in [(tmp_path, "not a store"), (tmp_path / "saved", "saved, not stored"), (3, "path of a folder")]:
        with pytest.raises(isc.InfoscapeError, match=cause):
            call("landscape", store=store)
    assert [path.name for path in tmp_path.iterdir()] == ["saved"]


@pytest.mark.parametrize("name", ["entropy-2.npy", "unfinished/entropy-2.done"])
@pytest.mark.parametrize("damage", [lambda raw: raw[:-9], lambda raw: raw[:-9] + b"7" + raw[-8:], lambda raw: b""])
def test_damage_is_named_and_costs_only_its_part(unfinished, name, damage):
    (unfinished / name).write_bytes(damage((unfinished / name).read_bytes()))
    with pytest.raises(isc.InfoscapeError, match=f"damaged: .*{Path(name).name}"):
        call("landscape", store=unfinished)
    (unfinished / name).unlink()
    done, result = cut_off("landscape", unfinished)
    assert "entropy-1" not in dict(done)
    assert_identical(result, call("landscape"))


def test_a_newer_store_is_refused(unfinished):
    job = unfinished / "unfinished" / "job.json"
    job.write_text(json.dumps(json.loads(job.read_text()) | {"version": 2}))
    with pytest.raises(isc.InfoscapeError, match="newer format"):
        call("landscape", store=unfinished)


@pytest.mark.parametrize("failing", ["os.fsync", "infoscape.files.maps._reserve"])
def test_a_full_disk_keeps_finished_work(unfinished, failing):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(failing, full)
        with pytest.raises(isc.InfoscapeError, match="No space left"):
            call("landscape", store=unfinished)
    done, result = cut_off("landscape", unfinished)
    assert "entropy-2" not in dict(done)
    assert_identical(result, call("landscape"))


def test_memory_and_disk_are_counted_first(tmp_path, monkeypatch, rng):
    table = rng.integers(0, 2, (100, 40))
    monkeypatch.setattr("infoscape.engine.budget.free_bytes", lambda _: 10**14)
    with pytest.raises(isc.InfoscapeError, match=r"TB of memory.*With store="):
        isc.landscape(table, 16)
    monkeypatch.setattr(Store, "room", lambda _: 10**6)
    with pytest.raises(isc.InfoscapeError, match=r"TB of disk.*Free some space.*max_order=4"):
        isc.landscape(table, 16, store=tmp_path / "store")
    assert not list(tmp_path.iterdir())


def test_a_stored_landscape_is_queried_in_less_memory_than_an_order_takes(tmp_path, monkeypatch, rng):
    monkeypatch.setattr("infoscape.engine.runner.MOST_BLOCK_VALUES", 2**12)
    monkeypatch.setattr("infoscape.engine.runner.MOST_UNMAPPED_BYTES", 2**16)
    monkeypatch.setattr("infoscape.engine.tables.MOST_SCATTERED_VALUES", 2**10)
    monkeypatch.setattr("infoscape.results.entropies.PIECE", 2**12)
    table = np.column_stack([rng.integers(0, 3, 64), rng.integers(0, 2, (64, 25))])

    def answers(**where):
        land = isc.landscape(table, 7, n_jobs=1, **where)
        cells = landscape_chart(Layers(land, "co_information", [6, 7]), False).marks[-3].values
        frames = [land.top("co_information", 7, 2), land.mean_path(), land.undersampling(), pd.DataFrame(cells)]
        return [*frames, pd.DataFrame(land.values("o_information", 7)[::1000].copy())]

    expected, _ = answers(), answers(store=tmp_path / "first")  # which compiles whatever a store needs
    peaks = []
    for name in ("second", "third"):  # one may also catch the interpreter growing a table of its own
        tracemalloc.start()
        found = answers(store=tmp_path / name)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert min(peaks) < 8 * 230_230  # the entropies of order 6
    for frames in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(*frames, check_exact=True)


@pytest.mark.parametrize("name", CALLS)
def test_a_dry_run_writes_nothing(name, tmp_path):
    forecast = call(name, dry_run=True, store=tmp_path / "store")
    assert forecast.subsets >= call(name).n_subsets
    assert 0 < forecast.seconds < np.inf
    assert forecast.obstacle is None
    assert not list(tmp_path.iterdir())


def test_a_dry_run_counts_a_job_that_cannot_run(rng):
    table = rng.integers(0, 2, (100, 200))
    plain, stored = (isc.landscape(table, 6, dry_run=True, store=store) for store in (None, "store"))
    assert (plain.subsets, plain.memory, plain.disk) == (85_010_294_790, 8 * plain.subsets, 0)
    assert stored.disk == plain.memory > 1000 * stored.memory
    assert "GB of memory" in plain.obstacle
    assert "more than can ever be visited" in repr(isc.scan(table, "entropy", 90, estimator="binned", dry_run=True))


def test_the_commands_store_and_forecast(tmp_path, capsys):
    command = ["scan", "example:iris", "--format", "json", "--store", str(tmp_path / "store")]
    assert run([*command, "--dry-run"]) == 0
    assert json.loads(capsys.readouterr().out)["subsets"] == 10
    assert (run(command), run([*command, "--top", "3"])) == (0, 2)
    assert "top was 10, not 3" in capsys.readouterr().err
    assert len(isc.load(tmp_path / "store").table) == 6
