"""Options that every command spells the same way, and their translation into keywords."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from infoscape.errors import InfoscapeError, notify

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["table", "csv", "json"]
Direction = Literal["highest", "lowest", "both"]
Null = Literal["auto", "shuffle", "target", "strata", "neighbours", "shift", "blocks", "reversal"]
Columns = Annotated[list[str] | None, Parameter(negative=())]
Flag = Annotated[bool, Parameter(negative=())]
File = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="A table: text, a workbook, Parquet, NumPy, MATLAB, PLINK or AnnData. "
        "Or - for standard input, or example:iris, example:diabetes or example:digits.",
    ),
]


@Parameter(name="*", group="Input")
@dataclass(frozen=True, kw_only=True)
class Input:
    """How to read the table.

    Parameters
    ----------
    columns
        Use only these columns: names or zero-based positions, separated by commas.
    categorical
        Columns whose numbers are labels.
    weights
        The column that says how many times each row was seen.
    missing
        What to do about missing cells. The default is available in a scan, and drop elsewhere.
    header
        Whether the first row names the columns. By default its cells decide.
    sheet
        The sheet of a workbook, the array of an .npz or .mat file, or the layer of AnnData.
    variables_in_rows
        Each row of the file is a variable, and each column an observation.
    """

    columns: Columns = None
    categorical: Columns = None
    weights: str | None = None
    missing: Literal["available", "drop", "category", "raise"] | None = None
    header: bool | None = None
    sheet: str | None = None
    variables_in_rows: Flag = False

    def read(self, file: str, *roles: list[str] | None) -> "pd.DataFrame":
        """All of the file's columns, so that positions hold. `roles` name those used beside `columns`."""
        from infoscape.files.choices import Choices
        from infoscape.files.sources import read_table

        used = [entry for role in (self.columns, *roles, [self.weights or ""]) for entry in role or ()]
        wanted, labels = _possible_keys(used) if self.columns else None, _possible_keys(self.categorical or [])
        table = read_table(file, Choices(self.header, self.sheet, self.variables_in_rows, labels, wanted))
        if table.shape[1] > len(table) and table.columns.inferred_type == "integer" and not self.variables_in_rows:
            notify(
                "The table has no names, and more columns than rows. If rows are variables, add --variables-in-rows."
            )
        return table

    def question(self, file: str, target: Columns, given: Columns) -> tuple["pd.DataFrame", dict[str, Any]]:
        """Only the columns that will be used, and keywords that name them."""
        table = self.read(file, target, given)
        keywords = self.keywords(table) | {"target": column_keys(table, target), "given": column_keys(table, given)}
        if self.columns:
            used = {name for key in ("columns", "target", "given") for name in keywords[key] or ()}
            table = table[[name for name in table.columns if name in used or name == keywords.get("weights")]]
            del keywords["columns"]
        if self.categorical:
            keywords["categorical"] = [name for name in keywords["categorical"] or () if name in table]
        return table, keywords

    def read_keywords(self, table: "pd.DataFrame", categorical: list[Hashable] | None) -> dict[str, Any]:
        """Those with which `read` gives this table again."""
        keywords: dict[str, Any] = {
            "columns": self.columns and table.columns.tolist(),
            "sheet": self.sheet,
            "header": self.header,
        }
        keywords |= {"categorical": categorical or None, "variables_in_rows": self.variables_in_rows or None}
        return {name: value for name, value in keywords.items() if value is not None}

    def keywords(self, table: "pd.DataFrame") -> dict[str, Any]:
        weights = column_keys(table, [self.weights] if self.weights else None)
        keywords = {
            "columns": column_keys(table, self.columns),
            "categorical": column_keys(table, self.categorical),
            "weights": weights and weights[0],
            "missing": self.missing,
        }
        return {name: value for name, value in keywords.items() if value is not None}


