"""Results on standard output, as a table, CSV or JSON. Users' text stays text in each."""

import json
import math
import sys
from typing import IO, TYPE_CHECKING, Any

from rich.cells import cell_len

if TYPE_CHECKING:
    import pandas as pd

    from infoscape.cli.options import Format


def inert(text: str) -> str:
    """Spell out control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def say(text: str) -> None:
    print(inert(text), file=sys.stderr)


def show(title: str, table: "pd.DataFrame", result: Any, format: "Format", **facts: Any) -> None:
    if format == "csv":
        write_csv(table, sys.stdout)
    elif format == "json":
        print(json.dumps({**facts, **about(result), "table": json_rows(table)}, indent=2))
    else:
        method = ["", result.method] if hasattr(result, "method") else []
        print(*map(inert, [title, "", *_aligned(table), *method]), sep="\n")


def show_forecast(forecast: Any, format: "Format") -> None:
    facts = {name: _json_cell(value) for name, value in vars(forecast).items()}
    if format == "csv":
        import pandas as pd

        write_csv(pd.DataFrame([facts]), sys.stdout)
    else:
        print(json.dumps(facts, indent=2) if format == "json" else "\n".join(map(inert, repr(forecast).splitlines())))


def about(result: Any) -> dict[str, Any]:
    """Whatever the result states about itself."""
    names = ("units", "estimator", "rows", "permutations", "null", "kinds", "left_out", "notes")
    facts = {name: value for name in names if (value := getattr(result, name, None)) is not None}
    return facts | ({"estimator": repr(facts["estimator"])} if "estimator" in facts else {})


def json_rows(table: "pd.DataFrame") -> list[dict[Any, Any]]:
    return [{name: _json_cell(cell) for name, cell in row.items()} for row in table.to_dict("records")]


def write_csv(table: "pd.DataFrame", file: IO[str], header: bool = True) -> None:
    texts = {name: table[name].map(_spreadsheet_cell) for name in table.columns if table[name].dtype.kind == "O"}
    table.assign(**texts).to_csv(file, header=header, index=False, lineterminator="\n")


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
    if isinstance(cell, float) and 0 < abs(cell) < 5e-4:
        return f"{cell:.1e}"
    return f"{cell:.4f}" if isinstance(cell, float) else str(_joined(cell))


def _spreadsheet_cell(cell: Any) -> Any:
    cell = _joined(cell)
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _json_cell(cell: Any) -> Any:
    """JSON has no infinity or NaN."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    return cell
