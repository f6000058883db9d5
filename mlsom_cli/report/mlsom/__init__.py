"""What `mlsom` shows of its results, which may have been read back from their folder."""
