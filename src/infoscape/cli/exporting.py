"""The command that writes a saved result as one table."""

import json
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal

import infoscape as isc
from infoscape.cli.destinations import replacing
from infoscape.cli.options import Columns, Flag, column_keys, parse_orders
from infoscape.cli.printing import about, json_rows, write_csv
from infoscape.errors import InfoscapeError
from infoscape.files.libraries import needing

if TYPE_CHECKING:
    import pandas as pd

Parts = Iterator["pd.DataFrame"]

FORMATS = ("csv", "json", "parquet")


def export(
    result: Path,
    /,
    *,
    measure: Columns = None,
    orders: str | None = None,
    target: Columns = None,
    given: Columns = None,
    format: Literal["csv", "json", "parquet"] | None = None,
    out: Path | None = None,
    overwrite: Flag = False,
) -> None:
    """Write a saved scan's hits, or every subset of a saved landscape, as CSV, JSON or Parquet.

    Parameters
    ----------
    result
        The folder that --out saved, or a finished --store.
    measure
        For a landscape: the measures to write, separated by commas. By default, entropy and co_information.
    orders
        For a landscape: the orders to write, such as 3 or 2-4. By default, all that the measures have.
    target
        For a landscape: the column that the measures are about.
    given
        For a landscape: columns to condition on.
    format
        By default, the suffix of --out, or else csv.
    out
        The file to write, instead of standard output.
    overwrite
        Replace that file if it exists.
    """
    saved, kind = isc.load(result), format or (out.suffix[1:].lower() if out else "csv")
    if kind not in FORMATS or (kind == "parquet" and not out):
        raise InfoscapeError("Give --out a name that ends in .csv, .json or .parquet, or add --format csv or json.")
    if isinstance(saved, isc.Landscape):
        measures = [name.strip() for entry in measure or ["entropy,co_information"] for name in entry.split(",")]
        parts = _landscape_parts(saved, measures, orders, target, given)
        facts = about(saved) | {"measures": measures, "target": target or (), "given": given or ()}
    elif measure or orders or target or given:
        raise InfoscapeError("A scan has already settled its measure, orders, target and condition. Leave those out.")
    else:
        parts = iter([saved.table])
        facts = about(saved) | {"measure": saved.measure, "target": saved.target, "given": saved.given}
    parts = chain([next(parts)], parts)  # bad input fails before anything is written
    if out is None:
        return _write_text(parts, sys.stdout, kind, facts)
    with replacing(out, overwrite) as draft:
        if kind == "parquet":
            return _write_parquet(parts, draft, facts)
        with open(draft, "w", encoding="utf-8-sig" if kind == "csv" else "utf-8", newline="") as file:
            _write_text(parts, file, kind, facts)  # the byte-order mark tells Excel that the names are in UTF-8


def _landscape_parts(
    land: "isc.Landscape", measures: list[str], orders: str | None, target: Columns, given: Columns
) -> Parts:
    """The table a block at a time, since it may outgrow memory."""
    import numpy as np
    import pandas as pd

    from infoscape.results.frames import subset_columns

    header = pd.DataFrame(columns=list(land.kinds))
    roles = {"target": column_keys(header, target), "given": column_keys(header, given)}
    own = (land._orders(land._measure(name), land._roles(1, **roles)) for name in measures)
    listed = parse_orders(orders) if orders else sorted(set.intersection(*map(set, own)))
    if not listed:
        raise InfoscapeError(f"This landscape stops at order {land.max_order}, too low for these measures.")
    members = np.array(land._roles(max(listed), **roles).members)
    for order in listed:
        for block, values in land._streams(measures, order, **roles):
            columns = subset_columns(land._dataset, members[block.subsets()])
            yield pd.DataFrame(columns | dict(zip(measures, values, strict=True)))


def _write_text(parts: Parts, file: IO[str], kind: str, facts: dict[str, Any]) -> None:
    if kind == "csv":
        for index, part in enumerate(parts):
            write_csv(part, file, header=not index)
        return
    file.write(json.dumps(facts).removesuffix("}") + ', "table": [')
    for index, row in enumerate(chain.from_iterable(map(json_rows, parts))):
        file.write(f"{',' if index else ''}\n{json.dumps(row)}")
    file.write("\n]}\n")


def _write_parquet(parts: Parts, path: Path, facts: dict[str, Any]) -> None:
    with needing("pyarrow", "Writing Parquet"):
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

    named = (part.assign(subset=part["subset"].map(lambda subset: list(map(str, subset)))) for part in parts)
    tables = (pa.Table.from_pandas(part, preserve_index=False) for part in named)
    first = next(tables)
    with ParquetWriter(path, first.schema.with_metadata({"infoscape": json.dumps(facts)})) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
