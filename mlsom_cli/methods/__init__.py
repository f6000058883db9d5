"""The table of multi-label methods, what they cost, and how each is fitted."""
