"""Samples whose total correlation is known, each with that value in nats, and the ten-variable example."""

import numpy as np
from scipy import stats


def gaussian(rng, rows, size, correlation=0.5):
    shared, own = rng.normal(size=(rows, 1)), rng.normal(size=(rows, size))
    truth = -((size - 1) * np.log(1 - correlation) + np.log(1 + (size - 1) * correlation)) / 2
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own, truth


def student(rng, rows, size, freedom=5):
    truth = size * stats.t(freedom).entropy() - stats.multivariate_t(shape=np.eye(size), df=freedom).entropy()
    return rng.normal(size=(rows, size)) / np.sqrt(rng.chisquare(freedom, (rows, 1)) / freedom), float(truth)


def rotated_uniform(rng, rows, size):
    """The cube's entropy is 0. Each column's density is a convolution of boxes, so a product of sincs in frequency."""
    rotation, points, span = stats.special_ortho_group.rvs(size, random_state=size), 4096, 8.0
    frequencies = np.fft.rfftfreq(points, span / points)
    spectra = (np.sinc(np.outer(weights, frequencies)).prod(axis=0) for weights in rotation.T)
    masses = (np.maximum(np.fft.irfft(spectrum), 0) for spectrum in spectra)
    return rng.random((rows, size)) @ rotation, sum(stats.entropy(mass) + np.log(span / points) for mass in masses)


def independent_uniform(rng, rows, size):
    return rng.random((rows, size)), 0.0


def independent_exponential(rng, rows, size):
    return rng.exponential(size=(rows, size)), 0.0


def allowed_error(family, size, truth):
    return max(0.03, (0.05 if family is gaussian else 0.2) * truth) if truth else 0.01 * size


FAMILIES = (gaussian, student, rotated_uniform, independent_uniform, independent_exponential)


def ten_variables(rng, rows, noise):
    """Seven independent columns and multiples of the first three, each with noise in proportion to its size."""
    sources = rng.normal(size=(rows, 7))
    table = np.hstack([sources, sources[:, :3] * [2, -3, 0.5]])
    return table + noise * table.std(axis=0) * rng.normal(size=table.shape)
