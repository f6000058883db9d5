"""The one source of randomness."""

import numpy as np


def generator(seed: int, run: int, purpose: str) -> np.random.Generator:
    """A stream that depends on these three alone, so methods meet the same splits."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(run, *purpose.encode())))
