"""A saved result: a folder of `.npy` arrays and a JSON manifest that vouches for them."""

import json
import os
import shutil
import uuid
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError

FORMAT = "infoscape"
VERSION = 1
MANIFEST = "manifest.json"

PathLike = str | os.PathLike[str]


def check_destination(path: PathLike, overwrite: bool) -> None:
    folder = Path(path)
    if (folder / MANIFEST).is_file() and _manifest_or_nothing(folder).get("format") == FORMAT:
        if not overwrite:
            raise InfoscapeError(f"{folder} already holds a result. Choose another folder, or ask to overwrite it.")
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InfoscapeError(f"{folder} exists and is not a saved result. Choose a new or empty folder.")


def write_folder(path: PathLike, content: Mapping[str, Any], arrays: Mapping[str, Array], overwrite: bool) -> None:
    """The folder holds its old result or the whole new one, wherever the process stops."""
    folder, token = Path(path).resolve(), uuid.uuid4().hex[:8]
    check_destination(path, overwrite)
    staging = folder.with_name(f".{folder.name}.{token}.partial")
    try:
        staging.mkdir(parents=True)
        listed = {name: _write_array(staging / f"{name}.{token}.npy", array) for name, array in arrays.items()}
        body = {"content": content, "arrays": listed}
        with open(staging / MANIFEST, "w", encoding="utf-8") as file:
            json.dump({"format": FORMAT, "version": VERSION, "crc32": _digest(body), **body}, file, indent=1)
            _flush(file)
        _move_in(staging, folder)
    except OSError as error:
        raise InfoscapeError(f"Cannot save to {path}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def read_folder(path: PathLike) -> tuple[dict[str, Any], dict[str, Array]]:
    """The content, and the arrays as read-only maps."""
    folder = Path(path)
    if not (folder / MANIFEST).is_file():
        cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
        raise InfoscapeError(f"{folder} is not a saved result: {cause}.")
    manifest = _manifest_or_nothing(folder)
    if isinstance(version := manifest.get("version"), int) and version > VERSION:
        raise InfoscapeError(f"{folder} is in a newer format (version {version}). Upgrade infoscape to open it.")
    body = {key: manifest.get(key) for key in ("content", "arrays")}
    if (manifest.get("format"), version, manifest.get("crc32")) != (FORMAT, VERSION, _digest(body)):
        raise _damaged(folder / MANIFEST)
    return manifest["content"], {name: _read_array(folder, **entry) for name, entry in manifest["arrays"].items()}


def _move_in(staging: Path, folder: Path) -> None:
    if not folder.exists():
        staging.rename(folder)
        return
    outdated = [Path(entry["file"]).name for entry in _manifest_or_nothing(folder).get("arrays", {}).values()]
    for file in [*staging.glob("*.npy"), staging / MANIFEST]:
        file.replace(folder / file.name)
    for name in outdated:
        (folder / name).unlink(missing_ok=True)


def _manifest_or_nothing(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _write_array(path: Path, array: Array) -> dict[str, Any]:
    with open(path, "wb") as file:
        np.save(file, array, allow_pickle=False)
        _flush(file)
    return {"file": path.name, "crc32": _file_digest(path)}


def _read_array(folder: Path, file: str, crc32: int) -> Array:
    path = folder / Path(file).name
    if not path.is_file() or _file_digest(path) != crc32:
        raise _damaged(path)
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def _flush(file: Any) -> None:
    file.flush()
    os.fsync(file.fileno())


def _digest(body: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(body, sort_keys=True).encode())


def _file_digest(path: Path) -> int:
    digest = 0
    with open(path, "rb") as file:
        while chunk := file.read(2**20):
            digest = zlib.crc32(chunk, digest)
    return digest


def _damaged(path: Path) -> InfoscapeError:
    return InfoscapeError(
        f"The saved result is damaged: {path} is missing, cut short or altered. Restore it, or compute it again."
    )
