"""Figures. Each function takes and returns Matplotlib axes, and never calls `show`."""

from infoscape.plot.figures import (
    complex,
    entropy_energy,
    extreme,
    histograms,
    hits,
    image,
    landscape,
    matrix,
    mean_path,
    network,
    paths,
    persistence,
    scatter,
    undersampling,
)

__all__ = [
    "complex",
    "entropy_energy",
    "extreme",
    "histograms",
    "hits",
    "image",
    "landscape",
    "matrix",
    "mean_path",
    "network",
    "paths",
    "persistence",
    "scatter",
    "undersampling",
]
