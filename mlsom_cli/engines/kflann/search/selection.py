"""A search from start to end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.seeds import generator
from mlsom_cli.engines.kflann.search import stepwise
from mlsom_cli.engines.kflann.search.exhaustive import list_subsets
from mlsom_cli.engines.kflann.search.genetic import genetic
from mlsom_cli.engines.kflann.search.leaderboard import Leaderboard, merge, rank_scores
from mlsom_cli.engines.kflann.search.panel import panel
from mlsom_cli.engines.kflann.search.planning import Plan
from mlsom_cli.engines.kflann.search.problem import Problem
from mlsom_cli.engines.kflann.search.recommendation import Recommendation, recommend
from mlsom_cli.engines.kflann.search.scoring import Scores, join

TASK_SECONDS = 0.5
STEP_TASKS = 10  # times shorter in a search by steps, whose every step must fill the cores
TASK_CELLS = 2**24  # subsets × features
MERGE_EVERY = 16  # tasks

# Yields function(problem, task) for each task in order, wherever it runs them.
Spread = Callable[[Callable[[Problem, Any], Any], Sequence[Any], Sequence[float]], Iterable[Any]]


@dataclass(frozen=True)
class Selection:
    leaderboard: Leaderboard
    path: Scores | None  # of a search that is not exhaustive
    recommended: Recommendation


class Search:
    """An object, so that what it has found `so_far` outlives an interrupted `run`."""

    def __init__(self, problem: Problem, plan: Plan, spread: Spread | None = None) -> None:
        self._problem, self._plan = problem, plan
        self._spread = spread or (lambda function, tasks, _: (function(problem, t) for t in tasks))
        seconds = TASK_SECONDS / (1 if plan.mode == "exhaustive" else STEP_TASKS)
        self._task_size = min(
            ceil(seconds / plan.subset_seconds), TASK_CELLS // problem.scorer.table.features
        )
        self._trusted = problem.candidates.features
        self._boards: list[Leaderboard] = []
        self._scored: list[Scores] = []
        self._places: dict[bytes, int] = {}  # of each subset, among all those scored
        self._costs: list[float] = []
        self._path: list[Bools] = []

    def run(self) -> Selection:
        if self._plan.mode == "exhaustive":
            self._run_exhaustive()
        else:
            for subset in self._steps():
                self._path.append(subset)
        selection = self.so_far()
        assert selection is not None
        return selection

    def so_far(self) -> Selection | None:
        """None if no subset within the limits has been scored yet."""
        boards, path = self._boards, None
        if self._path:
            scores = join(self._scored)
            path = scores.take([self._places[member.tobytes()] for member in self._path])
            allowed = scores.take(self._plan.limits.allow(scores.members))
            boards = [rank_scores(allowed, self._trusted, len(allowed))] if len(allowed) else []
        if not boards:
            return None
        leaderboard = merge(boards, self._trusted, self._plan.listed)
        return Selection(leaderboard, path, recommend(self._problem, self._plan, leaderboard))

    def _run_exhaustive(self) -> None:
        plan = self._plan
        step = ceil(plan.subsets / ceil(plan.subsets / self._task_size))  # no short last task
        starts = range(0, plan.subsets, step)
        tasks = [(start, min(start + step, plan.subsets), plan.listed) for start in starts]
        seconds = [(stop - start) * plan.subset_seconds for start, stop, _ in tasks]
        for leaderboard in self._spread(score_stretch, tasks, seconds):
            self._boards.append(leaderboard)
            if plan.listed < plan.subsets and len(self._boards) > MERGE_EVERY:
                self._boards = [merge(self._boards, self._trusted, plan.listed)]

    def _steps(self) -> Iterator[Bools]:
        if self._plan.mode == "genetic":
            random = generator(self._problem.scorer.search.seed, 0, "genetic")
            return genetic(self._costs_of, self._plan.limits, random)
        if self._plan.mode == "panel":
            return panel(self._costs_of, self._plan.limits, self._problem)
        return _STEPWISE[self._plan.mode](self._costs_of, self._plan.limits)

    def _costs_of(self, members: Bools) -> Floats:
        """Scores only the subsets that are new."""
        keys = [member.tobytes() for member in members]
        unseen = {key: at for at, key in enumerate(keys) if key not in self._places}
        new = members[list(unseen.values())]
        tasks = [new[block] for block in blocks(len(new), 1, cells=self._task_size)]
        seconds = [len(task) * self._plan.subset_seconds for task in tasks]
        for scores in self._spread(score_subsets, tasks, seconds) if tasks else ():
            self._scored.append(scores)
            for member, cost in zip(scores.members, scores.cost, strict=True):
                self._places[member.tobytes()] = len(self._costs)
                self._costs.append(cost)
        return np.array([self._costs[self._places[key]] for key in keys])


_STEPWISE = {
    "forward": stepwise.forward,
    "backward": stepwise.backward,
    "floating": stepwise.floating,
}


def score_subsets(problem: Problem, members: Bools) -> Scores:
    return problem.scorer.score(members)


def score_stretch(problem: Problem, task: tuple[int, int, int]) -> Leaderboard:
    start, stop, listed = task
    scores = problem.scorer.score(list_subsets(problem.limits, start, stop))
    return rank_scores(scores, problem.candidates.features, listed)
