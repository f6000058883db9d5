"""Running a search through the task runner."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from mlsom_cli.engines.kflann.search.planning import Plan
from mlsom_cli.engines.kflann.search.problem import Problem
from mlsom_cli.engines.kflann.search.selection import Search, Selection
from mlsom_cli.experiments.runner.tasks import Cost, Runner, no_progress

SHORT_SECONDS = 2.0  # a search of less is one task; a longer one is cut into many
BYTES_A_CELL = 40  # of the table, for what one task works with


class Unfinished(KeyboardInterrupt):
    """Ctrl-C during a search, with the best that it had found."""

    def __init__(self, selection: Selection | None) -> None:
        self.selection = selection


def is_short(plan: Plan) -> bool:
    return plan.seconds < SHORT_SECONDS


def run_search(problem: Problem, plan: Plan, runner: Runner, label: str) -> Selection:
    """`label` is shown with the progress, and tells this search's tasks from any other's."""
    memory = BYTES_A_CELL * problem.scorer.table.points.size
    if is_short(plan):
        (selection,) = runner.run(label, _whole, (problem, plan), [0], Cost([plan.seconds], memory))
        return selection

    # An exhaustive search is one step. The others' progress goes by the plan's guess.
    exhaustive = plan.mode == "exhaustive"
    steps = replace(runner, progress=runner.progress if exhaustive else no_progress)
    with (no_progress if exhaustive else runner.progress)(label, plan.seconds) as advance:

        def spread(
            function: Callable[..., Any], tasks: Sequence[Any], seconds: Sequence[float]
        ) -> Iterator[Any]:
            yield from steps.run(
                label, function, problem, tasks, Cost(seconds, memory, threads=True)
            )
            advance(sum(seconds))

        search = Search(problem, plan, spread)
        try:
            return search.run()
        except KeyboardInterrupt:
            raise Unfinished(search.so_far()) from None


def _whole(shared: tuple[Problem, Plan], _: int) -> Selection:
    return Search(*shared).run()
