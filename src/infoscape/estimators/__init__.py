"""Ways to estimate entropies from rows. Each estimator is a frozen set of parameters that makes a `Model`."""
