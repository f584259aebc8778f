"""The contract of device="cuda": the CPU's results. It runs on a GPU if there is one, and else on a simulated one."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from long_calls import assert_identical, call
from simulated import has_gpu, simulated_gpu
from tables import coded, linked_normals

import infoscape as isc
from infoscape.engine.jobs import Tally
from infoscape.lattice.measures import MEASURES

IS_REAL = has_gpu()
real_only = pytest.mark.skipif(not IS_REAL, reason="too large to simulate")

_rng = np.random.default_rng(0)
CODES = coded(_rng, 24, [4, 2, 3, 5, 2, 2])
GENOTYPES = coded(_rng, 150, [3, 3, 2, 3, 3, 3, 2])
GAPPY = np.where(_rng.random(CODES.shape) < [0.2, 0.2, 0, 0.9, 0, 0], np.nan, CODES)
NUMBERS = linked_normals(_rng, 60, 7)
COUNTS = {"estimator": "binned", "categorical": True}


@pytest.fixture(scope="module", autouse=True)
def gpu():
    # Without CuPy's pool, each array is an allocation whose bounds compute-sanitizer knows.
    with sys.modules["cupy"].cuda.using_allocator(None) if IS_REAL else simulated_gpu():
        yield


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr("infoscape.engine.runner.MOST_GPU_BLOCK_VALUES", 13)
    monkeypatch.setattr("infoscape.engine.evaluation.SMALL_TABLE", 6)
    monkeypatch.setattr("infoscape.kernels.cuda.cells.MOST_STRETCHES", 3)


def quietly(function, *arguments, **options):
    """Tiny tables draw notices. That of a job that leaves the GPU is still an error."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?!This job runs on the CPU)", isc.InfoscapeWarning)
        return function(*arguments, **options)


def assert_as_on_cpu(function, *arguments, exact=True, **options):
    expected = quietly(function, *arguments, **{key: options[key] for key in options.keys() - {"store", "executor"}})
    found = quietly(function, *arguments, **options, device="cuda")
    if exact:
        assert_identical(found, expected)
    elif function is isc.landscape:
        for order in range(1, found.max_order + 1):
            np.testing.assert_allclose(found.values("entropy", order), expected.values("entropy", order), 0, 1e-9)
    else:
        pd.testing.assert_frame_equal(found.table, expected.table, rtol=0, atol=1e-9)
        assert found.n_unsupported == expected.n_unsupported


