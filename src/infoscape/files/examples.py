"""Example tables, from scikit-learn's copies."""

from typing import TYPE_CHECKING

from infoscape.errors import check_choice

if TYPE_CHECKING:
    import pandas as pd

EXAMPLES = ("iris", "diabetes", "digits")


def read_example(name: str) -> "pd.DataFrame":
    """The measured columns, without the label."""
    check_choice("example", name, EXAMPLES)
    from sklearn import datasets

    table: pd.DataFrame = getattr(datasets, f"load_{name}")(as_frame=True).data
    return table
