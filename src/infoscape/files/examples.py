"""Example tables, from scikit-learn's copies."""

from typing import TYPE_CHECKING

from infoscape.errors import check_choice

if TYPE_CHECKING:
    import pandas as pd

EXAMPLES = ("iris", "diabetes", "digits")
WITH_TARGET = "+target"


def read_example(name: str) -> "pd.DataFrame":
    """The measured columns, and their label as a last column if the name ends in "+target"."""
    check_choice("example", name, [*EXAMPLES, *(example + WITH_TARGET for example in EXAMPLES)])
    from sklearn import datasets

    loaded = getattr(datasets, f"load_{name.removesuffix(WITH_TARGET)}")(as_frame=True)
    table: pd.DataFrame = loaded.data
    if not name.endswith(WITH_TARGET):
        return table
    has_classes = "target_names" in loaded
    return table.assign(target=loaded.target_names[loaded.target].astype(str) if has_classes else loaded.target)
