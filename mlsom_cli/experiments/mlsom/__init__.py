"""The experiments of `mlsom`: `train`, `compare` and `sweep`, and their models."""
