"""Find which groups of variables in a table depend on each other, how, and whether the finding is real."""

from lazy_loader import attach_stub

__version__ = "0.1.0"

# Names load on first use, so that importing the package imports neither Numba nor pandas.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
