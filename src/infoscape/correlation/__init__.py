"""Correlations that are read off small fitted networks."""
