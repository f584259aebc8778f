"""Find good subsets when there are too many to visit."""
