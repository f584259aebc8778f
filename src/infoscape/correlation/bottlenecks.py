"""The narrowest middle layer that still reconstructs standardised columns. Arrays here are rows by columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from infoscape.correlation.networks import Network, is_clearly_lower, trained
from infoscape.data.columns import Array
from infoscape.kernels.schur import SINGULAR_SHARE

DROPPED_SHARE = 0.4
"""An axis is dropped when it holds less than this share of what it holds on shuffled columns."""
NEGLIGIBLE = 0.01
"""Of one output's variance."""
SHUFFLES, RESTARTS, ITERATIONS = 3, 2, 300
MOST_ROWS = 1000


class Search(NamedTuple):
    width: int
    matrix: Array
    errors: Array
    """The share of the outputs' variance that is lost, at each width from 0."""
    shuffled_errors: Array
    """The same on shuffled columns; NaN where the search did not need it."""


def linear_autoencoder(values: Array, width: int | None, rng: np.random.Generator) -> Search:
    """The optimum is the projector on the top principal axes, so nothing is trained."""
    variances, axes = _principal_axes(values)
    chance = np.mean([_principal_axes(rng.permuted(values, axis=0))[0] for _ in range(SHUFFLES)], axis=0)
    if width is None:
        width = int(np.flatnonzero(variances > np.maximum(DROPPED_SHARE * chance, SINGULAR_SHARE * len(axes)))[-1]) + 1
    return Search(width, _lambdas(axes[:, :width] @ axes[:, :width].T), _lost(variances), _lost(chance))


def nonlinear_autoencoder(values: Array, width: int | None, rng: np.random.Generator) -> Search:
    """Networks try each width below the linear one. Where one does no better than the projector, that stands."""
    linear, size = linear_autoencoder(values, width, rng), values.shape[1]
    seen, held = _seen_and_held(values, rng)
    errors, chance, networks = linear.errors.copy(), np.full(size + 1, np.nan), {}
    axes = _principal_axes(seen)[1]
    for middle in range(1, linear.width + 1) if width is None else [width]:
        if errors[middle] * size > NEGLIGIBLE:
            network, lost = _best_network(seen, seen, held, held, middle, rng)
            if lost.mean() < errors[middle] * size and is_clearly_lower(lost, _squares(held @ axes[:, middle:])):
                networks[middle], errors[middle] = network, lost.mean() / size
        errors = np.minimum.accumulate(errors)
    chosen = linear.width
    while width is None and chosen > 1:
        shuffled = _seen_and_held(rng.permuted(values, axis=0), rng)
        lost = _best_network(shuffled[0], shuffled[0], shuffled[1], shuffled[1], chosen - 1, rng)[1]
        chance[chosen - 1] = min(lost.mean() / size, linear.shuffled_errors[chosen - 1])
        if errors[chosen - 1] - errors[chosen] >= DROPPED_SHARE * chance[chosen - 1] / (size - chosen + 1):
            break
        chosen -= 1
    if chosen not in networks:
        return Search(chosen, linear_autoencoder(values, chosen, rng).matrix, errors, chance)
    # A trained network may project obliquely, which gives false entries. Its tangent space is what it has learned.
    tangents = np.linalg.svd(networks[chosen].slopes(held))[2][:, :chosen]
    return Search(chosen, _mean_size(_lambdas(tangents.mT @ tangents)), errors, chance)


def encoder(inputs: Array, outputs: Array, nonlinear: bool, width: int | None, rng: np.random.Generator) -> Search:
    """The narrowest width that predicts held-out rows as well as any. The matrix holds its slopes."""
    n_inputs, n_outputs = inputs.shape[1], outputs.shape[1]
    both = np.hstack([inputs, outputs])
    seen, held = (np.hsplit(part, [n_inputs]) for part in _seen_and_held(both, rng, MOST_ROWS if nonlinear else None))
    reduced, refitted = _reduced_rank(*seen), _reduced_rank(inputs, outputs)
    fits = []
    for middle in range((n_inputs if nonlinear else min(n_inputs, n_outputs)) + 1):
        lost, slopes = _squares(held[1] - held[0] @ reduced(middle)), refitted(middle)
        if nonlinear and 0 < middle <= max(n_outputs, width or 0):
            network, bent = _best_network(seen[0], seen[1], held[0], held[1], middle, rng)
            if is_clearly_lower(bent, lost):
                lost, slopes = bent, _mean_size(network.slopes(held[0]))
        fits.append((lost, slopes))
        if middle >= max(n_outputs, width or 0):
            break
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
    inputs: Array, outputs: Array, held_inputs: Array, held_outputs: Array, width: int, rng: np.random.Generator
) -> tuple[Network, Array]:
    """The best of a few starts, and its squared error on each held-out row."""
    outer = max(16, 2 * inputs.shape[1])
    networks = (trained(inputs, outputs, [outer, width, outer], ITERATIONS, rng) for _ in range(RESTARTS))
    fits = ((network, _squares(network(held_inputs) - held_outputs)) for network in networks)
    return min(fits, key=lambda fit: fit[1].mean())


def _seen_and_held(values: Array, rng: np.random.Generator, most: int | None = MOST_ROWS) -> tuple[Array, Array]:
    held, seen = np.split(rng.permutation(values), [len(values) // 3])
    return seen[:most], held[:most]


def _principal_axes(values: Array) -> tuple[Array, Array]:
    variances, axes = np.linalg.eigh(values.T @ values / len(values))
    return np.maximum(variances[::-1], 0), axes[:, ::-1]


def _lost(variances: Array) -> Array:
    return np.append(np.cumsum(variances[::-1])[::-1], 0) / variances.sum()


def _squares(residuals: Array) -> Array:
    return np.vecdot(residuals, residuals)


def _lambdas(projectors: Array) -> Array:
    """sqrt(2 W_ij W_ji / (W_ii^2 + W_jj^2)), signed like W_ij, for symmetric W."""
    own = np.diagonal(projectors, axis1=-2, axis2=-1) ** 2
    scales = np.sqrt((own[..., :, None] + own[..., None, :]) / 2)
    lambdas = np.divide(projectors, scales, out=np.zeros_like(projectors), where=scales > SINGULAR_SHARE)
    return np.where(np.eye(own.shape[-1], dtype=bool), 1, np.clip(lambdas, -1, 1))


def _mean_size(matrices: Array) -> Array:
    """The mean size over rows, with the sign of the mean, so that a slope that turns does not cancel."""
    return np.copysign(np.abs(matrices).mean(axis=0), matrices.mean(axis=0))
