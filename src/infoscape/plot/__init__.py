"""Figures. Each function takes and returns Matplotlib axes, and never calls `show`."""
