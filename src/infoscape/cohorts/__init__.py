"""Many subjects: their rows, their values beside their own chance levels, and tests across them."""
