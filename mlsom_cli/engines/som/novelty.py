"""A small summary of the training rows, against which a new row can be judged."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.winners import find_winners

SAMPLE_ROWS = 2000
SAMPLE_CELLS = 2**22
MOST_LANDMARKS = 32
FEWEST_ROWS = 5  # to a landmark, so that none of them gives a training row away
PROFILE_RADIUS = 0.7
ROUNDING = 1e-9


@dataclass(frozen=True)
class NoveltyScale:
    """In the space of the encoded features. The first four have an entry for each column."""

    mean: Floats
    deviation: Floats
    lowest: Floats
    highest: Floats
    rows: int
    landmarks: Floats  # (landmarks, columns) the means of groups of similar rows
    percentiles: Floats  # (101,) of the training rows' distances to their nearest landmark

    def distance(self, row: Floats) -> float:
        """From a row (columns,) to its nearest landmark."""
        return float(np.linalg.norm(self.landmarks - row, axis=1).min())

    def percentile(self, distance: float) -> int:
        """How many per cent of the training rows lie nearer. Only beyond them all is it 100."""
        return int(np.searchsorted(self.percentiles[1:] * (1 + ROUNDING) + ROUNDING, distance))


def fit_novelty_scale(features: Floats) -> NoveltyScale:
    """Of all the rows (rows, columns), a block at a time. Only the landmarks come from a sample."""
    sample = sample_rows(*features.shape)
    landmarks, homes, sizes = _place_landmarks(features[sample])
    mean, squares = features.mean(axis=0), np.zeros(features.shape[1])
    nearest, distances = find_winners(features, landmarks), np.empty(len(features))
    for block in blocks(*features.shape, cells=SMALL_BLOCK):
        gaps = features[block] - landmarks[nearest[block]]
        distances[block] = np.sqrt(np.vecdot(gaps, gaps))
        np.subtract(features[block], mean, out=gaps)
        squares += np.einsum("rc,rc->c", gaps, gaps)
    # A row has pulled its own landmark towards itself, which no new row can do. Undo that.
    unpulled = sizes / np.maximum(sizes - 1, 1)
    distances[sample] *= np.where(nearest[sample] == homes, unpulled[homes], 1)
    distances.sort()
    percentiles = distances[np.minimum(np.arange(101) * len(distances) // 100, len(distances) - 1)]
    ends = features.min(axis=0), features.max(axis=0)
    return NoveltyScale(
        mean, np.sqrt(squares / len(features)), *ends, len(features), landmarks, percentiles
    )


def profile_map(grid: Grid, winners: Ints, features: Floats) -> Floats:
    """(neurons, columns): the mean of the rows won by each neuron and, less so, around it."""
    counts = np.bincount(winners, minlength=grid.size)
    totals = np.column_stack([_sums(features, winners, grid.size), counts])
    totals = grid.blur(totals, PROFILE_RADIUS) + ROUNDING * totals.sum(axis=0) / len(features)
    return np.asarray(totals[:, :-1] / totals[:, -1:])


def sample_rows(rows: int, columns: int) -> Ints:
    """Evenly spaced."""
    count = min(rows, SAMPLE_ROWS, max(SAMPLE_CELLS // columns, MOST_LANDMARKS * FEWEST_ROWS))
    return np.arange(count) * rows // count


def _place_landmarks(rows: Floats) -> tuple[Floats, Ints, Ints]:
    """Two steps of k-means. Also each row's landmark, and the rows that each landmark has."""
    count = min(max(len(rows) // (2 * FEWEST_ROWS), 1), MOST_LANDMARKS)
    landmarks = rows[np.arange(count) * len(rows) // count]
    for _ in range(2):
        sizes = np.bincount(find_winners(rows, landmarks), minlength=len(landmarks))
        landmarks = landmarks[sizes >= min(FEWEST_ROWS, int(sizes.max()))]
        homes = find_winners(rows, landmarks)
        sizes = np.bincount(homes, minlength=len(landmarks))
        landmarks = _sums(rows, homes, len(landmarks)) / np.maximum(sizes, 1)[:, None]
    return landmarks, homes, sizes


def _sums(rows: Floats, groups: Ints, count: int) -> Floats:
    return np.asarray((np.arange(count)[:, None] == groups).astype(float) @ rows)
