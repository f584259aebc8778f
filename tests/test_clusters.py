"""Jobs on a real cluster of worker processes, on loopback."""

import time

import numpy as np
import psutil
import pytest
from long_calls import CALLS, assert_identical, call

import infoscape as isc
from infoscape.cli.main import run
from infoscape.engine.jobs import Tally

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def several_batches(monkeypatch):
    monkeypatch.setattr("infoscape.engine.runner.MOST_BLOCK_VALUES", 23)


def parcels(client):
    return [name for name in client.cluster.scheduler.worker_plugins if name.startswith("infoscape")]


@pytest.mark.parametrize(("name", "long"), [*((name, False) for name in CALLS), ("permutations", True)])
def test_workers_give_the_same_bits(client, name, long, monkeypatch):
    expected = call(name)
    monkeypatch.setattr("infoscape.inference.replicates.LONG_SECONDS", 0 if long else 0.25)
    before = client.cluster.scheduler.n_tasks
    assert_identical(call(name, executor=client), expected)
    assert client.cluster.scheduler.n_tasks > before
    assert not parcels(client)


def test_the_data_is_sent_once(client, rng, monkeypatch):
    from infoscape.engine.parcels import Parcel

    sizes, register = [], client.register_plugin

    def measured(plugin, **options):
        sizes.extend([len(plugin._data)] if isinstance(plugin, Parcel) else [])
        register(plugin, **options)

    monkeypatch.setattr(client, "register_plugin", measured)
    table = rng.integers(0, 3, (5000, 100))
    monkeypatch.setattr("infoscape.engine.runner.MOST_BLOCK_VALUES", 2**17)
    isc.scan(table, "mutual_information", 1, target=0, top=2, permutations=2, executor=client)
    assert len(sizes) > 2
    assert sizes[0] > table.size > 4 * max(sizes[1:-1])


def test_a_killed_worker_changes_no_bit(client, tmp_path, monkeypatch):
    expected, add = call("permutations"), Tally.add
    victims = [next(iter(client.cluster.workers.values())).pid]

    def killing(tally, *arguments):
        add(tally, *arguments)
        if victims and tally.key == 1:
            psutil.Process(victims.pop()).kill()

    monkeypatch.setattr(Tally, "add", killing)
    assert_identical(call("permutations", executor=client, store=tmp_path), expected)
    assert not victims
    client.wait_for_workers(2)


def test_a_lost_client_leaves_nothing_behind_and_resumes_on_threads(client, tmp_path, monkeypatch):
    expected, add, doomed = call("landscape"), Tally.add, distributed.Client(client.cluster, set_as_default=False)
    with monkeypatch.context() as patch:
        patch.setattr(Tally, "add", lambda tally, *part: (add(tally, *part), tally.left.order == 3 and doomed.close()))
        with pytest.raises(isc.InfoscapeError, match=r"lost this job.*Repeat the call"):
            call("landscape", executor=doomed, store=tmp_path)
    assert (tmp_path / "unfinished" / "entropy-2.done").exists()
    assert_identical(call("landscape", store=tmp_path), expected)
    deadline = time.monotonic() + 120
    while parcels(client):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_forecast_counts_the_tables_that_each_worker_builds(client, rng, monkeypatch):
    monkeypatch.setattr("infoscape.engine.timing.sampled_seconds", lambda *_: 1000.0)
    monkeypatch.setattr("infoscape.engine.timing._pass_factor", lambda: 0.0)
    table = rng.normal(size=(100, 12))
    tabled, plain = (
        isc.scan(table, name, range(3, 12), estimator="copula", executor=client, dry_run=True)
        for name in ("o_information", "entropy")
    )
    assert (plain.threads, plain.seconds) == (4, 250)
    assert 260 < tabled.seconds < 500


def test_the_command_line_takes_a_scheduler(client, capsys):
    command = ["scan", "example:iris", "--format", "csv"]
    assert run(command) == 0
    expected = capsys.readouterr().out
    assert run([*command, "--scheduler", client.cluster.scheduler_address]) == 0
    assert capsys.readouterr().out == expected


def test_other_executors_are_refused():
    with pytest.raises(isc.InfoscapeError, match="must be a Dask Client"):
        isc.landscape(np.eye(3), executor=4)
    with pytest.raises(isc.InfoscapeError, match="Cannot reach a Dask scheduler"):
        isc.landscape(np.eye(3), executor="nonsense://")
