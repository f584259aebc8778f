"""The automatic analysis of a table, and the HTML report of it or of a saved result."""
