"""Paths, complexes and filtrations on the lattice of subsets."""
