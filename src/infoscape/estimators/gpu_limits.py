"""What the GPU's kernels take. It needs no GPU to tell, since the client of a cluster may have none."""

from infoscape.estimators.base import Model
from infoscape.estimators.counting import CountModel, EscortModel
from infoscape.estimators.gaussian_model import GaussianModel
from infoscape.kernels.cuda import MOST_KEYS, SHARED_BYTES

GPU_MODELS = CountModel, EscortModel, GaussianModel
MOST_WEIGHT = 2**24
"""The card looks every count up in a table."""


def gpu_obstacle(model: Model, order: int, is_chosen: bool) -> str | None:
    """What keeps one of GPU_MODELS from the card, for subsets up to this order, if anything does."""
    dataset, roles = model.dataset, model.roles
    if isinstance(model, GaussianModel):
        if is_chosen or not model.shares_entropies:
            return "Gaussian entropies of chosen subsets, or of columns with gaps or labels"
        width = order + len(roles.fixed)
        return f"Gaussian entropies of {width} columns at once" if 4 * width * (width + 1) > SHARED_BYTES else None
    if not isinstance(model, CountModel):
        return "escort probabilities"
    if dataset.n_rows > max(len(dataset), MOST_WEIGHT):
        return f"weights that add up to over {MOST_WEIGHT:,}"
    members, target, given, *_ = model.counted
    levels = max(member.levels for member in members)
    if levels * max(4 * len(dataset), target.levels, given.levels) > MOST_KEYS:
        return f"{levels:,} levels in {len(dataset):,} rows"
    return None
