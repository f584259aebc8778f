"""What the user gets back, and how it is saved."""
