"""Read the table in a user's file."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from infoscape.data.dataset import Names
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
        Columns to read as labels even if they hold numbers.
    variables_in_rows
        Whether each row of the file is a variable, and each column an observation.
    """
    wanted = None if columns is None else _listed(columns)
    labels = [] if categorical is None else _listed(categorical)
    table = read_table(path, Choices(header, sheet, variables_in_rows, labels, wanted))
    if wanted is None and not labels:
        return table
    names = Names(table.columns.tolist())
    for position in names.positions(labels):
        table[table.columns[position]] = table.iloc[:, position].astype("category")
    return table if wanted is None else table.iloc[:, list(names.positions(wanted))]


def _listed(keys: Any) -> list[Hashable]:
    return [keys] if isinstance(keys, str) or not isinstance(keys, Iterable) else list(keys)
