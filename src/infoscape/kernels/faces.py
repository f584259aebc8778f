"""Passes that carry values between orders of the lattice."""

import numpy as np

from infoscape.kernels.compiler import helper, kernel, unsigned
from infoscape.kernels.walk import next_run, run_length
from infoscape.lattice.ranks import Array


@helper
def _fold(left: float, right: float, take_maximum: bool) -> float:
    return max(left, right) if take_maximum else left + right


@kernel
def over_members(values: Array, first: Array, count: int, take_maximum: bool) -> Array:
    """The sum or maximum of `values` over the members of `count` subsets, from `first` on."""
    subset, out = first.copy(), np.empty(count)
    partial = np.full(len(subset) + 1, -np.inf if take_maximum else 0.0)
    done, changed = 0, len(subset) - 1
    while done < count:
        for slot in range(changed, 0, -1):
            partial[slot] = _fold(partial[slot + 1], values[unsigned(subset[slot])], take_maximum)
        length, lowest, prefix = run_length(subset, count - done), subset[0], partial[1]
        for i in range(length):
            out[unsigned(done + i)] = _fold(prefix, values[unsigned(lowest + i)], take_maximum)
        done += length
        changed = next_run(subset)
    return out


@kernel
def over_faces(values: Array, binomials: Array, first: Array, count: int, take_maximum: bool) -> Array:
    """The sum or maximum of `values`, which are of one order lower, over each subset's faces."""
    subset, out, order = first.copy(), np.empty(count), len(first)
    # A face's rank is the subset's own rank plus a shift that only the slots from the dropped one up decide.
    shift, lowered = np.zeros(order + 1, np.int64), np.zeros(order + 1, np.int64)
    rank = 0
    for slot in range(order):
        rank += binomials[slot + 1, subset[slot]]
    done, changed = 0, order - 1
    while done < count:
        for slot in range(changed, 0, -1):
            member = unsigned(subset[slot])
            shift[slot] = lowered[slot + 1] - binomials[slot + 1, member]
            lowered[slot] = shift[slot] + binomials[slot, member]
        length = run_length(subset, count - done)
        prefix = values[unsigned(rank + done - subset[0] + lowered[1])]
        for i in range(done, done + length):
            total = prefix
            for slot in range(1, order):
                total = _fold(total, values[unsigned(rank + i + shift[unsigned(slot)])], take_maximum)
            out[unsigned(i)] = total
        done += length
        if done < count:
            changed = next_run(subset)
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
