"""The result of a scan or a search."""

import html
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from infoscape.data.columns import Array
from infoscape.files.folders import PathLike, write_folder
from infoscape.results.details import Details
from infoscape.results.encoding import decode_details, decode_name, encode_details, encode_name

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Hits(Details):
    """The best subsets of a scan or a search.

    Attributes
    ----------
    table
        One row for each hit: subset, order, value and rows, then direction and p-values where they apply.
    measure, direction, target, given, permutations, rank_by
        What was asked.
    n_subsets
        How many subsets were visited. A search counts a subset each time that it scores it.
    n_unsupported
        How many of them were left out because the rows cannot support them.
    null, search
        The null behind the p-values, and the search that chose which subsets to visit, in words.
    estimator, base, rows, kinds, left_out, notes
        How it was obtained, as on every result.
    """

    table: "pd.DataFrame"
    measure: str
    direction: str
    target: tuple[Hashable, ...]
    given: tuple[Hashable, ...]
    n_subsets: int
    n_unsupported: int
    permutations: int = 0
    null: str | None = None
    rank_by: str = "value"
    search: str | None = None

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, max_rows=30, float_format="{:.3g}".format)
        return f"{self.title}\n{table}\n{self._footer()}"

    def _repr_html_(self) -> str:
        table = self.table.to_html(index=False, max_rows=30, float_format="{:.4g}".format)
        return f"<p>{html.escape(self.title)}</p>{table}<pre>{html.escape(self._footer())}</pre>"

    @property
    def method(self) -> str:
        """The rows, units, estimator and null, in one line."""
        return super().method + (f"; {self.permutations:,} {self.null}" if self.permutations else "")

    @property
    def ranked_column(self) -> str:
        """The column of `table` that holds the size of what was ranked and tested."""
        return "irreducible" if self.rank_by == "irreducibility" else "value"

    @property
    def title(self) -> str:
        """One line that says what was ranked."""
        direction = "highest and lowest" if self.direction == "both" else self.direction
        roles = {"with target": self.target, "given": self.given}
        context = "".join(f" {role} {', '.join(map(str, names))}" for role, names in roles.items() if names)
        scope = f"found by {self.search}" if self.search else f"of {self.n_subsets:,} subsets"
        if self.rank_by == "irreducibility":
            return f"Most irreducible subsets and their {self.measure}{context}, {scope}"
        return f"{direction.capitalize()} {self.measure}{context}, {scope}"

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the result to a folder that `load` opens."""
        write_folder(path, *self._encoded(), overwrite)

    def _encoded(self) -> tuple[dict[str, Any], dict[str, Array]]:
        places = {name: place for place, name in enumerate(self.kinds)}
        arrays = {name: self.table[name].to_numpy() for name in self.table.columns if name != "subset"}
        arrays = {name: array.astype(str) if array.dtype == object else array for name, array in arrays.items()}
        arrays["members"] = np.array([places[name] for subset in self.table["subset"] for name in subset], np.int64)
        content = {
            "type": "hits",
            "details": encode_details(self),
            "columns": list(self.table.columns),
            **{role: [encode_name(name) for name in getattr(self, role)] for role in ("target", "given")},
            **{field: getattr(self, field) for field in _PLAIN_FIELDS},
        }
        return content, arrays

    @classmethod
    def _restore(cls, content: dict[str, Any], arrays: dict[str, Array]) -> Self:
        import pandas as pd

        details = decode_details(content["details"])
        names = list(details["kinds"])
        members = (names[place] for place in arrays["members"])
        subsets = [tuple(next(members) for _ in range(order)) for order in arrays["order"]]
        table = pd.DataFrame({name: subsets if name == "subset" else arrays[name] for name in content["columns"]})
        target, given = (tuple(map(decode_name, content[role])) for role in ("target", "given"))
        return cls(**details, table=table, target=target, given=given, **{f: content[f] for f in _PLAIN_FIELDS})


_PLAIN_FIELDS = ("measure", "direction", "n_subsets", "n_unsupported", "permutations", "null", "rank_by", "search")
