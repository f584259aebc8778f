"""What a landscape and a scan do alike: forecast their needs, and run once in a store."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import numpy as np

from infoscape.api.preparation import announce
from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset
from infoscape.engine.budget import Demand
from infoscape.engine.runner import Runner
from infoscape.errors import InfoscapeError, notify
from infoscape.estimators.base import Model
from infoscape.estimators.binned import Binned
from infoscape.estimators.gpu_limits import GPU_MODELS, gpu_obstacle
from infoscape.lattice.ranks import MOST_SUBSETS
from infoscape.results.details import Details
from infoscape.results.encoding import encode_dataset, encode_details, encode_name
from infoscape.results.forecasts import Forecast
from infoscape.results.landscapes import Landscape
from infoscape.results.saved import restored
from infoscape.results.scans import Hits

Result = TypeVar("Result", bound=Landscape | Hits)


def settle_device(
    runner: Runner, model: Model, details: Details, order: int, is_chosen: bool = False, obstacle: str | None = None
) -> None:
    """A job for a GPU moves to the CPU if the kernels do not take its shape, or if the caller knows an `obstacle`."""
    if not runner.on_gpu:
        return
    if not isinstance(model, GPU_MODELS):
        raise InfoscapeError(
            f"device='cuda' takes Binned, Gaussian and Copula, not {details.estimator!r}. Use device='cpu'."
        )
    if obstacle := obstacle or gpu_obstacle(model, order, is_chosen):
        notify(f"This job runs on the CPU, since the GPU has no kernel for {obstacle}.")
        runner.device = "cpu"


def forecast(demand: Demand, admit: Callable[[], object], seconds: Callable[[], float], runner: Runner) -> Forecast:
    """`admit` raises if the job cannot fit, and `seconds` times it for one core."""
    obstacle = None
    try:
        admit()
    except InfoscapeError as refusal:
        obstacle = str(refusal)
    runner.device = "cpu"  # only its time can be sampled wherever this runs
    with runner:
        threads = runner.cluster.threads if runner.cluster else runner.threads
        duration = seconds() / threads if demand.subsets <= MOST_SUBSETS else math.inf
    demand = demand.stored() if runner.store else demand
    return Forecast(demand.subsets, demand.bytes, demand.disk, duration, threads, obstacle)


def carried_out(
    compute: Callable[[], Result], settings: Callable[[], dict[str, Any]], details: Details, runner: Runner
) -> Result:
    """The result, which a store may already hold. `settings` are all that it depends on."""
    announce(details.notes)
    if runner.store is None:
        with runner:
            return compute()
    # Counts are the same on any device. Other estimates differ by round-off, which a job must not mix.
    device = runner.device if runner.on_gpu and not isinstance(details.estimator, Binned) else None
    with runner.store.claimed(settings() | {"device": device}), runner:
        if runner.store.is_finished:
            result = cast(Result, restored(runner.store.folder))
            announce(result.notes[len(details.notes) :])
        else:
            result = compute()
            runner.store.finish(*result._encoded())
    return result


def model_settings(model: Model, details: Details, datasets: Iterable[Dataset]) -> dict[str, Any]:
    """The settings of any job. A store names the first that differs, so causes come before their effects."""
    names, roles = model.dataset.names, model.roles
    return {
        "target": encode_name(names(roles.target)),
        "given": encode_name(names(roles.given)),
        "data": digest(array for dataset in datasets for array in _arrays_of(dataset)),
        "estimator": repr(details.estimator),
        "parameters": encode_details(details)["parameters"],
        "base": details.base,
        "columns": digest([np.array(roles.members)]),
    }


def digest(arrays: Iterable[Array]) -> str:
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(f"{array.dtype}{array.shape}".encode())
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()


def _arrays_of(dataset: Dataset) -> list[Array]:
    description, arrays = encode_dataset(dataset)
    return [np.frombuffer(json.dumps(description).encode(), np.uint8), *arrays.values()]
