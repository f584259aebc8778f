"""Increasing piecewise-linear maps, one for each row of an array."""

import numpy as np

from infoscape.data.columns import Array
from infoscape.kernels.compiler import kernel, unsigned


@kernel
def through_curves(values: Array, sources: Array, targets: Array, log_slopes: Array) -> Array:
    """Map each row from its source knots to its target knots. The outer segments go on for ever.

    Unless `log_slopes` is empty, the log of each slope is added to it at the value's place in its row.
    """
    mapped = np.empty(values.shape)
    segments = np.empty(values.shape[1], np.uintp)
    for row in range(len(values)):
        line, knots, images = values[row], sources[row], targets[row]
        slopes = (images[1:] - images[:-1]) / (knots[1:] - knots[:-1])
        # All values take each step of a binary search together, so no step waits for the last or branches.
        segments[:] = 0
        span = len(slopes)
        while span > 1:
            half = unsigned(span // 2)
            for i in range(len(line)):
                segments[i] += half * unsigned(line[i] >= knots[segments[i] + half])
            span -= span // 2
        for i in range(len(line)):
            mapped[row, i] = images[segments[i]] + slopes[segments[i]] * (line[i] - knots[segments[i]])
        if len(log_slopes):
            logs = np.log(slopes)
            for i in range(len(line)):
                log_slopes[i] += logs[segments[i]]
    return mapped
