"""Runs kernels written for `cupyx.jit`. A thread is a greenlet, and runs alone from one barrier to the next.

Threads take their turns in a random order, so that a missing barrier shows. Every index is checked, and shared memory
starts as garbage.
"""

import random
from types import SimpleNamespace

import numpy as np
from greenlet import getcurrent, greenlet

from simulated.arrays import DeviceArray, garbage

MOST_SHARED_BYTES = 48 * 1024

launched = set()
"""Each kernel that has run, with the types of its arguments: dtype, dimensions (None for a scalar), contiguity."""
_turns = random.Random(0)


class Checked:
    """An array inside a kernel, where a negative index is as wrong as a large one."""

    def __init__(self, memory):
        self.memory, self.shape = memory, memory.shape

    def __len__(self):
        return len(self.memory)

    def __getitem__(self, index):
        found = self.memory[_not_negative(index)]
        return Checked(found) if isinstance(found, np.ndarray) else found

    def __setitem__(self, index, value):
        self.memory[_not_negative(index)] = value


def _not_negative(index):
    if (min(index) if type(index) is tuple else index) < 0:
        raise IndexError(index)
    return index


def name_of(function):
    """It tells apart the kernels that one function makes."""
    return function.__module__, function.__name__, *(cell.cell_contents for cell in function.__closure__ or ())


def type_of(argument):
    if isinstance(argument, DeviceArray):
        return argument.memory.dtype, argument.ndim, argument.memory.flags.c_contiguous
    assert isinstance(argument, np.generic), f"The type of {argument!r} would depend on its value."
    return argument.dtype, None, None


class Kernel:
    def __init__(self, function):
        self.function = function

    def __call__(self, grid, block, arguments, shared_mem):
        assert 0 < grid[0] < 2**31
        assert 0 < block[0] <= 1024
        assert 0 <= shared_mem <= MOST_SHARED_BYTES
        launched.add((name_of(self.function), tuple(map(type_of, arguments))))
        self.run(grid[0], block[0], arguments, shared_mem)

    def run(self, n_blocks, n_threads, arguments, shared_bytes):
        arguments = [Checked(each.memory) if isinstance(each, DeviceArray) else each for each in arguments]

        def thread():
            with np.errstate(all="ignore"):
                self.function(*arguments)

        for index in _turns.sample(range(n_blocks), n_blocks):
            block = SimpleNamespace(index=index, size=n_threads, shared_bytes=shared_bytes, shared=None, offers={})
            threads = [greenlet(thread) for _ in range(n_threads)]
            for number, each in enumerate(threads):
                each.number, each.block = number, block
            _take_turns(threads)


def _take_turns(threads):
    """A thread that stops hands back the range of threads that it waits for."""
    ready, waiting = list(threads), {}
    while ready:
        thread = ready.pop(_turns.randrange(len(ready)))
        if (company := thread.switch()) is not None:
            waiting.setdefault(company, []).append(thread)
            if len(waiting[company]) == len(company):
                ready += waiting.pop(company)
    assert not waiting, "Some threads never reached a barrier."


class _Jit:
    warpsize = 2
    threadIdx = property(lambda _: SimpleNamespace(x=np.uint32(getcurrent().number)))  # noqa: N815
    blockIdx = property(lambda _: SimpleNamespace(x=np.uint32(getcurrent().block.index)))  # noqa: N815
    blockDim = property(lambda _: SimpleNamespace(x=np.uint32(getcurrent().block.size)))  # noqa: N815

    def rawkernel(self, device):
        return (lambda function: function) if device else Kernel

    def syncthreads(self):
        getcurrent().parent.switch(range(getcurrent().block.size))

    def shared_memory(self, dtype, size):
        assert size is None
        if (block := getcurrent().block).shared is None:
            block.shared = Checked(garbage(block.shared_bytes // np.dtype(dtype).itemsize, dtype))
        return block.shared

    def shfl_xor_sync(self, mask, value, step):
        thread = getcurrent()
        first = thread.number - thread.number % self.warpsize
        warp = range(first, first + self.warpsize)
        thread.block.offers[thread.number] = value
        thread.parent.switch(warp)
        value = thread.block.offers[thread.number ^ int(step)]
        thread.parent.switch(warp)
        return value

    def atomic_add(self, array, index, value):
        array[index] += value

    def atomic_cas(self, array, index, expected, value):
        if (old := array[index]) == expected:
            array[index] = value
        return old


jit = _Jit()
