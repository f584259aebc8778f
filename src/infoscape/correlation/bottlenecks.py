"""The narrowest middle layer that still reconstructs standardised columns. Arrays here are rows by columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from infoscape.correlation.networks import Network, is_clearly_lower, seeds, trained
from infoscape.data.columns import Array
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
FIRST_ITERATIONS, ITERATIONS = 300, 1500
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
    seen, held = _seen_and_held(values, rng, MOST_ROWS)
    shuffled = np.column_stack([rng.choice(column, MOST_ROWS) for column in values.T])
    axes = _principal_axes(seen)[1]
    errors, chance, networks = linear.errors.copy(), linear.shuffled_errors.copy(), {}
    for middle in range(1, linear.width + 1) if width is None else [width]:
        if errors[middle] * size > NEGLIGIBLE:
            network, lost = _best_network((seen, seen), (held, held), middle, rng)
            # A few held-out rows can be easier than most by luck.
            error = max(lost.mean(), _squares(network(seen) - seen).mean()) / size
            if error < errors[middle] and is_clearly_lower(lost, _squares(held @ axes[:, middle:])):
                networks[middle], errors[middle:] = network, np.minimum(errors[middle:], error)
                # A curve that merely winds through all of the space reconstructs shuffled rows as well.
                chance[middle:] = np.minimum(chance[middle:], _squares(network(shuffled) - shuffled).mean() / size)
    width = width or _narrowest(errors * size, chance * size, linear.width)
    if width not in networks:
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


def _best_network(seen: Examples, held: Examples, width: int, rng: np.random.Generator) -> tuple[Network, Array]:
    """The best of a few short starts, trained at length, and its squared error on each held-out row."""
    outer = max(16, 2 * seen[0].shape[1])

    def fit(seed: int, iterations: int) -> tuple[Network, Array]:
        network = trained(*seen, [outer, width, outer], iterations, seed)
        return network, _squares(network(held[0]) - held[1])

    starts = {seed: fit(seed, FIRST_ITERATIONS) for seed in seeds(rng, STARTS)}
    best = min(starts, key=lambda seed: starts[seed][1].mean())
    if starts[best][1].mean() < NEGLIGIBLE:
        return starts[best]
    return min(starts[best], fit(best, ITERATIONS), key=lambda result: result[1].mean())


def _seen_and_held(values: Array, rng: np.random.Generator, most: int | None) -> tuple[Array, Array]:
    held, seen = np.split(rng.permutation(values), [len(values) // 3])
    return seen[:most], held[:most]


def _principal_axes(values: Array) -> tuple[Array, Array]:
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
    scales = np.sqrt((own[..., :, None] + own[..., None, :]) / 2)
    lambdas = np.divide(projectors, scales, out=np.zeros_like(projectors), where=scales > SINGULAR_SHARE)
    return np.where(np.eye(own.shape[-1], dtype=bool), 1, np.clip(lambdas, -1, 1))


def _mean_size(matrices: Array) -> Array:
    """The mean size over rows, with the sign of the mean, so that a slope that turns does not cancel."""
    return np.copysign(np.abs(matrices).mean(axis=0), matrices.mean(axis=0))
