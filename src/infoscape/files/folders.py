"""A saved result: a folder of `.npy` arrays and a JSON manifest that vouches for them."""

import json
import os
import shutil
import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError

FORMAT = "infoscape"
VERSION = 1
MANIFEST = "manifest.json"
UNFINISHED = "unfinished"
"""The folder in which a store keeps its ledger until it has a manifest."""

PathLike = str | os.PathLike[str]


def check_destination(path: PathLike, overwrite: bool) -> None:
    folder = Path(path)
    if (folder / MANIFEST).is_file() and _manifest_or_nothing(folder / MANIFEST).get("format") == FORMAT:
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
        files = {name: staging / f"{name}.{token}.npy" for name in arrays}
        for name, file in files.items():
            write_array(file, arrays[name])
        write_manifest(staging / MANIFEST, content, files)
        _move_in(staging, folder)
    except OSError as error:
        raise InfoscapeError(f"Cannot save to {path}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def read_folder(path: PathLike) -> tuple[dict[str, Any], dict[str, Array]]:
    """The content, and the arrays as read-only maps."""
    folder = Path(path)
    try:
        if (folder / MANIFEST).is_file():
            content, files = read_manifest(folder / MANIFEST)
            return content, {name: _read_array(folder, **entry) for name, entry in files.items()}
        if (folder / UNFINISHED).is_dir():
            raise InfoscapeError(f"{folder} holds an unfinished job. Repeat the call that began it, to resume.")
        cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
    except OSError as error:
        raise InfoscapeError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from error
    raise InfoscapeError(f"{folder} is not a saved result: {cause}.")


def write_manifest(path: Path, content: Mapping[str, Any], files: Mapping[str, Path]) -> None:
    listed = {name: {"file": file.name, "crc32": _file_digest(file)} for name, file in files.items()}
    body = {"content": content, "arrays": listed}
    manifest = {"format": FORMAT, "version": VERSION, "crc32": _digest(body), **body}
    write_whole(path, json.dumps(manifest, indent=1).encode())


def read_manifest(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The content, and the file and checksum of each array."""
    manifest = _manifest_or_nothing(path)
    if isinstance(version := manifest.get("version"), int) and version > VERSION:
        raise InfoscapeError(f"{path} is in a newer format (version {version}). Upgrade infoscape to open it.")
    body = {key: manifest.get(key) for key in ("content", "arrays")}
    if (manifest.get("format"), version, manifest.get("crc32")) != (FORMAT, VERSION, _digest(body)):
        raise _damaged(path)
    return manifest["content"], manifest["arrays"]


def write_whole(path: Path, data: bytes) -> None:
    """The file holds its old bytes or all the new ones."""
    draft = path.with_name(f"{path.name}.draft")
    with open(draft, "wb") as file:
        file.write(data)
        _flush(file)
    draft.replace(path)


def write_array(path: Path, array: Array) -> None:
    with open(path, "wb") as file:
        np.save(file, array, allow_pickle=False)
        _flush(file)


def _move_in(staging: Path, folder: Path) -> None:
    if not folder.exists():
        staging.rename(folder)
        return
    outdated = []
    with suppress(InfoscapeError):  # a damaged manifest cannot be trusted to name files
        outdated = [Path(entry["file"]).name for entry in read_manifest(folder / MANIFEST)[1].values()]
    for file in [*staging.glob("*.npy"), staging / MANIFEST]:
        file.replace(folder / file.name)
    for name in outdated:
        (folder / name).unlink(missing_ok=True)


def _manifest_or_nothing(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        return {}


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
        while chunk := file.read(2**18):
            digest = zlib.crc32(chunk, digest)
    return digest


def _damaged(path: Path) -> InfoscapeError:
    return InfoscapeError(
        f"The saved result is damaged: {path} is missing, cut short or altered. Restore it, or compute it again."
    )
