"""Files whose columns come with names and types: Parquet, PLINK and AnnData."""

from collections import Counter
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from infoscape.errors import InfoscapeError
from infoscape.files.choices import Choices
from infoscape.files.libraries import reading
from infoscape.files.memory import require_memory
from infoscape.files.workbooks import sheet_named

if TYPE_CHECKING:
    import pandas as pd

BYTES_PER_CELL = 12
"""To read and encode a value of the formats that are compact on disk."""


def read_parquet(path: Path, choices: Choices) -> "pd.DataFrame":
    import pandas as pd

    with reading("Parquet", "pyarrow"):
        table = pd.read_parquet(path, engine="pyarrow")
    if choices.variables_in_rows:
        return transposed(table)
    if all(name is not None and name not in table for name in table.index.names):
        return table.reset_index()
    table.index = pd.RangeIndex(len(table))
    return table


def transposed(table: "pd.DataFrame") -> "pd.DataFrame":
    """A first column of text names the variables."""
    if table.shape[1] and table.dtypes.iloc[0].kind == "O":
        table = table.set_index(table.columns[0])
    return table.T.reset_index(drop=True).rename_axis(columns=None).infer_objects()


def read_plink(path: Path, choices: Choices) -> "pd.DataFrame":
    """Counts of each variant's first allele, then the sex and phenotype of the .fam file where they vary."""
    import pandas as pd

    _refuse_transposing(choices)
    with reading("PLINK's .bed, .bim and .fam", "bed-reader"):
        from bed_reader import open_bed

        with open_bed(path) as bed:
            require_memory(BYTES_PER_CELL * prod(bed.shape))
            names = _distinct(bed.sid.tolist())
            table = pd.DataFrame(bed.read(dtype="float32"), columns=names, copy=False)
            sex, phenotype = pd.Series(bed.sex), pd.to_numeric(pd.Series(bed.pheno), errors="coerce")
    # -9 is missing, and so is 0 where the other values are 1 for a control and 2 for a case.
    gaps = [-9, 0] if set(phenotype.dropna()) <= {-9, 0, 1, 2} and (phenotype == 2).any() else [-9]
    people = {"sex": sex.where(sex > 0), "phenotype": phenotype.mask(phenotype.isin(gaps))}
    return table.assign(**{name: column for name, column in people.items() if column.nunique() > 1})


def read_anndata(path: Path, choices: Choices) -> "pd.DataFrame":
    """The matrix X, or the layer that the sheet option names, then the annotations of the observations."""
    _refuse_transposing(choices)
    with reading("AnnData", "anndata"):
        from anndata import read_h5ad

        content = read_h5ad(path)
        layer = None if choices.sheet is None else sheet_named(choices.sheet, list(content.layers))
        require_memory(BYTES_PER_CELL * prod(content.shape))
        table: pd.DataFrame = content.to_df(layer).reset_index(drop=True)
    table.columns = _distinct(table.columns.tolist())
    return table.join(content.obs.reset_index(drop=True), rsuffix=" (obs)")


def _distinct(names: list[str]) -> list[str]:
    """Unnamed variants and repeated gene symbols are usual, so they are told apart by position."""
    counts = Counter(names)
    return [f"{name} ({position})" if counts[name] > 1 else name for position, name in enumerate(names)]


def _refuse_transposing(choices: Choices) -> None:
    if choices.variables_in_rows:
        raise InfoscapeError("This format says which side holds the variables. Leave out variables in rows.")
