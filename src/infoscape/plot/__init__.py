"""Figures. Each function takes and returns Matplotlib axes, and never calls `show`."""

from infoscape.plot.correlations import (
    autoencoder_correlation,
    bottleneck,
    dependence_split,
    gaussianization,
    integrated_correlation,
)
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
    "autoencoder_correlation",
    "bottleneck",
    "complex",
    "dependence_split",
    "entropy_energy",
    "extreme",
    "gaussianization",
    "histograms",
    "hits",
    "image",
    "integrated_correlation",
    "landscape",
    "matrix",
    "mean_path",
    "network",
    "paths",
    "persistence",
    "scatter",
    "undersampling",
]
