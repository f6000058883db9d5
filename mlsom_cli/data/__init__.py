"""The catalogue, one reader for each format, encoding, scaling and splits."""
