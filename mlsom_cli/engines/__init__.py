"""The algorithms, in NumPy alone: arrays in, arrays or frozen dataclasses out."""
