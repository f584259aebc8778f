"""Small scikit-learn networks, and their slopes. Arrays here are rows by columns."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array


class Network(NamedTuple):
    """Layers of tanh units, and a linear one at the end."""

    weights: list[Array]
    biases: list[Array]

    def __call__(self, values: Array) -> Array:
        for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
            values = np.tanh(values @ weights + biases)
        return values @ self.weights[-1] + self.biases[-1]

    def slopes(self, values: Array) -> Array:
        """At each row, the derivative of each output (last axis) by each input."""
        slopes = np.eye(values.shape[1])
        for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
            values = np.tanh(values @ weights + biases)
            slopes = (slopes @ weights) * (1 - values**2)[:, None]
        return slopes @ self.weights[-1]


def seeds(rng: np.random.Generator, count: int) -> list[int]:
    return rng.integers(2**32, size=count).tolist()


def trained(
    inputs: Array, outputs: Array, layers: Sequence[int], iterations: int, seed: int, decay: float = 1e-4
) -> Network:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    model = MLPRegressor(
        hidden_layer_sizes=layers,
        activation="tanh",
        solver="lbfgs",
        max_iter=iterations,
        tol=1e-6,
        alpha=decay,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # held-out rows judge the fit
        model.fit(inputs, outputs[:, 0] if outputs.shape[1] == 1 else outputs)
    return Network(model.coefs_, model.intercepts_)


def is_clearly_lower(errors: Array, rival_errors: Array, standard_errors: float = 2) -> bool:
    """Whether one fit beats another on the same rows by more than noise."""
    gains = rival_errors - errors
    return bool(gains.mean() > standard_errors * gains.std() / np.sqrt(len(gains)))
