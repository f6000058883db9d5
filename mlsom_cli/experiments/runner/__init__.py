"""Running tasks here, on every core or on a cluster, and recording the result."""
