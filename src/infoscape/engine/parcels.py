"""A job on its way to a Dask worker, and what the worker does with it."""

import copyreg
import io
import pickle
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import distributed

from infoscape import __version__
from infoscape.data.columns import Column
from infoscape.data.dataset import Dataset
from infoscape.engine.allocator import keep_freed_memory, return_freed_memory
from infoscape.engine.jobs import Cursor, Heap, Job, Part, blocks_of
from infoscape.engine.runner import Runner
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Model, all_at_once


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Data that an earlier parcel carried is only referred to."""

    def __init__(self, file: io.BytesIO, sent: Sequence[object]) -> None:
        super().__init__(file)
        self._places = {id(thing): place for place, thing in enumerate(sent)}
        self.fresh: dict[int, object] = {}

    def persistent_id(self, thing: object) -> int | None:
        if isinstance(thing, Column | Dataset | Model) and id(thing) not in self._places:
            self.fresh[id(thing)] = thing
        return self._places.get(id(thing))

    def reducer_override(self, thing: object) -> Any:
        """A model leaves behind its threads and what it has derived."""
        if not isinstance(thing, Model):
            return super().reducer_override(thing)
        kind = type(thing)
        state = {k: v for k, v in vars(thing).items() if not isinstance(getattr(kind, k, None), cached_property)}
        return copyreg.__newobj__, (kind,), state | {"share": all_at_once}  # type: ignore[attr-defined]


class _Unpacker(pickle.Unpickler):
    def __init__(self, data: bytes, received: Sequence[object]) -> None:
        super().__init__(io.BytesIO(data))
        self._received = received

    def persistent_load(self, place: int) -> object:
        return self._received[place]


class Parcel(distributed.WorkerPlugin):  # type: ignore[misc]
    """As a plugin, it reaches each worker once, even one that joins or restarts later."""

    def __init__(self, job: Job, sent: list[object], previous: str | None, maps_tables: bool, device: str) -> None:
        """`sent` is the data of the parcels up to `previous`. It gains that of this one."""
        buffer = io.BytesIO()
        packer = _Packer(buffer, sent)
        packer.dump(job)
        packer.dump(fresh := list(packer.fresh.values()))
        sent += fresh
        self._data, self._previous, self._maps_tables = buffer.getvalue(), previous, maps_tables
        self._version, self._device = __version__, device

    def setup(self, worker: Any) -> None:
        self._worker, self._lock = worker, threading.RLock()
        self._contents: tuple[Job, list[object]] | None = None
        self._cursor: Cursor | None = None

    def teardown(self, worker: Any) -> None:
        return_freed_memory()

    def run(self, key: int, start: int, stop: int, size: int, merges: bool) -> list[Part]:
        keep_freed_memory()
        with self._lock:
            job, _ = self._opened()
            self._cursor = self._cursor or Cursor(job)
            folder = Path(self._worker.local_directory) if self._maps_tables else None
            runner = Runner(self._worker.state.nthreads, progress=False, scratch_folder=folder, device=self._device)
            work = self._cursor.at(key, runner)
        parts = map(work, blocks_of(job.passes[key].whole.part(start, stop), size))
        return [Heap(job.merged, parts).total()] if merges else list(parts)

    def _opened(self) -> tuple[Job, list[object]]:
        """The job, and all the data so far."""
        if self._version != __version__:
            raise InfoscapeError(f"A worker has infoscape {__version__}. Install {self._version} on every worker.")
        with self._lock:
            if self._contents is None:
                received = self._worker.plugins[self._previous]._retired() if self._previous else []
                unpacker = _Unpacker(self._data, received)
                self._contents, self._data = (unpacker.load(), received + unpacker.load()), b""
            return self._contents

    def _retired(self) -> list[object]:
        """Its data lives on, but its tables make way for those of the next job."""
        self._cursor = None
        return self._opened()[1]


def run_batch(parcel: str, *batch: Any) -> list[Part]:
    return distributed.get_worker().plugins[parcel].run(*batch)


class Janitor(distributed.SchedulerPlugin):  # type: ignore[misc]
    """Takes back the parcels of a client that was killed before it could do so itself."""

    name, idempotent = "infoscape-janitor", True

    def remove_client(self, scheduler: Any, client: str) -> None:
        for name in list(scheduler.worker_plugins):
            if name.startswith(parcel_prefix(client)):
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)


def parcel_prefix(client: str) -> str:
    return f"infoscape-{client}-"
