"""Nearest neighbours and neighbour counts in the maximum norm, sixteen query rows at a time.

Coordinates are 32-bit fixed point, so distances are exact. Rows are sorted by stratum and then along a Z-order
curve; the tree splits that order where the curve does. Its nodes are stored in preorder, so a search that skips
a subtree needs no stack. The rows of one leaf are the lanes of a query.
"""

from typing import Any, NamedTuple

import numpy as np

from infoscape.kernels.compiler import helper, kernel, unsigned
from infoscape.kernels.lanes import NARROW_LANES, any_of, below, larger, load, magnitude, smaller, spread, store
from infoscape.lattice.ranks import Array

UNIT = 2**27
"""The fixed-point value of 1. Coordinates lie within 8 of zero."""
FAR = np.int32(2**31 - 1)
LEAF = NARROW_LANES
MOST_CURVE_BITS = 40
SEARCH_BATCH = 128
SMALLEST_FLOAT = float(np.finfo(float).tiny)
START, STOP, AFTER, PARENT = range(4)


class Tree(NamedTuple):
    points: Array
    """The coordinates in tree order, a row for each dimension, with room for one more leaf."""
    rows: Array
    """The row behind each point."""
    nodes: Array
    """For each node: its points, the node after its subtree, and its parent (-1 for the root of a stratum)."""
    boxes: Array
    """The least and greatest coordinate of each node in each dimension."""
    leaves: Array


def build_tree(coordinates: Array, strata: Array, n_strata: int) -> Tree:
    """`coordinates` has a row for each dimension. Rows in different strata are never neighbours."""
    row_bits = (coordinates.shape[1] - 1).bit_length()
    curve_bits = min(MOST_CURVE_BITS, 62 - row_bits - (n_strata - 1).bit_length())
    keys = _curve_keys(coordinates, strata, curve_bits, row_bits)
    keys.sort()
    return Tree(*_split(coordinates, keys, curve_bits, row_bits))


