"""The sequential rule, computed a block of steps at a time, with the result of a step at a time.

Step t moves a neuron by w ← w + h_t·(x_t − w). Within a block, let q_t = Π_{s<t} 1/(1 − h_s) and
c_t = q_{t+1} − q_t. Before step t the neuron is then a weighted mean of its first position
(weight 1) and the earlier samples x_s (weights c_s), and the weights add up to q_t. The distance
from x_t to such a mean follows from the distances between the points, so once the winners are
guessed, a few matrix products check them all.

Maps are stacked to share NumPy's overhead. No number passes between them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.projection import Projection
from mlsom_cli.engines.som.schedule import STRONGEST_PULL, Decay, Pulls, shuffled_rows
from mlsom_cli.engines.som.winners import find_winners, middle

BLOCK = 32  # a longer block needs more arithmetic a step, and a shorter one more calls
LIGHT_BLOCK, FEW_NEURONS, FEW_COLUMNS = 48, 40, 128  # where the calls cost the most
LARGEST_LOG_Q = 200  # q² times a squared distance must not overflow
STEPS_AHEAD = 8192  # shuffled at a time
CELLS_AHEAD = 2**15  # of samples, prepared at a time
STACK_CELLS = 2**18  # a stack's working arrays should stay in the processor's cache
STACK_TABLE_CELLS = 2**25  # and its copies of the tables should not strain the memory
LIFTED_ROWS = 2048  # at a time, so that a large table is copied only once

# Where single precision will do. Fainter pulls are lost in it, and stronger ones overflow q.
SINGLE_RATES = (0.005, 0.3)
SINGLE_NEURONS = 1024  # their numbers take the last bits of a distance
SINGLE_SQUARES = (1e-8, 1e8)  # the range of squared distances, clear of underflow and overflow
SINGLE_CONTRAST = 1e3  # the farthest row's squared distance from the middle, over a usual gap's


@dataclass(frozen=True)
class Training:
    """One map to train."""

    grid: Grid
    table: Floats  # (rows, features)
    start: Floats  # (neurons, features)
    projection: Projection
    settings: SomSettings
    generator: np.random.Generator
    precision: type[np.floating[Any]] = np.float64

    @property
    def steps(self) -> int:
        return self.settings.epochs * len(self.table)

    @property
    def width(self) -> int:
        """Of a lifted point, rounded up to fill the processor's vectors."""
        return 8 * math.ceil((self.projection.dimensions + 2) / 8)


