"""Files that commands write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from infoscape.errors import InfoscapeError


@contextmanager
def replacing(path: Path, overwrite: bool) -> Iterator[Path]:
    """A draft that becomes `path` once it is whole. A bad destination fails before the work rather than after."""
    if path.exists() and not path.is_file():
        raise InfoscapeError(f"{path} is not a file. Give --out a file name.")
    if path.exists() and not overwrite:
        raise InfoscapeError(f"{path} exists. Choose another name with --out, or add --overwrite.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            yield Path(folder, path.name)
            Path(folder, path.name).replace(path)
    except OSError as error:
        raise InfoscapeError(f"Cannot write {path}: {error.strerror or error}.") from None
