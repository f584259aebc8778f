"""Results as hypergraphs, in the forms that other tools read."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from infoscape.errors import InfoscapeError
from infoscape.files.libraries import needing
from infoscape.lattice.ranks import unrank
from infoscape.results.landscapes import Landscape
from infoscape.results.scans import Hits
from infoscape.topology.complexes import InformationComplex, Subset
from infoscape.topology.thresholds import check_threshold

MOST_EDGES = 1_000_000


class Hypergraph(NamedTuple):
    nodes: Subset
    edges: list[tuple[Subset, dict[str, Any]]]
    """The members and the attributes of each edge."""
    metadata: dict[str, Any]
    is_complex: bool = False

    @classmethod
    def of(cls, result: Any, measure: str, order: int, threshold: float | None) -> "Hypergraph":
        check_threshold(threshold)
        if isinstance(result, InformationComplex):
            nodes = tuple(name for (name,) in result.faces(1))
            return cls(nodes, [(facet, {}) for facet in result.facets], {"method": result.method}, is_complex=True)
        if isinstance(result, Landscape):
            return cls._of_landscape(result, measure, order, threshold)
        if isinstance(result, Hits):
            metadata = {"measure": result.measure, "method": result.method}
            return cls._of_table(result.table, threshold)._replace(metadata=metadata)
        return cls._of_table(result, threshold)

    @classmethod
    def _of_landscape(cls, land: Landscape, measure: str, order: int, threshold: float | None) -> "Hypergraph":
        values, names = land.values(measure, order), np.fromiter(land.columns, object)
        if len(kept := np.flatnonzero(_is_kept(values, threshold))) > MOST_EDGES:
            enough = np.partition(np.abs(values[kept]), -MOST_EDGES // 2)[-MOST_EDGES // 2]
            raise InfoscapeError(
                f"That would be {len(kept):,} edges, and the limit is {MOST_EDGES:,}. Pass threshold={enough:.3g} "
                "or more, or export a scan."
            )
        pairs = zip(names[unrank(kept, len(names), order)].tolist(), values[kept].tolist(), strict=True)
        edges = [(tuple(subset), {"weight": value}) for subset, value in pairs]
        return cls(land.columns, edges, {"measure": measure, "method": land.method})

    @classmethod
    def _of_table(cls, table: Any, threshold: float | None) -> "Hypergraph":
        if not hasattr(table, "iloc") or not {"subset", "value"} <= set(getattr(table, "columns", ())):
            raise InfoscapeError(
                f"Cannot export this {type(table).__name__}. Pass a landscape, a complex, the result of a scan, "
                "or a pandas frame with the columns 'subset' and 'value'."
            )
        table = table[_is_kept(table["value"].to_numpy(), threshold)].rename(columns={"value": "weight"})
        edges = [(tuple(record.pop("subset")), record) for record in table.to_dict("records")]
        return cls(tuple(dict.fromkeys(name for members, _ in edges for name in members)), edges, {})

    def as_graph(self) -> Any:
        """Pairs become edges. With any other size, each subset becomes a node that is joined to its members."""
        with needing("networkx", "A graph"):
            import networkx

        if None in self.nodes:
            raise InfoscapeError("NetworkX cannot name a node None. Rename that column.")
        graph = networkx.Graph(**self.metadata)
        if all(len(members) == 2 for members, _ in self.edges):
            graph.add_nodes_from(self.nodes)
            graph.add_edges_from((*members, attributes) for members, attributes in self.edges)
            return graph
        graph.add_nodes_from(self.nodes, bipartite=0)
        graph.add_nodes_from(self.edges, bipartite=1)
        graph.add_edges_from((name, members) for members, _ in self.edges for name in members)
        return graph

    def as_hif(self) -> dict[str, Any]:
        labels = {name: _label(name) for name in self.nodes}
        if len(set(labels.values())) < len(labels):
            raise InfoscapeError("Two columns have one name once it is written as text. Rename one.")
        edges = []
        for index, (_, attributes) in enumerate(self.edges):
            others = {key: _strict(value) for key, value in attributes.items()}
            weight = {"weight": others.pop("weight")} if isinstance(others.get("weight"), int | float) else {}
            edges.append({"edge": index, **weight, "attrs": others})
        return {
            "network-type": "asc" if self.is_complex else "undirected",
            "metadata": self.metadata,
            "nodes": [{"node": label} for label in labels.values()],
            "edges": edges,
            "incidences": [
                {"edge": index, "node": labels[name]}
                for index, (members, _) in enumerate(self.edges)
                for name in members
            ],
        }


def _is_kept(values: Any, threshold: float | None) -> Any:
    return ~np.isnan(values) if threshold is None else np.abs(values) > threshold


def _label(name: Hashable) -> int | str:
    """HIF names a node by an integer or by text."""
    return int(name) if isinstance(name, int | np.integer) else str(name)


def _strict(value: Any) -> Any:
    """JSON has no number that is not finite."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
