"""The sequential rule, computed a block of steps at a time, with the result of a step at a time.

Step t moves a neuron by w ← w + h_t·(x_t − w). Within a block, let q_t = Π_{s<t} 1/(1 − h_s) and
c_t = q_{t+1} − q_t. Before step t the neuron is then a weighted mean of its first position
(weight 1) and the earlier samples x_s (weights c_s), and the weights add up to q_t. The distance
from x_t to such a mean follows from the distances between the points, so once the winners are
guessed, a few matrix products check them all.

Maps are stacked on a leading axis to share NumPy's overhead. No number passes between them.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.arrays import Floats, Ints
from mlsom_cli.engines.frame import Frame
from mlsom_cli.engines.grid import Grid

BLOCK = 32  # a longer block needs more arithmetic a step, and a shorter one more calls
STRONGEST_PULL = 1 - 1e-12  # a pull of 1 would make q infinite
LARGEST_LOG_Q = 200  # q² times a squared distance must not overflow
FAINTEST_EXPONENT = 40  # a pull below exp(−40) is lost in rounding, and is slow to compute
CACHE_CELLS = 2**15  # how many numbers to prepare ahead
STACK_CELLS = 2**18  # a stack's working arrays should stay in the processor's cache
STACK_TABLE_CELLS = 2**25  # and its copies of the tables should not strain the memory
LIFTED_ROWS = 2048  # at a time, so that a large table is copied only once
PAIR_TABLE_NEURONS = 1024  # up to here, a table of every pair of neurons is small enough


@dataclass(frozen=True)
class Training:
    """One map to train."""

    grid: Grid
    table: Floats  # (rows, features)
    start: Floats  # (neurons, features)
    frame: Frame
    settings: SomSettings
    generator: np.random.Generator

    @property
    def steps(self) -> int:
        return self.settings.epochs * len(self.table)

    @property
    def block(self) -> int:
        fastest_growth = -math.log1p(-min(self.settings.learning_rate, STRONGEST_PULL))
        return int(min(BLOCK, LARGEST_LOG_Q / fastest_growth))

    @property
    def width(self) -> int:
        """Of a lifted point. It is rounded up so that tables of about one width can be stacked."""
        return 8 * math.ceil((self.frame.dimensions + 2) / 8)


def train_sequential(trainings: Sequence[Training]) -> list[Floats]:
    """Each map's weights (neurons, features), whichever maps it is trained with."""
    trained: dict[int, Floats] = {}
    for stack in _stacks(trainings):
        trained.update(zip(stack, _train_stack([trainings[i] for i in stack]), strict=True))
    return [trained[i] for i in range(len(trainings))]


