"""The figures of `kflann`'s reports."""
