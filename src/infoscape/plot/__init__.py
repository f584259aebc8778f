"""Figures. Each function takes and returns Matplotlib axes, and never calls `show`."""

from infoscape.plot.figures import (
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
