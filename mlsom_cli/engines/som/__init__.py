"""The self-organizing map: its grid, its winners, and sequential and batch training."""
