"""The figures of `mlsom`'s reports."""