def _stacks(trainings: Sequence[Training]) -> Iterator[list[int]]:
    """The numbers of maps with arrays of one shape and about as many steps, a stack at a time."""
    alike: dict[tuple[Grid, int, int, int], list[int]] = {}
    for i, one in enumerate(trainings):
        length = round(4 * math.log2(one.steps))
        alike.setdefault((one.grid, one.block, one.width, length), []).append(i)
    for (grid, block, width, _), members in alike.items():
        working_cells = 2 * (block + grid.size) * width + 8 * block * grid.size
        table_cells = len(trainings[members[0]].table) * width
        most = max(1, min(STACK_CELLS // working_cells, STACK_TABLE_CELLS // table_cells))
        count = math.ceil(len(members) / most)
        yield from (members[first::count] for first in range(count))


def _train_stack(stack: Sequence[Training]) -> list[Floats]:
    neurons = _lift(stack, [one.start for one in stack]).reshape(len(stack), -1, stack[0].width)
    weights, total, norms = neurons[..., :-2], neurons[..., -2:-1], neurons[..., -1]
    schedule = _Schedule(stack)
    for (samples, partners, between), growth in zip(
        _samples(stack), schedule.blocks(), strict=True
    ):
        shares = _settle(partners @ neurons.mT, between, growth, schedule)
        neurons += shares.mT @ samples
        neurons *= 1 / total
        total.fill(1)
        np.vecdot(weights, weights, out=norms)
    return [one.frame.leave(weights[i, :, : one.frame.dimensions]) for i, one in enumerate(stack)]


def _settle(to_start: Floats, between: Floats, growth: Floats, schedule: "_Schedule") -> Floats:
    """(maps, steps, neurons): the shares c that the block's true winners give.

    `to_start` (maps, steps, neurons) holds the squared distances from each sample to the neurons
    as the block begins, and `between` (maps, steps, steps) those to the earlier samples.

    A step's winner depends on earlier steps alone, so each round corrects at least the first wrong
    guess, and guesses that confirm themselves are the winners of the step-by-step rule.
    """
    guess, origins = to_start.argmin(axis=2), schedule.origins
    shares, winners = _replay(to_start, between, growth.take(schedule.rings(guess) + origins))
    unsettled = schedule.maps
    while winners.tobytes() != guess.tobytes():
        if len(unsettled) > 1:
            wrong = (winners != guess).any(axis=1).nonzero()[0]
            unsettled, winners, to_start, between, origins = (
                part.take(wrong, 0) for part in (unsettled, winners, to_start, between, origins)
            )
        guess = winners
        shares[unsettled], winners = _replay(
            to_start, between, growth.take(schedule.rings(guess) + origins)
        )
    return shares


def _replay(to_start: Floats, between: Floats, growth: Floats) -> tuple[Floats, Ints]:
    """The shares c, and each step's nearest neuron, if the steps pull by growth = −ln(1 − h).

    The squared distance from x to a weighted mean of points is the mean of its squared distances
    to the points, less the points' own variance.
    """
    steps = between.shape[-1]
    running = np.exp(_earlier(steps + 1, steps) @ growth)
    q = running[:, :-1]
    shares = running[:, 1:] - q
    distances = between @ shares
    distances += to_start
    scatter = _earlier(steps, steps) @ (shares * distances)
    scatter /= q
    distances -= scatter
    distances /= q
    return shares, distances.argmin(axis=2)


@cache
def _earlier(rows: int, steps: int) -> Floats:
    """Row t has ones at the steps before t. A product with it is far quicker than `cumsum`."""
    return np.tri(rows, steps, k=-1)


def _lift(stack: Sequence[Training], tables: Sequence[Floats]) -> Floats:
    """(all rows, width): each point x, in its map's frame, as [x, 0, ..., 0, 1, x·x]."""
    lifted = np.zeros((sum(map(len, tables)), stack[0].width))
    first = 0
    for one, table in zip(stack, tables, strict=True):
        for part in np.array_split(table, len(table) // LIFTED_ROWS + 1):
            lifted[first : first + len(part), : one.frame.dimensions] = one.frame.enter(part)
            first += len(part)
    lifted[:, -2] = 1
    np.vecdot(lifted[:, :-2], lifted[:, :-2], out=lifted[:, -1])
    return lifted


def _samples(stack: Sequence[Training]) -> Iterator[tuple[Floats, Floats, Floats]]:
    """For each block: the lifted samples, their partners, and the distances to earlier samples.

    The partner of x is [−2x, x·x, 1], whose dot product with a lifted y is |x − y|².
    """
    block, width = stack[0].block, stack[0].width
    points = _lift(stack, [one.table for one in stack])
    ahead = max(1, CACHE_CELLS // (len(stack) * block * (2 * width + block)))
    earlier = np.tile(_earlier(block, block), (len(stack), 1, 1))
    for order in _orders(stack):
        for first in range(0, len(order), ahead):
            samples = points.take(order[first : first + ahead], 0)
            partners = -2 * samples
            partners[..., -2] = samples[..., -1]
            partners[..., -1] = 1
            between = partners @ samples.mT
            between *= earlier
            yield from zip(samples, partners, between, strict=True)


def _orders(stack: Sequence[Training]) -> Iterator[Ints]:
    """(blocks, maps, steps): rows of the joined tables, each once an epoch, some epochs at a time.

    A map that has had all its steps gets row 0, which no longer pulls.
    """
    block, blocks = stack[0].block, _block_count(stack)
    ahead = max(CACHE_CELLS // len(stack), len(stack[0].table)) // block + 1
    firsts = np.cumsum([0, *(len(one.table) for one in stack)])
    epochs_left = [one.settings.epochs for one in stack]
    waiting = [np.empty(0, dtype=np.intp) for _ in stack]
    for first in range(0, blocks, ahead):
        steps = min(ahead, blocks - first) * block
        order = np.zeros((len(stack), steps), dtype=np.intp)
        for i, one in enumerate(stack):
            epochs = min(
                epochs_left[i], max(0, math.ceil((steps - len(waiting[i])) / len(one.table)))
            )
            epochs_left[i] -= epochs
            rows = np.tile(np.arange(firsts[i], firsts[i + 1]), (epochs, 1))
            queue = np.append(waiting[i], one.generator.permuted(rows, axis=1))
            order[i, : len(queue)], waiting[i] = queue[:steps], queue[steps:]
        yield np.ascontiguousarray(order.reshape(len(stack), -1, block).swapaxes(0, 1))


def _block_count(stack: Sequence[Training]) -> int:
    return math.ceil(max(one.steps for one in stack) / stack[0].block)


class _Schedule:
    """The growth −ln(1 − h) of every step, for each ring of neurons around the winner.

    A map's step and neuron have the entry `rings(winner) + origins` in their block's table.
    """

    def __init__(self, stack: Sequence[Training]) -> None:
        grid, self._block, self._blocks = stack[0].grid, stack[0].block, _block_count(stack)
        plans = [(one.steps, one.settings.learning_rate, one.settings.radius) for one in stack]
        self._plans = list(dict.fromkeys(plans))  # the runs of an experiment share one
        self._squared, self.rings = _rings(grid, max(radius for *_, radius in plans))
        plan = np.array([self._plans.index(plan) for plan in plans])
        step = plan[:, None, None] * self._block + np.arange(self._block)[:, None]
        self.origins = np.repeat(step * len(self._squared), grid.size, axis=2)
        self.maps = np.arange(len(stack))

    def blocks(self) -> Iterator[Floats]:
        """For each block, the table (plans, steps, rings)."""
        steps, rate, radius = np.array(self._plans).T[..., None, None]
        ahead = max(1, CACHE_CELLS // (2 * len(self._plans) * self._block * len(self._squared)))
        for first in range(0, self._blocks, ahead):
            step = np.arange(first * self._block, min(first + ahead, self._blocks) * self._block)
            left = np.maximum(1 - step.reshape(-1, 1, self._block, 1) / steps, 0)
            exponent = self._squared / np.maximum(2 * (radius * left) ** 2, 1e-9)
            pull = np.exp(-np.minimum(exponent, FAINTEST_EXPONENT))
            pull *= exponent < FAINTEST_EXPONENT
            pull *= np.minimum(rate * left, STRONGEST_PULL)
            yield from -np.log1p(-pull)


def _rings(grid: Grid, radius: float) -> tuple[Floats, Callable[[Ints], Ints]]:
    """The rings' squared distances, and a function from winners (...) to rings (..., neurons)."""
    address, squared = grid.offsets()
    out_of_reach = 2 * FAINTEST_EXPONENT * radius**2 + 1
    rings, ring_at = np.unique(np.minimum(squared, out_of_reach), return_inverse=True)

    def by_offset(winners: Ints) -> Ints:
        return ring_at.take((address[winners] + len(squared) // 2)[..., None] - address)

    if grid.size > PAIR_TABLE_NEURONS:
        return rings, by_offset
    pairs = by_offset(np.arange(grid.size))
    return rings, lambda winners: pairs.take(winners, 0)
