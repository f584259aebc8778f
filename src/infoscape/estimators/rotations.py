"""The linear step of a Gaussianization layer: whiten along the principal axes, then turn."""

import numpy as np

from infoscape.data.columns import Array
from infoscape.estimators.steps import Linear
from infoscape.kernels.schur import SINGULAR_SHARE

ROTATIONS = ("ica", "pca", "random")
ICA_TOLERANCE = 1e-4
LEAST_INFORMATION = 1.1


def whitening(values: Array) -> Linear:
    centre = values.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(values @ values.T / values.shape[1] - centre * centre.T)
    return Linear(centre, (axes / np.sqrt(np.maximum(variances, SINGULAR_SHARE * variances[-1]))).T)


def random_rotation(values: Array, rng: np.random.Generator) -> Linear:
    centre, matrix = whitening(values)
    return Linear(centre, _orthogonal(rng.normal(size=matrix.shape)) @ matrix)


def independent_components(values: Array, rng: np.random.Generator, most_iterations: int) -> Linear:
    """Symmetric FastICA with the log-cosh contrast. Single precision is enough, as any rotation is a valid one."""
    start = random_rotation(values, rng)
    white = start.forward(values).astype(np.float32)
    rotation, bent = np.eye(len(white)), np.empty_like(white)
    for _ in range(most_iterations):
        np.tanh(np.matmul(rotation.astype(np.float32), white, out=bent), out=bent)
        slopes = white.shape[1] - np.vecdot(bent, bent)
        previous, rotation = rotation, _orthogonal(bent @ white.T - slopes[:, None] * rotation)
        if np.abs(np.vecdot(rotation, previous)).min() > 1 - ICA_TOLERANCE:
            break
    return Linear(start.centre, rotation @ start.matrix)


def sharpened(values: Array, unmixing: Linear) -> Linear:
    """One Newton step on the likelihood of independent sources, which frees them from being exactly uncorrelated.

    Each source's score function is fitted on a small basis, after Pham and Garat. Its steep member finds hard edges.
    """
    sources = unmixing.forward(values)
    deviations = sources.std(axis=1, keepdims=True)
    sources /= deviations
    scores = np.array([_fitted_score(source) for source in sources])
    gradient = scores @ sources.T / values.shape[1]
    np.fill_diagonal(gradient, 0)
    # A normal source has information 1, and two of those would leave the step undetermined.
    information = np.maximum(np.vecdot(scores, scores) / values.shape[1], LEAST_INFORMATION)
    step = (gradient * information - gradient.T) / (np.outer(information, information) - 1)
    return Linear(unmixing.centre, (np.eye(len(step)) - step) @ (unmixing.matrix / deviations))


def _fitted_score(source: Array) -> Array:
    bent, unit = np.tanh(2 * source), source / np.abs(source).max()
    steep = np.square(np.square(np.square(unit)))
    basis = np.array([source, bent, steep * unit])
    slopes = [1, 2 - 2 * np.mean(bent**2), 9 * steep.mean() / np.abs(source).max()]
    return np.linalg.lstsq(basis @ basis.T / len(source), slopes)[0] @ basis


def _orthogonal(matrix: Array) -> Array:
    """The nearest orthogonal matrix."""
    left, _, right = np.linalg.svd(matrix)
    return left @ right
