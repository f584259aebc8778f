"""The general counting kernel: any list of subsets, any terms, weights and gaps.

A thread block takes a stretch of subsets, one at a time, and its threads share out the rows. Each row has a key for
its cell in the prefix, which lasts for a run. The cells are counted by atomic adds: in place if the table has a slot
for every key, and else through a hash.
"""

from typing import Any, NamedTuple

import cupy
from cupyx import jit
from numpy import int32, int64, uint32, uint64

from infoscape.kernels.cuda import MOST_KEYS, compiler
from infoscape.kernels.cuda.compiler import Value, launch, rawkernel
from infoscape.lattice.ranks import Array

MOST_SHARED_SLOTS = 4096
MOST_STRETCHES = 8192
MOST_WORKSPACE = 2**28
EMPTY = -1
_GOLDEN_RATIO = uint32(0x9E3779B1)


class Table(NamedTuple):
    """On the card."""

    codes: Array
    """A row for each member. A gap is negative."""
    levels: Array
    weights: Array
    terms: Array
    """They cover any count."""


def cell_sums(table: Table, strata: Array, n_strata: int, subsets: Array, mask: Array, most_levels: int) -> Array:
    """Two rows: each subset's sum of cell terms, and its lone rows times 2^32 plus its rows.

    The cells are those of the strata and the slots in `mask`, which is on the host. Only rows that are complete in the
    subset count. `most_levels` times `n_strata`, or times four times the rows, must not pass MOST_KEYS.
    """
    n_rows, count = len(strata), subsets.shape[1]
    # A power of two: a slot for every cell, or a hash table that the rows fill by half at most.
    n_slots = 1 << (min(n_strata * most_levels ** int(mask.sum()), 2 * n_rows) - 1).bit_length()
    is_shared = n_slots <= MOST_SHARED_SLOTS
    n_stretches = max(1, min(count, MOST_STRETCHES, MOST_WORKSPACE // (n_rows + 2 * n_slots)))
    keys, out = cupy.empty((n_stretches, n_rows), int32), cupy.zeros((2, count), uint64)
    tables = cupy.empty((n_stretches, 1 if is_shared else 2 * n_slots), int32)
    sizes = int32(n_strata), int32(n_slots), int64(MOST_KEYS // most_levels), int32(-(-count // n_stretches))
    arguments = *table, strata, subsets, cupy.asarray(mask), *sizes, keys, tables, out
    launch(_KERNELS[is_shared], n_stretches * compiler.THREADS, *arguments, shared_bytes=8 * n_slots * is_shared)
    return out.view(int64)


@rawkernel(device=True)
def _has_new_prefix(subsets: Value, index: Value, first: Value) -> Value:
    if index == first:
        return True
    for slot in range(1, int32(len(subsets))):  # noqa: SIM110 (a kernel has no `any`)
        if subsets[slot, index] != subsets[slot, index - 1]:
            return True
    return False


@rawkernel(device=True)
def _joined(key: Value, code: Value, size: Value) -> Value:
    """A member of size 1 only drops its gaps."""
    if key < 0 or code < 0:
        return EMPTY
    return key * size + int32(code) if size > 1 else key


@rawkernel(device=True)
def _claimed_slot(slots: Value, n_slots: Value, key: Value) -> Value:
    slot = int32((uint64(uint32(key) * _GOLDEN_RATIO) * uint64(n_slots)) >> uint64(32))
    owner = jit.atomic_cas(slots, slot, EMPTY, key)
    while owner != EMPTY and owner != key:
        slot = (slot + 1) & (n_slots - 1)
        owner = jit.atomic_cas(slots, slot, EMPTY, key)
    return slot


@rawkernel(device=True)
def _empty(slots: Value, n_slots: Value) -> None:
    jit.syncthreads()
    for slot in range(int32(jit.threadIdx.x), n_slots, int32(jit.blockDim.x)):
        slots[slot] = EMPTY
        slots[n_slots + slot] = 0
    jit.syncthreads()


@rawkernel(device=True)
def _add_up(out: Value, which: Value, index: Value, value: Value) -> None:
    """Add the values of all threads. Sums wrap, so a negative one survives as unsigned."""
    step = jit.warpsize >> 1
    while step > 0:
        value += jit.shfl_xor_sync(0xFFFFFFFF, value, step)
        step >>= 1
    if int32(jit.threadIdx.x) & (jit.warpsize - 1) == 0:
        jit.atomic_add(out, (which, index), uint64(value))


@rawkernel(device=True)
def _drain(slots: Value, n_slots: Value, n_used: Value, terms: Value, out: Value, index: Value) -> None:
    """Sum over the cells, and leave the table empty."""
    total = int64(0)
    tally = int64(0)
    jit.syncthreads()
    for slot in range(int32(jit.threadIdx.x), n_used, int32(jit.blockDim.x)):
        count = slots[n_slots + slot]
        total += terms[count]
        tally += (int64(count == 1) << 32) + count
        slots[slot] = EMPTY
        slots[n_slots + slot] = 0
    _add_up(out, 0, index, total)
    _add_up(out, 1, index, tally)
    jit.syncthreads()


def _kernel(is_shared: bool) -> Any:
    """`slots` holds the key of each slot, and then its count. `is_shared` says where, as the kernel is compiled."""

    @rawkernel()
    def count_cells(
        codes: Value,
        levels: Value,
        weights: Value,
        terms: Value,
        strata: Value,
        subsets: Value,
        mask: Value,
        n_strata: Value,
        n_slots: Value,
        most_span: Value,
        stretch: Value,
        keys: Value,
        tables: Value,
        out: Value,
    ) -> None:
        own = int32(jit.blockIdx.x)
        if is_shared:  # noqa: SIM108 (the two differ in type)
            slots = jit.shared_memory(int32, None)
        else:
            slots = tables[own]
        thread = int32(jit.threadIdx.x)
        threads = int32(jit.blockDim.x)
        n_rows = int32(len(strata))
        span = int64(0)
        _empty(slots, n_slots)
        first = own * stretch
        for index in range(first, min(first + stretch, int32(subsets.shape[1]))):
            if _has_new_prefix(subsets, index, first):
                # A row's key is only ever touched by one thread, so it needs no barrier.
                span = int64(n_strata)
                for row in range(thread, n_rows, threads):
                    keys[own, row] = strata[row]
                for slot in range(1, int32(len(subsets))):
                    member = subsets[slot, index]
                    size = levels[member] if mask[slot] else 1
                    span *= size
                    for row in range(thread, n_rows, threads):
                        key = _joined(keys[own, row], codes[member, row], size)
                        if span > most_span and key >= 0:  # one more member could overflow, so renumber
                            key = _claimed_slot(slots, n_slots, key)
                        keys[own, row] = key
                    if span > most_span:
                        span = int64(n_slots)
                        _empty(slots, n_slots)
            member = subsets[0, index]
            size = levels[member] if mask[0] else 1
            for row in range(thread, n_rows, threads):
                key = _joined(keys[own, row], codes[member, row], size)
                if key >= 0:
                    if span * size > n_slots:
                        key = _claimed_slot(slots, n_slots, key)
                    jit.atomic_add(slots, n_slots + key, weights[row])
            _drain(slots, n_slots, int32(min(span * size, int64(n_slots))), terms, out, index)

    return count_cells


_KERNELS = _kernel(False), _kernel(True)
