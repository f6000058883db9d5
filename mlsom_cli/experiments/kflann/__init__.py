"""The experiments of `kflann`: `select`, `cluster` and the paper's study, and their models."""
