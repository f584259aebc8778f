"""Small scikit-learn networks, and their slopes. Arrays here are rows by columns."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array

_FILTERS = threading.Lock()
"""The filters of warnings belong to the whole process, so one thread at a time may change them."""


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


@contextmanager
def ignoring(*categories: type[Warning]) -> Iterator[None]:
    with _FILTERS, warnings.catch_warnings():
        for category in categories:
            warnings.simplefilter("ignore", category)
        yield


def trained(
    inputs: Array, outputs: Array, layers: Sequence[int], iterations: int, start: int | Network, decay: float = 1e-4
) -> Network:
    """`start` is a seed, or a network with these layers to train further."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    model = MLPRegressor(hidden_layer_sizes=layers, activation="tanh", solver="lbfgs", tol=1e-6, alpha=decay)
    targets = outputs[:, 0] if outputs.shape[1] == 1 else outputs
    with ignoring(ConvergenceWarning):  # held-out rows judge the fit
        if isinstance(start, Network):
            model.set_params(max_iter=1, random_state=0, warm_start=True).fit(inputs, targets)
            model.coefs_, model.intercepts_ = list(start.weights), list(start.biases)
        else:
            model.set_params(random_state=start)
        model.set_params(max_iter=iterations).fit(inputs, targets)
    return Network(model.coefs_, model.intercepts_)


def is_clearly_lower(errors: Array, rival_errors: Array, standard_errors: float = 2) -> bool:
    """Whether one fit beats another on the same rows by more than noise."""
    gains = rival_errors - errors
    return bool(gains.mean() > standard_errors * gains.std() / np.sqrt(len(gains)))
