"""Read the table in a user's file."""

import os
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from infoscape.data.dataset import Names
from infoscape.errors import InfoscapeError
from infoscape.files.choices import Choices
from infoscape.files.folders import PathLike
from infoscape.files.sources import read_table

if TYPE_CHECKING:
    import pandas as pd


def read(
    path: PathLike,
    *,
    columns: Any = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    categorical: Any = None,
    variables_in_rows: bool = False,
) -> "pd.DataFrame":
    """The table in a file: text, a workbook, Parquet, NumPy, MATLAB, PLINK or AnnData.

    `path` may also be "-" for standard input, or "example:iris", "example:diabetes" or "example:digits".
    "example:iris+target" and the like add the label, as the column "target".

    Parameters
    ----------
    columns
        Keep only these columns, by name or position.
    sheet
        The sheet of a workbook, the array of an .npz or .mat file, or the layer of AnnData.
    header
        Whether the first row of a text table or sheet names its columns. By default its cells decide.
    categorical
        Columns to read as labels even if they hold numbers, or True for all.
    variables_in_rows
        Whether each row of the file is a variable, and each column an observation.
    """
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InfoscapeError(f"read takes the path of a file, not {type(path).__name__} {path!r:.40}.")
    wanted = None if columns is None else _listed(columns)
    labels = categorical if isinstance(categorical, bool) else _listed([] if categorical is None else categorical)
    table = read_table(path, Choices(header, sheet, variables_in_rows, labels, wanted))
    if wanted is None and not labels:
        return table
    names = Names(table.columns.tolist())
    table = table.astype({table.columns[j]: "category" for j in names.of_option(labels)}) if labels else table
    return table if wanted is None else table.iloc[:, list(names.positions(wanted))]


def _listed(keys: Any) -> list[Hashable]:
    listed = [keys] if isinstance(keys, str) or not isinstance(keys, Iterable) else list(keys)
    if not all(isinstance(key, Hashable) for key in listed):
        raise InfoscapeError(f"Columns are given by a flat list of names or positions, not {keys!r}.")
    return listed
