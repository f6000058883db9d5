"""What is kept of the scores, so that memory does not grow with the number of subsets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.engines.kflann.search.scoring import LAST, Scores, join


@dataclass(frozen=True)
class Leaderboard:
    count: int
    overflowed: int
    best: Scores  # ranked: the top of the list, then any others that are the best of their kind
    # (sizes, features + 1): the summed loss of the subsets that hold the feature; last, of all
    losses: Floats


def rank_scores(scores: Scores, trusted: Bools, top: int) -> Leaderboard:
    sizes, features = scores.sizes, scores.members.shape[1]
    losses = np.zeros((sizes.max() + 1, features + 1))
    subset, feature = np.nonzero(scores.members)
    cells = sizes[subset] * (features + 1) + feature
    losses.flat[:] = np.bincount(cells, scores.loss[subset], losses.size)
    losses[:, -1] = np.bincount(sizes, scores.loss)
    overflowed = int(np.count_nonzero(scores.cost == LAST))
    return Leaderboard(len(scores), overflowed, _condense(scores, trusted, top), losses)


def merge(boards: Sequence[Leaderboard], trusted: Bools, top: int) -> Leaderboard:
    losses = np.zeros(max(leaderboard.losses.shape for leaderboard in boards))
    for leaderboard in boards:
        losses[: len(leaderboard.losses)] += leaderboard.losses
    return Leaderboard(
        sum(leaderboard.count for leaderboard in boards),
        sum(leaderboard.overflowed for leaderboard in boards),
        _condense(join([leaderboard.best for leaderboard in boards]), trusted, top),
        losses,
    )


def best_of_each_size(ranked: Scores) -> Scores:
    """Smallest first."""
    return ranked.take(np.unique(ranked.sizes, return_index=True)[1])


def _condense(scores: Scores, trusted: Bools, top: int) -> Scores:
    ranked = scores.ranked()
    if len(ranked) <= top:
        return ranked
    members, sizes = ranked.members, ranked.sizes
    clean = np.flatnonzero(~members[:, ~trusted].any(axis=1))
    needed = np.arange(len(ranked)) < top
    needed[np.unique(sizes, return_index=True)[1]] = True
    needed[clean[np.unique(sizes[clean], return_index=True)[1]]] = True
    needed[members.argmax(axis=0)] = needed[members.argmin(axis=0)] = True
    needed[ranked.loss.argmin()] = True
    return ranked.take(needed)
