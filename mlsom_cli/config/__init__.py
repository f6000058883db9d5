"""Every setting with its default and its range, and the reading of config files."""
