"""Cutting work into pieces that stay in the processor's cache."""

from collections.abc import Iterator

BLOCK_CELLS = 2**19


def blocks(count: int, cells_each: int, budget: int = BLOCK_CELLS) -> Iterator[slice]:
    """Slices over `count` items, each with about `budget` cells and at least one item."""
    step = max(1, budget // max(1, cells_each))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))
