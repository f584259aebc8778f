"""Passes that carry values between orders of the lattice.

In deep orders a run is too short to pay for its loop. So these passes take a *span* at a time: the subsets that differ
only in a *tail* of their lowest members. Each span goes through the first ranks of the tail's own order, so one table
describes them all.
"""

from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from infoscape.kernels.compiler import helper, kernel, signed, unsigned
from infoscape.kernels.lanes import LANES, if_above, load_first, spread, store
from infoscape.kernels.walk import next_run, next_span, run_length
from infoscape.lattice import ranks
from infoscape.lattice.ranks import Array, Block

USUAL_SPAN = 32
LONGEST_TAIL = 12


class _Tails(NamedTuple):
    members: Array
    faces: Array
    binomials: Array


@lru_cache(maxsize=64)
def _tails(n: int, order: int) -> _Tails:
    most = min(order, LONGEST_TAIL)
    size = next((m for m in range(1, most) if comb(n, order) >= USUAL_SPAN * comb(n - m, order - m)), most)
    longest = Block.whole(n - order + size, size)
    members, faces = (table.astype(np.uint32) for table in (longest.subsets(), ranks.face_ranks(longest)))
    return _Tails(members, faces, ranks.binomials(n, order))


def over_members(values: Array, first: Array, count: int, take_maximum: bool) -> Array:
    """The sum or maximum of `values` over the members of `count` subsets, from `first` on."""
    return _over_members(values, _tails(len(values), len(first)), first, count, take_maximum)


def over_faces(values: Array, binomials: Array, first: Array, count: int, take_maximum: bool) -> Array:
    """The sum or maximum of `values`, which are of one order lower, over each subset's faces."""
    return _over_faces(values, _tails(binomials.shape[1] - 1, len(first)), first, count, take_maximum)


@helper
def _fold(left: float, right: float, take_maximum: bool) -> float:
    return (left if left > right else right) if take_maximum else left + right


@helper
def _rank(subset: Array, size: int, binomials: Array) -> int:
    rank = 0
    for slot in range(size):
        rank += binomials[slot + 1, subset[slot]]
    return rank


@helper
def _span_length(subset: Array, tail: int, binomials: Array, place: int, wanted: int) -> int:
    return wanted if len(subset) == tail else min(wanted, binomials[tail, unsigned(subset[tail])] - place)


@kernel
def _over_members(values: Array, tails: _Tails, first: Array, count: int, take_maximum: bool) -> Array:
    subset, out, tail = first.copy(), np.empty(count), tails.members.shape[1]
    of_prefix, of_tail = np.empty(len(subset) + 1), np.empty(len(tails.members))
    nothing = of_prefix[len(subset)] = -np.inf if take_maximum else 0.0
    done, changed, place, n_known = signed(0), len(subset) - 1, _rank(subset, tail, tails.binomials), 0
    while done < count:
        for slot in range(changed, tail - 1, -1):
            of_prefix[slot] = _fold(of_prefix[slot + 1], values[unsigned(subset[slot])], take_maximum)
        length = _span_length(subset, tail, tails.binomials, place, count - done)
        for rank in range(n_known, place + length):
            total = nothing
            for slot in range(tail):
                total = _fold(total, values[tails.members[unsigned(rank), slot]], take_maximum)
            of_tail[unsigned(rank)] = total
        prefix = float(of_prefix[tail])
        for i in range(length):
            out[unsigned(done + i)] = _fold(prefix, of_tail[unsigned(place + i)], take_maximum)
        done, n_known, place = done + length, max(n_known, place + length), 0
        changed = next_span(subset, tail)
    return out


@kernel
def _over_faces(values: Array, tails: _Tails, first: Array, count: int, take_maximum: bool) -> Array:
    subset, out, order, (_, faces, binomials) = first.copy(), np.empty(count + LANES), len(first), tails
    # A face's rank is the subset's own rank plus a shift that only the slots from the dropped one up decide.
    shift, lowered, tail = np.empty(order + 1, np.int64), np.empty(order + 1, np.int64), faces.shape[1]
    rank, place, lowered[order] = _rank(subset, order, binomials), _rank(subset, tail, binomials), 0
    done, changed = signed(0), order - 1
    while done < count:
        for slot in range(changed, tail - 1, -1):
            member = unsigned(subset[slot])
            shift[slot] = lowered[slot + 1] - binomials[slot + 1, member]
            lowered[slot] = shift[slot] + binomials[slot, member]
        stop = done + _span_length(subset, tail, binomials, place, count - done)
        for i in range(done, stop, LANES):
            totals = spread(-np.inf if take_maximum else 0.0)
            for slot in range(tail, order):
                more = load_first(values, rank + i + shift[unsigned(slot)], stop - i)
                totals = if_above(totals, more, totals, more) if take_maximum else totals + more
            store(out, i, totals)
        with_prefix = unsigned(rank + done - place + lowered[tail])
        for i in range(done, stop):
            total, row = out[unsigned(i)], unsigned(place + i - done)
            for slot in range(tail):
                total = _fold(total, values[with_prefix + faces[row, slot]], take_maximum)
            out[unsigned(i)] = total
        done, place, changed = stop, 0, next_span(subset, tail)
    return out[:count]


@kernel
def ranks_of_parts(subsets: Array, masks: Array, binomials: Array) -> Array:
    """The rank of each mask of each subset, whose members may come in any order."""
    out, ascending = np.empty((len(masks), len(subsets)), np.int64), np.empty(subsets.shape[1], np.int64)
    for index in range(len(subsets)):
        subset = subsets[index]
        for slot, member in enumerate(subset):
            place = 0
            for other in subset:
                place += other < member
            ascending[unsigned(place)] = slot
        for which in range(len(masks)):
            rank = size = 0
            for place in range(len(subset)):
                at = unsigned(ascending[place])
                is_inside = masks[which, at]
                size += is_inside
                rank += is_inside * binomials[unsigned(size), unsigned(subset[at])]
            out[which, index] = rank
    return out


@kernel
def relabelled_ranks(labels: Array, binomials: Array, first: Array, count: int) -> Array:
    """The ranks that `count` subsets have once each member m is renamed `labels[m]`."""
    subset, out, order = first.copy(), np.empty(count, np.int64), len(first)
    prefix, around = np.empty(order - 1, np.int64), np.zeros(order, np.int64)
    done = 0
    while done < count:
        for slot in range(order - 1):
            label, place = labels[subset[slot + 1]], 0
            for other in range(1, order):
                place += labels[unsigned(subset[unsigned(other)])] < label
            prefix[place] = label
        # around[p] is the prefix's share of the rank when the last member lands in place p.
        around[0] = 0
        for place in range(order - 1):
            around[0] += binomials[place + 2, prefix[place]]
        for place in range(order - 1):
            label = prefix[place]
            around[place + 1] = around[place] + binomials[place + 1, label] - binomials[place + 2, label]
        length = run_length(subset, count - done)
        for i in range(length):
            label, place = labels[unsigned(subset[0] + i)], 0
            for slot in range(order - 1):
                place += prefix[unsigned(slot)] < label
            out[unsigned(done + i)] = around[unsigned(place)] + binomials[unsigned(place + 1), unsigned(label)]
        done += length
        next_run(subset)
    return out
