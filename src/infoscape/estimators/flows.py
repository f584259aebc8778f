"""Rotation-based iterative Gaussianization: layers that remove dependence, until they remove only noise.

A layer is a linear step and a curve for each column. Its gain is the total correlation that it removes, in nats.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.blas import serial_blas
from infoscape.estimators.rotations import ROTATIONS, independent_components, random_rotation, sharpened, whitening
from infoscape.estimators.steps import Linear, Step, fit_marginal, fit_radial, grid_for

PATIENCE = 10
"""Fitting stops when this many layers together gain no more than noise."""
FIRST_BAR = 1.5
"""To go beyond the first layer takes a clearer gain, or noise would do so in one table of thirty."""
OPENING_ITERATIONS, LAYER_ITERATIONS = 100, 10
SHARPENINGS = 4
EAGER_LAYERS = 30
"""Early layers bend every column, which finds more dependence. Many would overfit beyond what a shuffle shows."""
FEWEST_ROWS = 20
CUT_SHORT = "The last layer allowed still removed dependence. Raise max_layers."


class Flow(NamedTuple):
    """One layer or several."""

    steps: tuple[Step, ...]
    output: Array
    gain: float
    is_cut_short: bool = False
    """Whether it was still gaining at the last layer allowed."""


@dataclass(frozen=True)
class Recipe:
    rotation: str = "ica"
    radial: bool = False
    max_layers: int = 200
    random_state: int = 0

    def __post_init__(self) -> None:
        check_choice("rotation", self.rotation, ROTATIONS)
        if not isinstance(self.radial, bool):
            raise InfoscapeError(f"radial must be True or False, not {self.radial!r}.")
        object.__setattr__(self, "max_layers", whole_number("max_layers", self.max_layers))
        object.__setattr__(self, "random_state", whole_number("random_state", self.random_state, least=0))


def fewest_rows(n_columns: int) -> int:
    return max(FEWEST_ROWS, 5 * n_columns)


@serial_blas  # each layer amplifies the round-off of those before it
def fit_flow(
    values: Array,
    recipe: Recipe,
    rng: np.random.Generator,
    sizes: Sequence[int] | None = None,
    eager_layers: int = EAGER_LAYERS,
) -> Flow:
    """Gaussianize standardised columns without ties.

    The gain is net of that of the same run on shuffled columns, which is all overfit. With `sizes`, runs of that many
    columns are shuffled as one, so the gain is the dependence between those groups. A map that is meant for new rows
    should have no `eager_layers`.
    """
    curves, own_gain = fit_marginal(values)
    scores = Flow((curves,), curves.forward(values), own_gain)
    if len(values) == 1:
        return scores._replace(gain=0.0)
    groups = np.split(scores.output, np.cumsum(sizes or [1] * len(values))[:-1])
    shuffled = np.vstack([group[:, rng.permutation(values.shape[1])] for group in groups])
    null_layers = _layers(shuffled, recipe, rng, eager_layers)
    opening = _opening(values, scores, shuffled, recipe, rng)
    opening = opening._replace(gain=opening.gain - own_gain - next(null_layers).gain)
    if recipe.radial:
        return opening
    layers = zip(_layers(opening.output, recipe, rng, eager_layers, first=1), null_layers, strict=True)
    net = (layer._replace(gain=layer.gain - null.gain) for layer, null in layers)
    return _until_noise(opening, net, recipe.max_layers)


def _opening(values: Array, scores: Flow, shuffled: Array, recipe: Recipe, rng: np.random.Generator) -> Flow:
    """The first layer. Curves would bend a linear mixture or an ellipsoid, so those are also tried without."""
    if recipe.radial:
        return _radial_layer(values)
    usual = _joined(scores, next(_layers(scores.output, recipe, rng)))
    if recipe.rotation != "ica":
        return usual
    bar = usual.gain + len(values) * grid_for(values.shape[1]).overfit
    unmixed = _layer(values, unmixing := independent_components(values, rng, OPENING_ITERATIONS))
    if unmixed.gain > bar:
        # On few rows a long search finds sources even in noise.
        null = _sharpest(shuffled, independent_components(shuffled, rng, OPENING_ITERATIONS))
        unmixed = _sharpest(values, unmixing)
        unmixed = unmixed._replace(gain=unmixed.gain - null.gain + _layer(shuffled, whitening(shuffled)).gain)
    rival = max(unmixed, _radial_layer(values), key=lambda layer: layer.gain)
    return rival if rival.gain > bar else usual


def _sharpest(values: Array, unmixing: Linear) -> Flow:
    best = _layer(values, unmixing)
    for _ in range(SHARPENINGS):
        unmixing = sharpened(values, unmixing)
        if (layer := _layer(values, unmixing)).gain <= best.gain:
            break
        best = layer
    return best


def _layers(
    values: Array, recipe: Recipe, rng: np.random.Generator, eager_layers: int = 0, first: int = 0
) -> Iterator[Flow]:
    for index in count(first):
        if recipe.rotation == "random":
            linear = random_rotation(values, rng)
        elif recipe.rotation == "ica" and index % 2:
            linear = independent_components(values, rng, LAYER_ITERATIONS)
        else:
            linear = whitening(values)
        layer = _layer(values, linear, is_eager=0 < index < eager_layers)
        values = layer.output
        yield layer


def _layer(values: Array, linear: Linear, is_eager: bool = False) -> Flow:
    turned = linear.forward(values)
    curves, gain = fit_marginal(turned, is_eager)
    return Flow((linear, curves), curves.forward(turned), gain + linear.log_determinant())


def _radial_layer(values: Array) -> Flow:
    linear, log_jacobian = whitening(values), np.zeros(values.shape[1])
    white = linear.forward(values, log_jacobian)
    radial = fit_radial(white)
    stretched = radial.forward(white, log_jacobian)
    curves, gain = fit_marginal(stretched)
    gain += log_jacobian.mean() - grid_for(values.shape[1]).overfit
    return Flow((linear, radial, curves), curves.forward(stretched), float(gain))


def _joined(first: Flow, second: Flow) -> Flow:
    return Flow(first.steps + second.steps, second.output, first.gain + second.gain)


def _until_noise(flow: Flow, layers: Iterator[Flow], max_layers: int) -> Flow:
    """A layer is kept if it and those just after it gain more than noise."""
    n_columns, n_rows = flow.output.shape
    # A layer's overfit scatters with its parameters: the knots of its curves, and the angles of its rotation.
    overfit = n_columns * grid_for(n_rows).overfit + math.comb(n_columns, 2) / (2 * n_rows)
    noise = 2 * math.sqrt(2 * PATIENCE * overfit / n_rows)
    ahead = list(islice(layers, PATIENCE))
    if sum(layer.gain for layer in ahead) <= FIRST_BAR * noise:
        return flow
    for _ in range(max_layers - 1):
        if sum(layer.gain for layer in ahead) <= noise:
            return flow
        flow, ahead = _joined(flow, ahead[0]), [*ahead[1:], next(layers)]
    return flow._replace(is_cut_short=sum(layer.gain for layer in ahead) > noise)