@kernel
def _curve_keys(coordinates: Array, strata: Array, curve_bits: int, row_bits: int) -> Array:
    n_dimensions, n_rows = coordinates.shape
    keys = strata.astype(np.int64)
    for bit in range(curve_bits):
        values, shift = coordinates[bit % n_dimensions], max(0, 29 - bit // n_dimensions)
        for row in range(n_rows):
            place = min(max(values[row] + 4 * UNIT, 0), 8 * UNIT - 1)
            keys[row] = keys[row] << 1 | (place >> shift) & 1
    for row in range(n_rows):
        keys[row] = keys[row] << row_bits | row
    return keys


@helper
def _first_at_least(values: Array, start: int, stop: int, bound: int) -> int:
    while start < stop:
        middle = (start + stop) >> 1
        start, stop = (middle + 1, stop) if values[unsigned(middle)] < bound else (start, middle)
    return start


@helper
def _middle(keys: Array, start: int, stop: int, row_bits: int) -> int:
    """Where the highest bit that differs among these keys changes."""
    last, shift = keys[stop - 1], row_bits
    differing = (keys[start] ^ last) >> row_bits
    if differing == 0:
        return start + max(1, (stop - start) // (2 * LEAF)) * LEAF
    while differing > 1:
        differing >>= 1
        shift += 1
    return _first_at_least(keys, start, stop, last >> shift << shift)


@kernel
def _split(coordinates: Array, keys: Array, curve_bits: int, row_bits: int) -> tuple[Array, Array, Array, Array, Array]:
    n_dimensions, n_rows = coordinates.shape
    rows, points = np.empty(n_rows, np.int64), np.zeros((n_dimensions, n_rows + LEAF), np.int32)
    for place in range(n_rows):
        rows[place] = keys[place] & ((1 << row_bits) - 1)
    for dimension in range(n_dimensions):
        for place in range(n_rows):
            points[dimension, place] = coordinates[dimension, unsigned(rows[place])]

    nodes, leaves = np.empty((2 * n_rows, 4), np.int32), np.empty(n_rows, np.int32)
    n_nodes = n_leaves = stratum_start = 0
    while stratum_start < n_rows:
        following = (keys[stratum_start] >> curve_bits + row_bits) + 1 << curve_bits + row_bits
        stratum_stop = _first_at_least(keys, stratum_start, n_rows, following)
        pending = [(stratum_start, stratum_stop, -1)]
        while pending:
            start, stop, parent = pending.pop()
            nodes[n_nodes, START], nodes[n_nodes, STOP], nodes[n_nodes, PARENT] = start, stop, parent
            if stop - start > LEAF:
                middle = _middle(keys, start, stop, row_bits)
                pending.append((middle, stop, n_nodes))
                pending.append((start, middle, n_nodes))
            else:
                leaves[n_leaves] = n_nodes
                n_leaves += 1
            n_nodes += 1
        stratum_start = stratum_stop

    boxes = np.empty((n_nodes, n_dimensions, 2), np.int32)
    for node in range(n_nodes - 1, -1, -1):
        _enclose(points, nodes, boxes, node)
    return points, rows, nodes[:n_nodes], boxes, leaves[:n_leaves]


@helper
def _enclose(points: Array, nodes: Array, boxes: Array, node: int) -> None:
    """Fill in a node's box and subtree, once its children have theirs."""
    start, stop = nodes[node, START], nodes[node, STOP]
    if stop - start > LEAF:
        left, right = node + 1, nodes[node + 1, AFTER]
        nodes[node, AFTER] = nodes[right, AFTER]
        for dimension in range(len(points)):
            boxes[node, dimension, 0] = min(boxes[left, dimension, 0], boxes[right, dimension, 0])
            boxes[node, dimension, 1] = max(boxes[left, dimension, 1], boxes[right, dimension, 1])
        return
    nodes[node, AFTER] = node + 1
    for dimension in range(len(points)):
        low = high = points[dimension, start]
        for place in range(start + 1, stop):
            low, high = min(low, points[dimension, unsigned(place)]), max(high, points[dimension, unsigned(place)])
        boxes[node, dimension, 0], boxes[node, dimension, 1] = low, high


@helper
def _box_distances(tree: Tree, query: int, node: int) -> tuple[Any, Any]:
    """From each lane to the nearest and to the farthest corner of a node's box."""
    nearest = farthest = spread(np.int32(0))
    for dimension in range(len(tree.points)):
        here = load(tree.points, dimension * tree.points.shape[1] + query)
        to_low = spread(tree.boxes[unsigned(node), dimension, 0]) - here
        to_high = here - spread(tree.boxes[unsigned(node), dimension, 1])
        nearest, farthest = larger(nearest, larger(to_low, to_high)), smaller(farthest, smaller(to_low, to_high))
    return nearest, magnitude(farthest)


@helper
def _distances(points: Array, query: int, place: int, stop: int) -> tuple[Any, Any, Any, Any]:
    """From each lane to the four points from `place` on. Those from `stop` on are FAR."""
    a = spread(np.int32(0))
    b, c = spread(np.int32(FAR * (place + 1 >= stop))), spread(np.int32(FAR * (place + 2 >= stop)))
    d = spread(np.int32(FAR * (place + 3 >= stop)))
    for dimension in range(len(points)):
        here = load(points, dimension * points.shape[1] + query)
        a = larger(a, magnitude(here - spread(points[dimension, unsigned(place)])))
        b = larger(b, magnitude(here - spread(points[dimension, unsigned(place + 1)])))
        c = larger(c, magnitude(here - spread(points[dimension, unsigned(place + 2)])))
        d = larger(d, magnitude(here - spread(points[dimension, unsigned(place + 3)])))
    return a, b, c, d


@helper
def _visit_nearest(tree: Tree, query: int, node: int, best: Array, live: Any) -> None:
    """Merge the points of a subtree into each lane's sorted `best` distances."""
    nodes, end, last = tree.nodes, tree.nodes[node, AFTER], (len(best) - 1) * LEAF
    while node < end:
        start, stop = nodes[unsigned(node), START], nodes[unsigned(node), STOP]
        if not any_of(below(_box_distances(tree, query, node)[0], load(best, last) & live)):
            node = nodes[unsigned(node), AFTER]
            continue
        for place in range(start, stop if stop - start <= LEAF else start, 4):
            a, b, c, d = _distances(tree.points, query, place, stop)
            for offset in range(0, last + 1, LEAF):
                kept = load(best, offset)
                kept, a = smaller(kept, a), larger(kept, a)
                kept, b = smaller(kept, b), larger(kept, b)
                kept, c = smaller(kept, c), larger(kept, c)
                kept, d = smaller(kept, d), larger(kept, d)
                store(best, offset, kept)
        node += 1


@kernel
def find_radii(tree: Tree, leaves: Array, k: int, radii: Array, closer: Array) -> None:
    """For the rows of some leaves: the distance to the k-th neighbour, and the rows closer than it, self included.

    A stratum of k rows or fewer uses its farthest row, and a row alone gets FAR.
    """
    nodes, best, lanes = tree.nodes, np.empty((k + 1, LEAF), np.int32), np.arange(LEAF).astype(np.int32)
    for leaf in leaves:
        query, size = nodes[leaf, START], nodes[leaf, STOP] - nodes[leaf, START]
        live = below(load(lanes, 0), spread(np.int32(size)))
        for rank in range(k + 1):
            store(best, rank * LEAF, spread(FAR))
        # The leaf itself first, then the sibling of each ancestor, so that near points tighten the bound early.
        node = target = int(leaf)
        while True:
            _visit_nearest(tree, query, target, best, live)
            parent = int(nodes[node, PARENT])
            if parent < 0:
                break
            node, target = parent, int(nodes[node, AFTER]) if node == parent + 1 else parent + 1
        reach = min(k, max(1, nodes[node, STOP] - nodes[node, START] - 1))
        for lane in range(size):
            row, radius, count = unsigned(tree.rows[query + lane]), best[reach, lane], 0
            for rank in range(reach):
                count += best[rank, lane] < radius
            radii[row], closer[row] = radius, count


@kernel
def count_within(tree: Tree, leaves: Array, radii: Array, counts: Array) -> None:
    """For the rows of some leaves: how many rows of the stratum are closer than the row's radius, self included."""
    nodes, lanes = tree.nodes, np.empty(LEAF, np.int32)
    for leaf in leaves:
        query, size = nodes[leaf, START], nodes[leaf, STOP] - nodes[leaf, START]
        for lane in range(LEAF):
            lanes[lane] = radii[unsigned(tree.rows[query + lane])] if lane < size else 0
        radius, total, node = load(lanes, 0), spread(np.int32(0)), int(leaf)
        while nodes[node, PARENT] >= 0:
            node = int(nodes[node, PARENT])
        end = nodes[node, AFTER]
        while node < end:
            start, stop = nodes[unsigned(node), START], nodes[unsigned(node), STOP]
            nearest, farthest = _box_distances(tree, query, node)
            inside = below(farthest, radius)
            if not any_of(below(nearest, radius) - inside):
                total += inside & spread(np.int32(stop - start))
                node = int(nodes[unsigned(node), AFTER])
                continue
            for place in range(start, stop if stop - start <= LEAF else start, 4):
                a, b, c, d = _distances(tree.points, query, place, stop)
                total -= below(a, radius) + below(b, radius) + below(c, radius) + below(d, radius)
            node += 1
        store(lanes, 0, total)
        for lane in range(size):
            counts[unsigned(tree.rows[query + lane])] = lanes[lane]


@kernel
def count_on_line(ascending: Array, keys: Array, radii: Array, counts: Array) -> None:
    """As `count_within`, in one dimension. Keys are coordinates, plus 2^33 times the stratum."""
    # A batch of binary searches advances in step, so that their loads overlap.
    bounds, found = np.empty((2, 2 * SEARCH_BATCH), np.int64)
    for start in range(0, len(keys), SEARCH_BATCH):
        size = min(SEARCH_BATCH, len(keys) - start)
        for i in range(size):
            key, radius = keys[unsigned(start + i)], radii[unsigned(start + i)]
            bounds[i], bounds[unsigned(size + i)], found[i], found[unsigned(size + i)] = (
                key - radius + 1,
                key + radius,
                0,
                0,
            )
        span = len(ascending) + 1
        while span > 1:
            half = span >> 1
            for i in range(2 * size):
                found[i] += half & ((ascending[unsigned(found[i] + half - 1)] - bounds[i]) >> 63)
            span -= half
        for i in range(size):
            counts[unsigned(start + i)] = found[unsigned(size + i)] - found[i]


@kernel
def radii_on_line(ascending: Array, k: int) -> Array:
    """For sorted floats: the distance from each to its k-th neighbour, which is never quite 0."""
    radii, start = np.empty(len(ascending)), 0
    for place, here in enumerate(ascending):
        # The k nearest lie in a window, which slides on while the value that it gains is the nearer.
        while start + k + 1 < len(ascending) and (
            start + k < place or ascending[unsigned(start + k + 1)] - here < here - ascending[unsigned(start)]
        ):
            start += 1
        radii[place] = max(here - ascending[unsigned(start)], ascending[unsigned(start + k)] - here, SMALLEST_FLOAT)
    return radii