def enough_precision(table: Floats, start: Floats, settings: SomSettings) -> type[np.floating[Any]]:
    """Single precision takes two thirds of the time, but must tell the nearest neurons apart."""
    if (
        len(start) > SINGLE_NEURONS
        or not SINGLE_RATES[0] <= settings.learning_rate <= SINGLE_RATES[1]
    ):
        return np.float64
    centre, sample = middle(table), table[:: len(table) // 200 + 1]
    parts = (table[block] - centre for block in blocks(*table.shape))
    farthest = max(float(np.vecdot(part, part, dtype=float).max()) for part in parts)
    # From the second nearest neuron, since the nearest may have started on the row itself.
    gaps = sample - start[find_winners(sample, start, barred=find_winners(sample, start))]
    squares = np.vecdot(gaps, gaps)
    distinct = squares[squares > 1e-9 * farthest]  # equal rows may go to either of twin neurons
    usual = float(np.median(distinct)) if len(distinct) else 0
    resolved = SINGLE_SQUARES[0] < usual and farthest < min(
        SINGLE_CONTRAST * usual, SINGLE_SQUARES[1]
    )
    return np.float32 if resolved else np.float64


def train_sequential(trainings: Sequence[Training]) -> list[Floats]:
    """Each map's weights (neurons, features). Only their rounding depends on the other maps."""
    trained: dict[int, Floats] = {}
    for numbers in _stacks(trainings):
        trained.update(zip(numbers, _train_stack([trainings[i] for i in numbers]), strict=True))
    return [trained[i] for i in range(len(trainings))]


def _stacks(trainings: Sequence[Training]) -> Iterator[list[int]]:
    """The numbers of maps with one grid and about as much work, by stack, the shortest first."""
    alike: dict[tuple[Grid, type, int, int], list[int]] = {}
    for i, one in enumerate(trainings):
        alike.setdefault(
            (one.grid, one.precision, one.steps.bit_length(), one.width.bit_length()), []
        ).append(i)
    for (grid, *_), members in alike.items():
        members.sort(key=lambda i: trainings[i].steps)
        rows, width = len(trainings[members[-1]].table), trainings[members[-1]].width
        working_cells = 2 * (BLOCK + grid.size) * width + 8 * BLOCK * grid.size
        most = max(1, min(STACK_CELLS // working_cells, STACK_TABLE_CELLS // (rows * width)))
        for numbers in np.array_split(members, math.ceil(len(members) / most)):
            yield numbers.tolist()


def _block_length(stack: Sequence[Training]) -> int:
    light = len(stack) * stack[0].grid.size <= FEW_NEURONS and stack[0].width <= FEW_COLUMNS
    strongest = min(max(one.settings.learning_rate for one in stack), STRONGEST_PULL)
    return int(min(LIGHT_BLOCK if light else BLOCK, LARGEST_LOG_Q / -math.log1p(-strongest)))


def _train_stack(stack: Sequence[Training]) -> list[Floats]:
    block = _block_length(stack)
    neurons = _lift(stack, [one.start for one in stack]).reshape(len(stack), stack[0].grid.size, -1)
    weights, total, norms = neurons[..., :-2], neurons[..., -2:-1], neurons[..., -1]
    to_start = np.empty((stack[0].grid.size, len(stack), block), neurons.dtype)
    decays = [Decay(one.steps, one.settings.learning_rate, one.settings.radius) for one in stack]
    pulls, lots = Pulls(stack[0].grid, decays, block, neurons.dtype), _samples(stack, block)
    for table in pulls.tables():
        samples, partners, between = next(lots)
        np.matmul(neurons, partners, out=to_start.swapaxes(0, 1))
        shares = _settle(to_start, between, pulls, table)
        # Each neuron becomes the weighted mean. Its column of ones adds up the weights.
        neurons += shares.swapaxes(0, 1) @ samples
        neurons *= 1 / total
        np.vecdot(weights, weights, out=norms)
    return [
        one.projection.leave(weights[i, :, : one.projection.dimensions])
        for i, one in enumerate(stack)
    ]


def _settle(to_start: Floats, between: Floats, pulls: Pulls, table: Floats) -> Floats:
    """(neurons, maps, steps): the shares c that the block's true winners give.

    `to_start` (neurons, maps, steps) holds the squared distances from each sample to the neurons
    as the block begins, and `between` (maps, steps, steps) those to the earlier samples.

    A step's winner depends on earlier steps alone, so each round corrects at least the first wrong
    guess, and guesses that confirm themselves are the winners of the step-by-step rule.
    """
    guess, origins = _nearest(to_start), pulls.origins
    shares, winners = _replay(to_start, between, pulls.growth(table, guess, origins))
    unsettled = np.arange(len(between))
    while winners.tobytes() != guess.tobytes():  # the quickest comparison of small arrays
        if len(unsettled) > 1:
            wrong = (winners != guess).any(axis=1).nonzero()[0]
            unsettled, winners = unsettled.take(wrong), winners.take(wrong, 0)
            between = between.take(wrong, 0)
            to_start, origins = to_start.take(wrong, 1), origins.take(wrong, 0)
        guess, growth = winners, pulls.growth(table, winners, origins)
        shares[:, unsettled], winners = _replay(to_start, between, growth)
    return shares


def _replay(to_start: Floats, between: Floats, growth: Floats) -> tuple[Floats, Ints]:
    """The shares c, and each step's nearest neuron, if the steps pull by growth = −ln(1 − h).

    The squared distance from x to a weighted mean of points is the mean of its squared distances
    to the points, less the points' own variance. Each step adds c times the weighted sum of its
    sample's squared distances to `scatter`, which is q² times that variance.
    """
    shape, steps = to_start.shape, to_start.shape[-1]
    next_q = np.empty(shape, growth.dtype)
    np.matmul(growth.mT, _triangle(steps, 0, growth.dtype), out=next_q.swapaxes(0, 1))
    np.exp(next_q, out=next_q)
    q = np.empty(shape, growth.dtype)
    q.ravel()[1:] = next_q.ravel()[:-1]  # one step later, as a single flat copy
    q[..., 0] = 1
    shares = np.subtract(next_q, q, out=next_q)
    distances = np.empty_like(q)
    np.matmul(shares.swapaxes(0, 1), between, out=distances.swapaxes(0, 1))
    distances += to_start
    scatter = ((shares * distances).reshape(-1, steps) @ _triangle(steps, 1, q.dtype)).reshape(
        shape
    )
    scatter /= q
    distances -= scatter
    distances /= q
    return shares, _nearest(distances)


def _nearest(distances: Floats) -> Ints:
    """`argmin` over the neurons, which NumPy does slowly when they are few and the steps many."""
    neurons = len(distances)
    if distances[0].size < 4 * neurons:
        return np.asarray(distances.argmin(axis=0))
    # Distances sort as their bits do. The last few, mere rounding, make way for a neuron's number.
    last_bits = 2 ** neurons.bit_length() - 1
    numbers = _neuron_numbers(distances.shape, distances.itemsize)
    numbered = distances.view(numbers.dtype) & ~last_bits
    numbered |= numbers
    return np.asarray(np.minimum.reduce(numbered) & last_bits)


@lru_cache(maxsize=32)
def _neuron_numbers(shape: tuple[int, ...], size: int) -> Ints:
    """Written out, since broadcasting them would take longer than the work."""
    return np.asarray(np.indices(shape)[0].astype(f"i{size}"))


@cache
def _triangle(steps: int, lag: int, dtype: np.dtype[Any]) -> Floats:
    """Column t marks the steps up to t − lag. A product with it is far quicker than `cumsum`."""
    return np.triu(np.ones((steps, steps), dtype), lag)


def _lift(stack: Sequence[Training], tables: Sequence[Floats]) -> Floats:
    """(all rows, width): each point x, in its map's projection, as [x, 0, ..., 0, 1, x·x]."""
    lifted = np.zeros((sum(map(len, tables)), max(one.width for one in stack)), stack[0].precision)
    first = 0
    for one, table in zip(stack, tables, strict=True):
        for part in np.array_split(table, len(table) // LIFTED_ROWS + 1):
            lifted[first : first + len(part), : one.projection.dimensions] = one.projection.enter(
                part
            )
            first += len(part)
    lifted[:, -2] = 1
    np.vecdot(lifted[:, :-2], lifted[:, :-2], out=lifted[:, -1])
    return lifted


def _samples(stack: Sequence[Training], block: int) -> Iterator[tuple[Floats, Floats, Floats]]:
    """For each block: the lifted samples, their partners, and the distances to earlier samples.

    The partner of x is the column [−2x, x·x, 1], whose dot product with a lifted y is |x − y|².
    """
    points = _lift(stack, [one.table for one in stack])
    ahead = max(1, CELLS_AHEAD // (len(stack) * block * (2 * points.shape[1] + block)))
    earlier = np.tile(_triangle(block, 1, points.dtype), (len(stack), 1, 1))
    for order in _orders(stack, block):
        for first in range(0, len(order), ahead):
            samples = points.take(order[first : first + ahead], 0)
            partners = samples.mT.copy()
            partners *= -2
            partners[..., -2, :] = samples[..., -1]
            partners[..., -1, :] = 1
            between = samples @ partners
            between *= earlier
            yield from zip(samples, partners, between, strict=True)


def _orders(stack: Sequence[Training], block: int) -> Iterator[Ints]:
    """Endless lots (blocks, maps, steps) of row numbers in the joined tables."""
    length = block * math.ceil(min(STEPS_AHEAD, stack[-1].steps) / block)
    shuffles = [shuffled_rows(len(m.table), m.settings.epochs, m.generator, length) for m in stack]
    first_rows = np.cumsum([0, *(len(one.table) for one in stack[:-1])])[:, None]
    for lots in zip(*shuffles, strict=True):
        yield np.stack([lot.reshape(-1, block) for lot in lots], axis=1) + first_rows
