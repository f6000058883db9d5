"""K-FLANN: the `network` clusters subsets of the features, and the `search` chooses which."""
