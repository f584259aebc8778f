"""Read the table in a user's file."""

from collections.abc import Collection, Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from infoscape.errors import InfoscapeError
from infoscape.files.delimited import read_delimited
from infoscape.files.examples import read_example
from infoscape.files.folders import PathLike

if TYPE_CHECKING:
    import pandas as pd


def read(path: PathLike, *, header: bool | None = None, categorical: Collection[Hashable] = ()) -> "pd.DataFrame":
    """The table in a text file, or in "example:iris", "example:diabetes" or "example:digits".

    Parameters
    ----------
    header
        Whether the first row of the table names its columns. By default its cells decide.
    categorical
        Columns to read as labels even if they hold numbers.
    """
    if str(path).startswith("example:"):
        return read_example(str(path).removeprefix("example:"))
    try:
        return read_delimited(
            Path(path).read_bytes(), header, [categorical] if isinstance(categorical, str) else categorical
        )
    except OSError as error:
        raise InfoscapeError(f"Cannot read {path}: {error.strerror}.") from None
    except InfoscapeError as error:
        raise InfoscapeError(f"{path}: {error}") from None
