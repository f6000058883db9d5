"""Settings to tasks to results."""
