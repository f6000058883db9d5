"""Saved models and result folders."""
