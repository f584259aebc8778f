"""Whether neighbouring rows resemble each other, as in a time series."""

from infoscape.data.columns import Column

MOST_ROWS_JUDGED = 5000
FEWEST_ROWS_JUDGED = 30


def is_smooth(column: Column) -> bool:
    """Whether ranks drift from row to row. Rows sorted into groups are alike at every short lag, so they pass."""
    if column.kind != "continuous" or len(column.codes) < FEWEST_ROWS_JUDGED:
        return False
    ranks = column.codes[:MOST_ROWS_JUDGED].astype(float)
    near = ranks[1:] - ranks[:-1]
    if near @ near > 0.6 * len(ranks) * ranks.var():  # the lag-1 correlation is below 0.7
        return False
    far = ranks[4:] - ranks[:-4]
    return bool(far @ far > 1.7 * (near @ near))
