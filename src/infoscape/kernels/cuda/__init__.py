"""Kernels for an NVIDIA GPU, in the subset of Python that `cupyx.jit` compiles. Importing one imports CuPy.

A variable keeps the type of its first value, a bare integer has 32 bits, and a bare float is single precision.
"""

SHARED_BYTES = 48 * 1024
"""What any card gives a thread block without being asked for more."""
MOST_KEYS = 2**31 - 1
