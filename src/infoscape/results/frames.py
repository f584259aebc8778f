"""Rankings as pandas frames."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd


def subset_columns(dataset: Dataset, subsets: Array) -> dict[str, Array]:
    """The `subset` and `order` columns for subsets given as positions."""
    names = np.fromiter((dataset.names(subset) for subset in subsets.tolist()), object, len(subsets))
    return {"subset": names, "order": np.full(len(subsets), subsets.shape[1])}


def stacked(parts: Sequence[Mapping[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
