"""Subsets as integers, and measures as forms in their entropies."""
