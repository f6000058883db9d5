"""The summary and the figures of `mlsom map`."""
