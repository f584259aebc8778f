"""Results as graphs and hypergraphs, for other tools."""

import json
from pathlib import Path
from typing import Any

from infoscape.errors import InfoscapeError
from infoscape.files.folders import PathLike
from infoscape.topology.complexes import InformationComplex
from infoscape.topology.hypergraphs import Hypergraph


def to_networkx(result: Any, *, measure: str = "co_information", order: int = 2, threshold: float | None = None) -> Any:
    """A result as a NetworkX graph. It needs the extra "networkx".

    Pairs become edges, with their value as `weight`. Subsets of any other size give a bipartite graph, in which
    each subset is a node joined to its columns. A complex gives its vertices and edges. The arguments are those
    of `to_hif`.
    """
    graph = Hypergraph.of(result, measure, order, threshold)
    if isinstance(result, InformationComplex):
        graph = graph._replace(edges=[(pair, {}) for pair in result.faces(2)])
    return graph.as_graph()


def to_hif(
    result: Any,
    path: PathLike | None = None,
    *,
    measure: str = "co_information",
    order: int = 2,
    threshold: float | None = None,
) -> dict[str, Any]:
    """A result in the Hypergraph Interchange Format.

    Parameters
    ----------
    result
        A complex, whose facets are the edges; the result of a scan; a frame from `Landscape.top`; or a landscape.
    path
        Also write the document to this JSON file.
    measure, order
        For a landscape: the weight and the size of the edges. The co-information of a pair is its mutual information.
    threshold
        Keep only the edges whose weight is further than this from 0.
    """
    document = Hypergraph.of(result, measure, order, threshold).as_hif()
    if path is not None:
        try:
            Path(path).write_text(json.dumps(document, allow_nan=False, default=str), encoding="utf-8")
        except OSError as error:
            raise InfoscapeError(f"Cannot write {str(path)!r}: {error.strerror}. Choose another path.") from None
    return document
