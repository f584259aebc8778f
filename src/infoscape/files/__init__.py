"""Tables and results on disk."""
