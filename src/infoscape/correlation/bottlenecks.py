"""The narrowest middle layer that still reconstructs standardised columns. Arrays here are rows by columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from infoscape.correlation.networks import Network, ignoring, is_clearly_lower, seeds, trained
from infoscape.data.columns import Array
from infoscape.estimators.samples import untied
from infoscape.kernels.schur import SINGULAR_SHARE

DROPPED_SHARE = 0.4
"""An axis is dropped when it holds less than this share of what it holds on shuffled columns."""
BENT_SHARE = 0.15
"""The same for a network, which can save much of an axis just by winding to and fro across it."""
NEGLIGIBLE = 0.01
"""Of one output's variance."""
WINDING = 0.25
"""A network that loses less of a column's variance than this on shuffled rows has learned nothing about them."""
SHUFFLES = STARTS = 3
GUIDED_ITERATIONS, FIRST_ITERATIONS, ITERATIONS = 150, 300, 1200
NEIGHBOURS, GUIDE_SPREAD = 10, 0.5
MOST_ROWS = 1000

Examples = tuple[Array, Array]
"""Inputs and their outputs."""


class Search(NamedTuple):
    width: int
    matrix: Array
    errors: Array
    """The share of the outputs' variance that is lost, at each width from 0."""
    shuffled_errors: Array
    """The same on shuffled columns."""


def linear_autoencoder(values: Array, width: int | None, rng: np.random.Generator) -> Search:
    """The optimum is the projector on the top principal axes, so nothing is trained."""
    variances, axes = _principal_axes(values)
    chance = np.mean([_principal_axes(rng.permuted(values, axis=0))[0] for _ in range(SHUFFLES)], axis=0)
    if width is None:
        width = int(np.flatnonzero(variances > np.maximum(DROPPED_SHARE * chance, SINGULAR_SHARE * len(axes)))[-1]) + 1
    return Search(width, _lambdas_of(axes[:, :width]), _lost(variances), _lost(chance))


def nonlinear_autoencoder(values: Array, width: int | None, rng: np.random.Generator) -> Search:
    """Networks try each width up to the linear one. Where one does no better than the projector, that stands."""
    linear, size = linear_autoencoder(values, width, rng), values.shape[1]
    # Ties would leave separate sheets, which a network joins at any slant.
    spread = untied(rng.permutation(values)[: 3 * MOST_ROWS].T, rng).T
    seen, held = _seen_and_held(spread, rng, MOST_ROWS)
    shuffled = np.column_stack([rng.choice(column, MOST_ROWS) for column in spread.T])
    axes, guide = _principal_axes(seen)[1], _unrolled(seen, linear.width)
    errors, chance, networks = linear.errors.copy(), linear.shuffled_errors.copy(), {}
    for middle in range(1, linear.width + 1) if width is None else [width]:
        if errors[middle] * size > NEGLIGIBLE:
            network, lost = _best_network((seen, seen), (held, held), middle, rng, guide)
            # A few held-out rows can be easier than most by luck.
            error = max(lost.mean(), _squares(network(seen) - seen).mean()) / size
            if error < errors[middle] and is_clearly_lower(lost, _squares(held @ axes[:, middle:])):
                networks[middle], errors[middle:] = network, np.minimum(errors[middle:], error)
                # A curve that merely winds through all of the space reconstructs shuffled rows as well.
                chance[middle:] = np.minimum(chance[middle:], _squares(network(shuffled) - shuffled).mean() / size)
    width = width or _narrowest(errors * size, chance * size, linear.width)
    # At the linear width, a network that saves little has only bent to follow noise.
    if width not in networks or (width == linear.width and errors[width] > linear.errors[width] / 2):
        return Search(width, _lambdas_of(_principal_axes(values)[1][:, :width]), errors, chance)
    # A trained network may project obliquely, which gives false entries. Its tangent space is what it has learned.
    tangents = np.linalg.svd(networks[width].slopes(held))[2][:, :width]
    return Search(width, _mean_size(_lambdas_of(tangents.mT)), errors, chance)


def _narrowest(lost: Array, chance: Array, width: int) -> int:
    """Narrow while the next axis costs next to nothing, or far less than it costs on shuffled rows."""
    while width > 1:
        # Shuffling also undoes the axes already dropped, each of which holds about one column's variance.
        shuffled_cost = min(chance[width - 1] - (len(lost) - 1 - width), 1)
        if lost[width - 1] - lost[width] >= max(BENT_SHARE * shuffled_cost, NEGLIGIBLE) or chance[width - 1] < WINDING:
            break
        width -= 1
    return width


