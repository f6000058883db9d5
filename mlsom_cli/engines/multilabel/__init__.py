"""Predicting labels: ML-SOM's votes, the rules that pick labels, and the measures."""
