"""The headline workloads: each one's table, and the call that is timed on it."""

from inputs import correlated, genotypes

import infoscape as isc

TABLES = {
    "A": lambda: isc.read("example:digits").to_numpy(),
    "B": lambda: genotypes(600),
    "C": lambda: correlated(1000, 26),
    "D": lambda: correlated(100_000, 2),
    "E1": lambda: correlated(100_000, 4),
    "E2": lambda: correlated(2000, 30),
}

CALLS = {
    "A": lambda table, **where: isc.landscape(table, 5, estimator=isc.Binned(bins=17), **where),
    "B": lambda table, **where: isc.scan(table, "synergy", 3, target=table.shape[1] - 1, **where),
    "C": lambda table, **where: isc.scan(
        table, "o_information", range(3, table.shape[1] + 1), top=1, direction="lowest", estimator="copula", **where
    ),
    "D": lambda table, **where: isc.mutual_information(table[:, 0], table[:, 1], **where),
    "E1": lambda table, **where: isc.mutual_information(table[:, 0], table[:, 1], table[:, 2:], **where),
    "E2": lambda table, **where: isc.landscape(table, 2, estimator="knn", **where).values("mutual_information", 2),
}