def encoder(inputs: Array, outputs: Array, nonlinear: bool, width: int | None, rng: np.random.Generator) -> Search:
    """The narrowest width that predicts held-out rows as well as any. The matrix holds its slopes."""
    parts = _seen_and_held(np.hstack([inputs, outputs]), rng, MOST_ROWS if nonlinear else None)
    seen, held = ((part[:, : inputs.shape[1]], part[:, inputs.shape[1] :]) for part in parts)
    reduced, refitted, fits = _reduced_rank(*seen), _reduced_rank(inputs, outputs), []
    for middle in range(min(inputs.shape[1], outputs.shape[1]) + 1):
        fits.append((_squares(held[1] - held[0] @ reduced(middle)), refitted(middle)))
        if nonlinear and middle:
            network, lost = _best_network(seen, held, middle, rng)
            if is_clearly_lower(lost, fits[-1][0]):
                fits[-1] = lost, _mean_size(network.slopes(held[0]))
    errors = np.array([lost.mean() for lost, _ in fits])
    if width is None:
        best = fits[errors.argmin()][0]
        width = next(k for k, (lost, _) in enumerate(fits) if not is_clearly_lower(best + NEGLIGIBLE, lost))
    return Search(width, fits[width][1], errors / errors[0], np.ones(len(errors)))


def _reduced_rank(inputs: Array, outputs: Array) -> Callable[[int], Array]:
    """The best linear map of each rank."""
    full = np.linalg.lstsq(inputs, outputs, rcond=np.sqrt(SINGULAR_SHARE))[0]
    axes = _principal_axes(inputs @ full)[1]
    return lambda rank: full @ axes[:, :rank] @ axes[:, :rank].T


def _best_network(
    seen: Examples, held: Examples, width: int, rng: np.random.Generator, guide: Array | None = None
) -> tuple[Network, Array]:
    """The best of a few short starts, trained at length, and its squared error on each held-out row.

    One start has its middle layer follow the `guide`, if there is one.
    """
    outer = max(16, 2 * seen[0].shape[1])

    def fit(start: int | Network, iterations: int) -> tuple[Network, Array]:
        network = trained(*seen, [outer, width, outer], iterations, start)
        return network, _squares(network(held[0]) - held[1])

    starts: list[int | Network] = [*seeds(rng, STARTS)]
    if guide is not None:
        seed = seeds(rng, 1)[0]
        inner = trained(seen[0], GUIDE_SPREAD * guide[:, :width], [outer], GUIDED_ITERATIONS, seed)
        rest = trained(np.tanh(inner(seen[0])), seen[1], [outer], GUIDED_ITERATIONS, seed)
        starts[0] = Network(inner.weights + rest.weights, inner.biases + rest.biases)
    best = min((fit(start, FIRST_ITERATIONS) for start in starts), key=lambda result: result[1].mean())
    if best[1].mean() < NEGLIGIBLE:
        return best
    return min(best, fit(best[0], ITERATIONS), key=lambda result: result[1].mean())


def _unrolled(values: Array, width: int) -> Array:
    """Standardised coordinates along the rows' own surface. From a random start, a network often folds that surface."""
    from scipy.sparse import SparseEfficiencyWarning
    from sklearn.manifold import Isomap

    with ignoring(UserWarning, SparseEfficiencyWarning):  # rows in separate clusters are joined, with a warning
        coordinates = Isomap(n_neighbors=NEIGHBOURS, n_components=width, eigen_solver="dense").fit_transform(values)
    return coordinates / np.maximum(coordinates.std(axis=0), SINGULAR_SHARE)


def _seen_and_held(values: Array, rng: np.random.Generator, most: int | None) -> tuple[Array, Array]:
    held, seen = np.split(rng.permutation(values), [len(values) // 3])
    return seen[:most], held[:most]


def _principal_axes(values: Array) -> tuple[Array, Array]:
    """The variance along each axis, largest first. With more columns than rows, only the rows' span has axes."""
    if len(values) < values.shape[1]:
        _, lengths, axes = np.linalg.svd(values, full_matrices=False)
        return np.pad(lengths**2 / len(values), (0, values.shape[1] - len(values))), axes.T
    variances, axes = np.linalg.eigh(values.T @ values / len(values))
    return np.maximum(variances[::-1], 0), axes[:, ::-1]


def _lost(variances: Array) -> Array:
    return np.append(np.cumsum(variances[::-1])[::-1], 0) / variances.sum()


def _squares(residuals: Array) -> Array:
    return np.vecdot(residuals, residuals)


def _lambdas_of(axes: Array) -> Array:
    """sqrt(2 W_ij W_ji / (W_ii^2 + W_jj^2)), signed like W_ij, where W projects on these orthonormal axes."""
    projectors = axes @ axes.mT
    own = np.diagonal(projectors, axis1=-2, axis2=-1) ** 2
    scales = np.sqrt(own[..., :, None] / 2 + own[..., None, :] / 2)
    scales[scales <= SINGULAR_SHARE] = np.inf
    projectors /= scales
    np.einsum("...ii->...i", projectors)[:] = 1
    return np.clip(projectors, -1, 1, out=projectors)


def _mean_size(matrices: Array) -> Array:
    """The mean size over rows, with the sign of the mean, so that a slope that turns does not cancel."""
    return np.copysign(np.abs(matrices).mean(axis=0), matrices.mean(axis=0))
