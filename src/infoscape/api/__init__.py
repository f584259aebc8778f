"""The public functions. Each takes the user's input, calls down, and returns a result."""
