"""Results on standard output, as a table, CSV or JSON. Users' text stays text in each."""

import json
import math
import sys
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

if TYPE_CHECKING:
    import pandas as pd

    from infoscape.cli.options import Format
    from infoscape.results.details import Details


def inert(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def say(text: str) -> None:
    print(inert(text), file=sys.stderr)


def show(title: str, table: "pd.DataFrame", result: "Details", format: "Format", **facts: Any) -> None:
    if format == "csv":
        table.map(_spreadsheet_cell).to_csv(sys.stdout, index=False, lineterminator="\n")
    elif format == "json":
        rows = [{name: _json_cell(cell) for name, cell in row.items()} for row in table.to_dict("records")]
        about = {"units": result.units, "estimator": repr(result.estimator), "rows": result.rows}
        about |= {"kinds": result.kinds, "left_out": result.left_out, "notes": result.notes}
        print(json.dumps({**facts, **about, "table": rows}, indent=2))
    else:
        print(*map(inert, [title, "", *_aligned(table), "", result.method]), sep="\n")


def _aligned(table: "pd.DataFrame") -> list[str]:
    """Cells are never wrapped or cut, whatever the terminal's width."""
    columns = []
    for name in table.columns:
        cells = [str(name), *(inert(_terminal_cell(cell)) for cell in table[name].tolist())]
        width = max(map(cell_len, cells))
        pads = (" " * (width - cell_len(cell)) for cell in cells)
        is_number = table[name].dtype.kind in "iuf"
        columns.append([pad + cell if is_number else cell + pad for cell, pad in zip(cells, pads, strict=True)])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _joined(cell: Any) -> Any:
    return ", ".join(map(str, cell)) if isinstance(cell, tuple) else cell


def _terminal_cell(cell: Any) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return f"{cell:.4f}" if isinstance(cell, float) else str(_joined(cell))


def _spreadsheet_cell(cell: Any) -> Any:
    cell = _joined(cell)
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _json_cell(cell: Any) -> Any:
    """JSON has no infinity or NaN."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    return cell
