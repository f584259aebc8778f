"""Persistence diagrams, exports and image patches."""

import json
import sys

import gudhi
import networkx as nx
import numpy as np
import pytest
from sklearn import datasets
from tables import XOR, coded

import infoscape as isc


def test_distance_equals_the_rips_complex(rng):
    land = isc.landscape(coded(rng, 200, [3] * 12), 2)
    tree = gudhi.RipsComplex(distance_matrix=land.matrix("information_volume").to_numpy()).create_simplex_tree(3)
    expected = sorted((dimension, *life) for dimension, life in tree.persistence(2))
    found = isc.information_persistence(land, max_dimension=2)
    assert sorted(found[["dimension", "birth", "death"]].itertuples(index=False, name=None)) == expected


def test_a_ring_of_columns_has_one_loop(rng):
    bits = rng.integers(0, 2, (4000, 6))
    loops = isc.information_persistence(2 * bits + np.roll(bits, 1, axis=1)).query("dimension == 1")
    assert loops.iloc[0][["birth", "death"]].tolist() == pytest.approx([2, 4], abs=0.02)
    assert (loops["death"] - loops["birth"]).iloc[1:].sum() < 0.02


def test_parity_is_a_loop_of_total_correlation():
    loop = isc.information_persistence(XOR, "total_correlation").iloc[-1]
    assert loop[["dimension", "birth", "death", "death_subset"]].tolist() == [1, 0, 1, (0, 1, 2)]


def test_persistence_refusals(rng, monkeypatch):
    table = rng.normal(size=(100, 300))
    with pytest.raises(isc.InfoscapeError, match="simplices, and the limit"):
        isc.information_persistence(table)
    with pytest.raises(isc.InfoscapeError, match="differential entropies"):
        isc.information_persistence(table[:, :4], "entropy", estimator="gaussian")
    monkeypatch.setitem(sys.modules, "gudhi", None)
    with pytest.raises(isc.InfoscapeError, match="pip install gudhi"):
        isc.information_persistence(XOR)


def test_networks(rng):
    a, b = rng.integers(0, 2, (2, 400))
    table = {"a": a, "copy": a, "b": b, "xor": a ^ b}
    land = isc.landscape(table)
    graph = isc.to_networkx(land, threshold=0.1)
    assert (len(graph), list(graph.edges(data="weight"))) == (4, [("a", "copy", pytest.approx(isc.entropy(a)))])
    assert nx.utils.edges_equal(isc.to_networkx(isc.information_complex(land)).edges, [("a", "copy")])
    triples = isc.to_networkx(isc.scan(table, "co_information", 3, top=2, direction="lowest"))
    assert set(triples["a", "b", "xor"]) == {"a", "b", "xor"}
    assert triples.nodes["a", "b", "xor"]["weight"] == pytest.approx(-1, abs=0.02)


def test_hif(tmp_path):
    land = isc.landscape(XOR)
    document = isc.to_hif(land.top("co_information", 3), tmp_path / "xor.json")
    assert json.loads((tmp_path / "xor.json").read_text()) == document
    assert document["incidences"] == [{"edge": 0, "node": node} for node in range(3)]
    assert document["edges"][0]["weight"] == isc.to_hif(land, order=3)["edges"][0]["weight"] == -1
    of_complex = isc.to_hif(isc.information_complex(land, 0.5))
    assert (of_complex["network-type"], of_complex["incidences"]) == ("asc", document["incidences"])
    with pytest.raises(isc.InfoscapeError, match="Cannot export this ndarray"):
        isc.to_hif(XOR)
    with pytest.raises(isc.InfoscapeError, match="Cannot write"):
        isc.to_hif(land, tmp_path / "absent" / "xor.json")


def test_hif_keeps_to_its_schema():
    """Version 0.1.0: these keys only, whole numbers or text as names, and numbers as weights."""
    table = {name: XOR[:, j] for j, name in enumerate([("a", 1), 2.5, np.int64(7)])} | {"copy": XOR[:, 0]}
    land = isc.landscape(table, 3)
    endless = isc.scan(np.random.default_rng(0).normal(size=(50, 1)) * [1, 2], "entropy", 1).table.assign(value=np.inf)
    for result in (land, land.top("entropy", 2), isc.information_complex(land, 0.5), endless):
        document = json.loads(json.dumps(isc.to_hif(result), allow_nan=False))
        assert set(document) == {"network-type", "metadata", "nodes", "edges", "incidences"}
        assert document["network-type"] in ("undirected", "asc")
        kinds = {"node": int | str, "edge": int | str, "weight": float, "attrs": dict}
        for part, required in {"nodes": {"node"}, "edges": {"edge"}, "incidences": {"edge", "node"}}.items():
            assert all(required <= set(record) for record in document[part])
            assert all(isinstance(value, kinds[key]) for record in document[part] for key, value in record.items())


def test_too_many_edges_are_refused(rng):
    land = isc.landscape(rng.normal(size=(30, 1500)), 2, estimator="gaussian")
    with pytest.raises(isc.InfoscapeError, match=r"1,124,250 edges.*threshold="):
        isc.to_hif(land)
    assert len(isc.to_networkx(land, threshold=0.4).edges) == (land.values("mutual_information", 2) > 0.4).sum()


def test_patches(rng):
    digits = datasets.load_digits()
    table = isc.patches(digits.images[:100], size=4)
    assert (table.shape, table.sum()) == ((2500, 16), 266653)
    assert isc.entropy(table[:, :2], estimator=isc.Binned(17)) == pytest.approx(6.383022586541969)
    assert np.array_equal(isc.patches(digits.data[:100], 4), table)
    colour = rng.random((2, 5, 4, 3))
    expected = [image[r : r + 2, c : c + 2].ravel() for image in colour for r in (0, 2) for c in (0, 2)]
    assert np.array_equal(isc.patches(colour, 2, stride=2), expected)
    with pytest.raises(isc.InfoscapeError, match="5 by 4"):
        isc.patches(colour, 5)
