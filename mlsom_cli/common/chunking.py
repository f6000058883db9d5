"""Cutting work into blocks, so that it needs little memory and stays in the processor's cache."""

from collections.abc import Iterator

BLOCK_CELLS = 2**19
SMALL_BLOCK = 2**16  # for work that passes over a block many times


def blocks(count: int, width: int, *, cells: int = BLOCK_CELLS, least: int = 1) -> Iterator[slice]:
    """Slices over `count` items of `width` cells, each with about `cells` in all."""
    step = max(least, cells // max(1, width))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))