@pytest.mark.parametrize("seed", range(100 if IS_REAL else 10))
def test_binned_entropies_are_the_same_bits_on_random_shapes(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([2, 63, 64, 65, 129, 2048, 2049, 70_000] if IS_REAL else [2, 9, 17, 33])
    table = coded(rng, rows, rng.integers(2, rng.choice([4, 9, 300]), rng.integers(4, 8 if IS_REAL else 6)))
    table[:2] = [[0], [1]]
    weights = rng.integers(1, rng.choice([3, 200 if IS_REAL else 9000]), rows) if seed % 3 == 0 else None
    estimator = isc.Binned(correction=[None, "grassberger", "miller_madow", "schurmann"][seed % 4])
    assert_as_on_cpu(isc.landscape, table, 4, estimator=estimator, categorical=True, weights=weights)


@pytest.mark.parametrize("shared_slots", [0, 4096])
def test_keys_that_would_overflow_are_renumbered(shared_slots, monkeypatch):
    monkeypatch.setattr("infoscape.kernels.cuda.cells.MOST_SHARED_SLOTS", shared_slots)
    table = np.tile(np.random.default_rng(0).permuted(np.tile(np.arange(17), (13, 1)), axis=1).T, (2, 1))
    table[17:24, 12] = table[1:8, 12]
    assert_as_on_cpu(isc.scan, table, "entropy", 12, **COUNTS)


@pytest.mark.parametrize("roles", [{}, {"target": 6}, {"given": 5}, {"target": 6, "given": [4, 5]}])
def test_genotype_triples_count_bits(roles, monkeypatch):
    from infoscape.estimators import gpu_layouts

    blocks, triple_sums = [], gpu_layouts.triple_sums
    monkeypatch.setattr(gpu_layouts, "triple_sums", lambda *each: blocks.append(each[-1]) or triple_sums(*each))
    assert_as_on_cpu(isc.scan, GENOTYPES, "total_correlation", 3, **roles, **COUNTS)
    assert blocks


@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure(measure):
    assert_as_on_cpu(isc.scan, CODES[:12], measure, [2, 4], target=5, top=3, direction="both", **COUNTS)


@pytest.mark.parametrize(
    "options",
    [
        {"orders": 3, "measure": "co_information"},
        {"orders": 2, "measure": "synergy", "target": 4, "given": 5},
        {"subsets": [[0, 1], [2, 3], [0, 2, 4]], "measure": "information_quality_ratio", "target": 5},
    ],
)
@pytest.mark.parametrize("table", [CODES, GAPPY], ids=["complete", "gaps"])
def test_gaps_conditions_and_chosen_subsets(table, options):
    assert_as_on_cpu(isc.scan, table, **options, **COUNTS)


@pytest.mark.parametrize("estimator", ["gaussian", "copula"])
def test_gaussian_entropies(estimator):
    assert_as_on_cpu(isc.landscape, NUMBERS, 7, estimator=estimator, exact=False)
    assert_as_on_cpu(isc.landscape, NUMBERS[:5], 7, estimator=estimator, exact=False)  # the rows run out


def test_singular_and_nearly_singular_columns():
    table = np.column_stack([NUMBERS[:, :4], NUMBERS[:, 0] - 2 * NUMBERS[:, 1]])
    assert_as_on_cpu(isc.landscape, table, 5, estimator="gaussian", exact=False)
    assert_as_on_cpu(isc.scan, table, "total_correlation", 3, estimator="gaussian", exact=False)
    table[:, 4] += 1e-5 * NUMBERS[:, 5]
    found, expected = (isc.landscape(table, 5, estimator="gaussian", device=name) for name in ("cuda", "cpu"))
    np.testing.assert_allclose(found.values("entropy", 5), expected.values("entropy", 5), 0, 1e-3)


@pytest.mark.parametrize("roles", [{"target": 6}, {"target": 7, "given": 6}, {"target": [6, 7]}, {"given": 7}])
def test_gaussian_targets_and_classes(roles):
    table = pd.DataFrame(NUMBERS).join(pd.Series(list("abc" * 20), name=7))
    options = {"columns": range(6), "estimator": "copula", "top": 5, "exact": False}
    assert_as_on_cpu(isc.scan, table, "o_information", [3, 4], **roles, **options)


def test_the_widest_gaussian_subsets(rng):
    table = rng.normal(size=(400, 111))
    assert_as_on_cpu(isc.scan, table[:, :110], "entropy", 110, estimator="gaussian", exact=False)
    with pytest.warns(isc.InfoscapeWarning, match="runs on the CPU.*111 columns"):
        isc.scan(table, "entropy", 111, estimator="gaussian", device="cuda")


@pytest.mark.parametrize("long_seconds", [0, 0.25])
def test_permutations(long_seconds, monkeypatch):
    monkeypatch.setattr("infoscape.inference.replicates.LONG_SECONDS", long_seconds)
    options = {"top": 3, "permutations": 3, "exact": False}
    assert_as_on_cpu(isc.scan, CODES, "synergy", 2, target=5, categorical=True, **options)
    assert_as_on_cpu(isc.scan, GAPPY, "total_correlation", 2, columns=range(4), **COUNTS, **options)
    assert_as_on_cpu(isc.scan, NUMBERS, "o_information", 3, estimator="copula", direction="both", **options)


def test_pilot_copies_of_series():
    series = np.cumsum(NUMBERS[:, :3], axis=0)
    assert_as_on_cpu(
        isc.scan, series, "mutual_information", estimator="copula", permutations=3, null="shift", exact=False
    )


@pytest.mark.parametrize("most_bytes", [0, 170, 330])
def test_tables_larger_than_the_card(most_bytes, monkeypatch):
    from infoscape.engine import gpu

    def small_card(shape, table_on_card=gpu.table_on_card):
        return table_on_card(shape) if 8 * np.prod(shape) <= most_bytes else None

    monkeypatch.setattr(gpu, "table_on_card", small_card)
    for measure in ("co_information", "synergy"):
        assert_as_on_cpu(isc.scan, NUMBERS, measure, [2, 3, 5], target=6, estimator="copula", top=3, exact=False)


@pytest.mark.parametrize(("first", "second"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_store_of_counts_resumes_on_the_other_device(first, second, tmp_path, monkeypatch, small_blocks):
    def cut_off(tally, stop, part, add=Tally.add):
        add(tally, stop, part)
        if tally.left.order == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr("infoscape.engine.jobs.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("infoscape.engine.jobs.MOST_RECORDING_SHARE", np.inf)
    for function, *question in [(isc.landscape, 3), (isc.scan, "o_information", [3, 4])]:
        options = {"store": tmp_path / function.__name__, **COUNTS}
        with monkeypatch.context() as patch:
            patch.setattr(Tally, "add", cut_off)
            with pytest.raises(KeyboardInterrupt):
                quietly(function, CODES, *question, **options, device=first)
        resumed = quietly(function, CODES, *question, **options, device=second)
        assert_identical(resumed, quietly(function, CODES, *question, **COUNTS))


def test_a_gaussian_store_keeps_to_its_device(tmp_path):
    assert_as_on_cpu(isc.landscape, NUMBERS, 3, estimator="copula", store=tmp_path, exact=False)
    with pytest.raises(isc.InfoscapeError, match="device"):
        isc.landscape(NUMBERS, 3, estimator="copula", store=tmp_path)


def test_workers_place_the_model_themselves(monkeypatch):
    distributed = pytest.importorskip("distributed")
    from infoscape.estimators import gpu_models

    def on_worker(model, on_gpu=gpu_models.on_gpu):
        workers.append(distributed.get_worker())
        return on_gpu(model)

    workers = []
    monkeypatch.setattr(gpu_models, "on_gpu", on_worker)
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.Client(n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", **options) as client:
        assert_as_on_cpu(isc.landscape, CODES, 3, executor=client, **COUNTS)
        assert_as_on_cpu(isc.scan, CODES, "synergy", target=5, permutations=2, executor=client, exact=False, **COUNTS)
    assert workers


@pytest.mark.parametrize(
    ("kernel", "table", "options"),
    [
        ("estimators.gpu_layouts.cell_sums", CODES, COUNTS),
        ("estimators.gpu_layouts.cell_sums", GAPPY, COUNTS),
        ("estimators.gpu_layouts.triple_sums", GENOTYPES[:30], COUNTS),
        ("estimators.gpu_models.block_entropies", NUMBERS, {"estimator": "copula"}),
        ("engine.gpu.over_parts", NUMBERS, {"estimator": "copula"}),
    ],
)
def test_a_wrong_kernel_stops_the_job(kernel, table, options, monkeypatch):
    module, name = f"infoscape.{kernel}".rsplit(".", 1)
    __import__(module)
    right = getattr(sys.modules[module], name)
    monkeypatch.setattr(sys.modules[module], name, lambda *arguments: 2 * right(*arguments))
    with pytest.raises(isc.InfoscapeError, match=r"The GPU gave .* where the CPU gives"):
        quietly(isc.scan, table, "o_information", 3, **options, device="cuda")


@pytest.mark.parametrize("name", ["irreducibility", "gaps", "cohort"])
def test_jobs_without_a_kernel_say_that_they_run_on_the_cpu(name):
    from long_calls import CALLS

    with pytest.warns(isc.InfoscapeWarning) as notices:
        result = CALLS[name](device="cuda")
    assert any("runs on the CPU" in str(notice.message) for notice in notices)
    assert_identical(result, call(name))


@pytest.mark.parametrize("options", [{"estimator": isc.Binned(escort=2)}, {"weights": np.full(150, 2**20)}])
def test_counts_without_a_kernel(options):
    with pytest.warns(isc.InfoscapeWarning, match="runs on the CPU"):
        result = isc.landscape(GENOTYPES, 2, **options, device="cuda")
    assert_identical(result, isc.landscape(GENOTYPES, 2, **options))


def test_refusals():
    with pytest.raises(isc.InfoscapeError, match="takes Binned, Gaussian and Copula, not KNN"):
        isc.landscape(NUMBERS, 2, estimator="knn", device="cuda")
    with pytest.raises(isc.InfoscapeError, match=r"Unknown device 'gpu'.*'cuda'"):
        isc.scan(NUMBERS, "entropy", device="gpu")


def test_a_forecast_is_the_cpus():
    assert isc.landscape(GENOTYPES, 3, device="cuda", dry_run=True).subsets == 63


def test_no_card_is_a_clear_error(monkeypatch):
    def no_driver():
        raise RuntimeError("cudaErrorInsufficientDriver")

    monkeypatch.setattr(sys.modules["cupy"].cuda.runtime, "getDeviceCount", no_driver)
    with pytest.raises(isc.InfoscapeError, match=r"needs an NVIDIA GPU.*InsufficientDriver"):
        isc.landscape(CODES, device="cuda")


def test_only_a_job_for_the_gpu_needs_cupy():
    script = """
import sys
sys.modules["cupy"] = None
import infoscape as isc
table = isc.read("example:iris")
isc.scan(table, "total_correlation", permutations=2)
isc.landscape(table, device="cuda")
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "InfoscapeError: device='cuda' needs cupy" in error


@real_only
def test_large_jobs_in_blocks_of_the_usual_size(rng, monkeypatch):
    monkeypatch.undo()
    assert_as_on_cpu(isc.landscape, isc.read("example:digits"), 3, estimator=isc.Binned(bins=17))
    assert_as_on_cpu(isc.scan, coded(rng, 4096, [3] * 80 + [2]), "synergy", 3, target=80)
    assert_as_on_cpu(isc.scan, coded(rng, 300_000, [40, 40, 3, 3, 1000]), "co_information", 4, **COUNTS)
    options = {"estimator": "copula", "direction": "both", "top": 5, "exact": False}
    assert_as_on_cpu(isc.scan, linked_normals(rng, 500, 20), "o_information", range(3, 21), **options)
