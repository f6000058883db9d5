"""A search from start to end, and the subset that it recommends."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, comb
from typing import Any

import numpy as np

from mlsom_cli.engines.arrays import Bools, Floats
from mlsom_cli.engines.search import stepwise
from mlsom_cli.engines.search.exhaustive import list_subsets
from mlsom_cli.engines.search.fitting import Fit, fit_subset
from mlsom_cli.engines.search.genetic import genetic
from mlsom_cli.engines.search.planning import Plan
from mlsom_cli.engines.search.problem import Problem
from mlsom_cli.engines.search.scoring import Scorer, Scores, join
from mlsom_cli.engines.search.screening import beats_luck
from mlsom_cli.engines.search.tally import Tally, best_of_each_size, merge, tally_scores
from mlsom_cli.engines.seeds import generator

TASK_SECONDS = 0.5
TASK_CELLS = 2**24  # subsets × features
WIDEST_MARGIN = 0.005  # of loss that a smaller subset may cost; a wider one hurt on new rows
CLEAR_LEAD = 4  # standard errors by which features that failed the screen must win

# Yields function(problem, task) for each task in order, wherever it runs them.
Spread = Callable[[Callable[[Problem, Any], Any], Sequence[Any], Sequence[float]], Iterable[Any]]


@dataclass(frozen=True)
class Selection:
    tally: Tally
    path: Scores | None  # of a search that is not exhaustive
    recommended: Fit
    margin: float  # a loss this near the best counts as no worse
    beats_luck: bool  # whether noise alone would be unlikely to give as good a subset


class Search:
    """An object, so that what it has found `so_far` outlives an interrupted `run`."""

    def __init__(self, problem: Problem, plan: Plan, spread: Spread | None = None) -> None:
        self._problem, self._plan = problem, plan
        self._spread = spread or (lambda function, tasks, _: (function(problem, t) for t in tasks))
        self._task_size = min(
            ceil(TASK_SECONDS / plan.subset_seconds), TASK_CELLS // problem.scorer.table.features
        )
        self._tallies: list[Tally] = []
        self._scored: list[Scores] = []
        self._costs: dict[bytes, float] = {}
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
        problem, tallies, path = self._problem, self._tallies, None
        if self._path:
            scores = join(self._scored)
            places = {member.tobytes(): at for at, member in enumerate(scores.members)}
            path = scores.take([places[member.tobytes()] for member in self._path])
            scores = scores.take(self._plan.limits.allow(scores.members))
            tallies = (
                [tally_scores(scores, problem.candidates.features, len(scores))]
                if len(scores)
                else []
            )
        if not tallies:
            return None
        tally = merge(tallies, problem.candidates.features, self._plan.listed)
        member, margin = _recommend(problem, tally.best)
        fit = fit_subset(problem.scorer, member)
        return Selection(tally, path, fit, margin, _beats_luck(problem, fit, tally.count))

    def _run_exhaustive(self) -> None:
        plan, step = self._plan, self._task_size
        starts = range(0, plan.subsets, step)
        tasks = [(start, min(start + step, plan.subsets), plan.listed) for start in starts]
        seconds = [(stop - start) * plan.subset_seconds for start, stop, _ in tasks]
        for tally in self._spread(score_stretch, tasks, seconds):
            self._tallies.append(tally)
            if plan.listed < plan.subsets and len(self._tallies) > 16:
                self._tallies = [
                    merge(self._tallies, self._problem.candidates.features, plan.listed)
                ]

    def _steps(self) -> Iterator[Bools]:
        if self._plan.mode == "genetic":
            random = generator(self._problem.scorer.search.seed, 0, "genetic")
            return genetic(self._costs_of, self._plan.limits, random)
        return _STEPWISE[self._plan.mode](self._costs_of, self._plan.limits)

    def _costs_of(self, members: Bools) -> Floats:
        """Scores only the subsets that are new."""
        keys = [member.tobytes() for member in members]
        new = members[
            list({key: at for at, key in enumerate(keys) if key not in self._costs}.values())
        ]
        tasks = [
            new[start : start + self._task_size] for start in range(0, len(new), self._task_size)
        ]
        seconds = [len(task) * self._plan.subset_seconds for task in tasks]
        for scores in self._spread(score_subsets, tasks, seconds) if tasks else ():
            self._scored.append(scores)
            self._costs.update(
                zip(map(np.ndarray.tobytes, scores.members), scores.cost, strict=True)
            )
        return np.array([self._costs[key] for key in keys])


_STEPWISE = {
    "forward": stepwise.forward,
    "backward": stepwise.backward,
    "floating": stepwise.floating,
}


def score_subsets(problem: Problem, members: Bools) -> Scores:
    return problem.scorer.score(members)


def score_stretch(problem: Problem, task: tuple[int, int, int]) -> Tally:
    start, stop, listed = task
    scores = problem.scorer.score(list_subsets(problem.limits, start, stop))
    return tally_scores(scores, problem.candidates.features, listed)


def _recommend(problem: Problem, ranked: Scores) -> tuple[Bools, float]:
    """The smallest subset that is as good as the best, within the noise, and that margin."""
    trusted = ranked.take(np.flatnonzero(~(ranked.members @ ~problem.candidates.features)))
    if len(trusted):
        # Features may matter only together, which the screen cannot see.
        lead = trusted.loss[0] - ranked.loss[0]
        if lead <= CLEAR_LEAD * _standard_error(problem.scorer, trusted.loss[0]):
            ranked = trusted
    margin = min(_standard_error(problem.scorer, ranked.loss[0]), WIDEST_MARGIN)
    by_size = best_of_each_size(ranked)
    as_good = by_size.members[by_size.cost <= ranked.cost[0] + margin]
    # Without classes, a cut through one column is weak evidence, so two are preferred.
    lone = problem.scorer.classes is None and len(as_good) > 1 and as_good[0].sum() == 1
    return as_good[int(lone)], margin


def _beats_luck(problem: Problem, fit: Fit, scored: int) -> bool:
    if problem.scorer.classes is None:
        return bool(problem.relevant.any())
    # A search that steers itself can be as lucky as one that tries everything. That bound is
    # needlessly harsh where the screen has already found several features.
    size = int(fit.scores.sizes[0])
    screened = problem.scorer.search.screen and problem.relevant.sum() > 1
    rivals = scored if screened else size * comb(problem.scorer.table.features, size)
    return beats_luck(fit.labels, problem.scorer.classes, rivals)


def _standard_error(scorer: Scorer, loss: float) -> float:
    """Of a share of the rows. Where every class weighs alike, small classes make it larger."""
    rows: float = scorer.table.rows
    if scorer.classes is not None:
        sizes = np.unique(scorer.classes[scorer.classes >= 0], return_counts=True)[1]
        balanced = scorer.search.criterion == "balanced-error"
        rows = len(sizes) ** 2 / (1 / sizes).sum() if balanced else sizes.sum()
    return float(np.sqrt(loss * (1 - loss) / rows))
