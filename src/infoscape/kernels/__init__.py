"""Compiled loops: arrays in, arrays out. Each is serial and releases the GIL, so threads run them side by side."""
