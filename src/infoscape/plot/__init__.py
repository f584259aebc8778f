"""Figures. Each function takes and returns Matplotlib axes, and never calls `show`."""

from infoscape.plot.figures import (
    complex, paths, persistence,
    entropy_energy,
    extreme,
    histograms,
    hits,
    image,
    landscape,
    matrix,
    mean_path,
    network,
    scatter,
    undersampling,
)

__all__ = [
    "complex", "paths", "persistence",
    "entropy_energy",
    "extreme",
    "histograms",
    "hits",
    "image",
    "landscape",
    "matrix",
    "mean_path",
    "network",
    "scatter",
    "undersampling",
]