@Parameter(name="*", group="Estimator")
@dataclass(frozen=True, kw_only=True)
class Estimation:
    """How to estimate.

    Parameters
    ----------
    estimator
        With auto, the data decide, unless an option below names a parameter of one estimator.
    bins
        The most bins for a column. By default, as many as the rows support.
    strategy
        Bins of equal frequency (the default), of equal width, or by InfoTopo's rule.
    correction
        The bias correction of counts.
    shared_range
        Place one set of bin edges for the whole table.
    escort
        Deform the joint distribution by this exponent.
    bias_correction
        Whether gaussian and copula correct for the sample size. They do by default.
    k
        The number of neighbours for knn; 4 by default.
    rotation
        The rotation of rbig; ica by default.
    radial
        Let rbig map only the radius, which is right for elliptical data alone.
    units
        The units of the results.
    seed
        The seed of everything random.
    jobs
        Threads to use; all cores by default.
    progress
        Show progress. By default, for long jobs on a terminal.
    """

    estimator: Literal["auto", "binned", "gaussian", "copula", "knn", "rbig"] = "auto"
    bins: int | None = None
    strategy: Literal["quantile", "uniform", "infotopo"] | None = None
    correction: Literal["none", "miller_madow", "grassberger", "schurmann"] | None = None
    shared_range: Annotated[bool | None, Parameter(negative=())] = None
    escort: float | None = None
    bias_correction: bool | None = None
    k: int | None = None
    rotation: Literal["ica", "pca", "random"] | None = None
    radial: Annotated[bool | None, Parameter(negative=())] = None
    units: Literal["bits", "nats"] = "bits"
    seed: int = 0
    jobs: int | None = None
    progress: bool | None = None

    def keywords(self) -> dict[str, Any]:
        return {
            "estimator": self._estimator(),
            "base": 2 if self.units == "bits" else math.e,
            "random_state": self.seed,
            "n_jobs": self.jobs,
            "progress": "auto" if self.progress is None else self.progress,
        }

    def _estimator(self) -> Any:
        from infoscape.estimators.choice import ESTIMATORS

        known = {name: {field.name for field in fields(kind)} for name, kind in ESTIMATORS.items()}
        named = {
            key: value
            for key, value in vars(self).items()
            if value is not None and any(key in keys for keys in known.values())
        }
        if not named and self.estimator != "rbig":
            return self.estimator
        for name, keys in known.items():
            if self.estimator in ("auto", name) and set(named) <= keys:
                named |= {"random_state": self.seed} if "random_state" in keys else {}
                return ESTIMATORS[name](**{key: None if value == "none" else value for key, value in named.items()})
        options = " and ".join(f"--{key.replace('_', '-')}" for key in named)
        raise InfoscapeError(f"--estimator {self.estimator} does not take {options}.")


@Parameter(name="*", group="Significance")
@dataclass(frozen=True, kw_only=True)
class Testing:
    """Whether a finding is real.

    Parameters
    ----------
    permutations
        How many null tables to draw for p-values, such as 999.
    null
        How to draw them. With auto, the data and the question decide.
    """

    permutations: int | None = None
    null: Null = "auto"

    def keywords(self) -> dict[str, Any]:
        if self.permutations is None and self.null != "auto":
            raise InfoscapeError("--null says how to permute. Add --permutations, such as --permutations 999.")
        return {} if self.permutations is None else {"permutations": self.permutations, "null": self.null}


@Parameter(name="*", group="Long jobs")
@dataclass(frozen=True, kw_only=True)
class Running:
    """Where the job runs.

    Parameters
    ----------
    store
        A folder that takes the work as it is done, and then the result. The same command resumes.
    scheduler
        The address of a Dask scheduler, whose workers run the job.
    device
        cuda runs the job on an NVIDIA GPU, through CuPy. That has never been tried on a GPU.
    dry_run
        Print the subsets, memory, disk and an estimate of the time, without running the job.
    """

    store: Path | None = None
    scheduler: str | None = None
    device: Literal["cpu", "cuda"] = "cpu"
    dry_run: Flag = False

    def keywords(self, output: "Output") -> dict[str, Any]:
        if self.store and output.out and self.store.resolve() == output.out.resolve():
            raise InfoscapeError("A finished --store is already a saved result. Leave --out out.")
        return {"store": self.store, "executor": self.scheduler, "device": self.device, "dry_run": self.dry_run}


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    """Where results go.

    Parameters
    ----------
    format
        The form of standard output.
    out
        A folder in which to save the whole result.
    overwrite
        Replace a result that is already in that folder.
    """

    format: Format = "table"
    out: Path | None = None
    overwrite: Flag = False

    def check(self) -> None:
        """Fail before the work rather than after it."""
        from infoscape.files.folders import check_destination

        if self.out:
            check_destination(self.out, self.overwrite)

    def save(self, result: Any) -> None:
        if self.out:
            result.save(self.out, overwrite=self.overwrite)


def _possible_keys(entries: list[str]) -> list[Hashable]:
    """Every name or position that the entries could mean, before the table's names are known."""
    words = [word for entry in entries for word in (entry, *map(str.strip, entry.split(",")))]
    return [*words, *map(int, filter(str.isdecimal, words))]


def column_keys(table: "pd.DataFrame", entries: list[str] | None) -> list[Hashable] | None:
    """Column names. An entry is one column's whole name, or else names and positions separated by commas."""
    from infoscape.data.dataset import Names

    if not entries:
        return None
    words = [word for entry in entries for word in ([entry] if entry in table else map(str.strip, entry.split(",")))]
    keys, names = [int(w) if w.isdecimal() and w not in table else w for w in words], table.columns.tolist()
    return [names[position] for position in Names(names).positions(keys)]


def parse_orders(text: str) -> list[int]:
    """Read "3", "2,4" or "3-8"."""
    parts = [re.fullmatch(r"\s*(\d{1,6})(?:-(\d{1,6}))?\s*", part) for part in text.split(",")]
    if not all(parts):
        raise InfoscapeError(f"Cannot read the orders {text!r}. Write them as 3, as 2,4 or as 3-8.")
    return [order for part in parts if part for order in range(int(part[1]), int(part[2] or part[1]) + 1)]
