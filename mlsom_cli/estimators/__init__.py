"""The table of methods, the baselines, and scikit-learn adapters over the engines."""
