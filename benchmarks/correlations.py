"""How integrated correlation, Lambda, Pearson and the information quality ratio vary with noise, rows and bins."""

import warnings

import numpy as np

import infoscape as isc

SAMPLES, BINS = 5, (4, 16, 64)
SHAPES = {"line": lambda x: x, "parabola": np.square, "falling cubic": lambda x: -(x**3), "independent": np.zeros_like}
CASES = [(1000, 0.01), (1000, 0.5), (100, 0.1)]


def figures(shape, rows, noise, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, rows)
    y = shape(x) + rng.normal(0, noise, rows)
    local, pair = isc.integrated_correlation(x, y), np.column_stack([x, y])
    lambdas = [isc.autoencoder_correlation(pair, nonlinear=bent).matrix.iloc[0, 1] for bent in (False, True)]
    ratios = [isc.information_quality_ratio(x, y, estimator=isc.Binned(bins)) for bins in BINS]
    return [local.strength, local.monotonicity, local.pearson, *np.abs(lambdas), *ratios]


def surfaces(rng, rows=600):
    """Tables whose columns follow a few independent sources, and the source of each column."""
    x, y, z = rng.uniform(-1, 1, (3, rows))
    yield [x, x**2, y], [0, 0, 1]
    yield [x, x**2, y > 0], [0, 0, 1]
    yield [x, np.sin(5 * x), y], [0, 0, 1]
    yield [x, x + rng.normal(0, 0.5, rows), y], [0, 0, 1]
    yield [np.cos(np.pi * x), np.sin(np.pi * x), y], [0, 0, 1]
    yield [x, x**2, y, np.sin(3 * y)], [0, 0, 1, 1]
    yield [x, x**2, y, y**3, z, np.abs(z)], [0, 0, 1, 1, 2, 2]


def nonlinear_widths():
    right, false = [], []
    for seed in range(SAMPLES):
        rng = np.random.default_rng(seed)
        for columns, sources in surfaces(rng):
            table = np.column_stack([c if c.dtype == bool else c + rng.normal(0, 0.02, len(c)) for c in columns])
            result = isc.autoencoder_correlation(table, nonlinear=True, random_state=seed)
            right.append(result.bottleneck == len(set(sources)))
            false.append(result.matrix.abs().to_numpy()[np.not_equal.outer(sources, sources)].max())
    print(f"The nonlinear width is right in {sum(right)} of {len(right)}; the largest false Lambda is {max(false):.2f}")


def main():
    warnings.simplefilter("ignore", isc.InfoscapeWarning)  # too many bins for the rows is part of the comparison
    headings = ["shape", "rows", "noise", "strength", "monotonicity", "Pearson", "Lambda", "nonlinear Lambda"]
    headings += [f"IQR, {bins} bins" for bins in BINS]
    print("|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")
    for name, shape in SHAPES.items():
        for rows, noise in CASES:
            if name != "independent" or noise > 0.01:
                means = np.mean([figures(shape, rows, noise, seed) for seed in range(SAMPLES)], axis=0)
                print(f"| {name} | {rows:,} | {noise} |", " | ".join(f"{mean:z.2f}" for mean in means), "|")


if __name__ == "__main__":
    main()
    nonlinear_widths()
