"""Which search to run, and what it will cost. All of it goes by the data's size, not the clock."""

from dataclasses import dataclass
from math import comb, log10

from mlsom_cli.common.arrays import Bools
from mlsom_cli.config.kflann import Mode
from mlsom_cli.engines.kflann.search.exhaustive import count_subsets
from mlsom_cli.engines.kflann.search.panel import panel_limits, suits_a_panel
from mlsom_cli.engines.kflann.search.problem import Limits, Problem
from mlsom_cli.errors import InputError

AUTO_EXHAUSTIVE_CELLS = 2**23  # subsets × rows
MAX_EXHAUSTIVE_CELLS = 2**42
ALWAYS_LISTED = 2**17  # a search of up to this many subsets lists them all
LISTED_OTHERWISE = 1000
MAX_LISTED = 2**22
CELL_SECONDS = 2e-8  # for each subset, row and cluster: only a guide to cutting and placing tasks
LEVELS = 20  # of categories, whose columns cost as much again


@dataclass(frozen=True)
class Plan:
    mode: Mode  # never `auto`
    limits: Limits
    subsets: int  # of an exhaustive search; a guess for the others
    listed: int  # how many of the best are kept
    subset_seconds: float

    @property
    def seconds(self) -> float:
        return self.subsets * self.subset_seconds


def make_plan(problem: Problem) -> Plan:
    """Refuses a search that is past the limits."""
    scorer, limits = problem.scorer, problem.limits
    search, rows = scorer.search, max(scorer.table.rows, 100)
    tries = 4 if scorer.network.vigilance == "auto" else 1

    def seconds_each(features: Bools) -> float:
        one_hot = features[scorer.table.sources].sum() - features.sum()
        return float(CELL_SECONDS * rows * max(scorer.clusters, 3) * tries * (1 + one_hot / LEVELS))

    subsets, mode = count_subsets(limits), search.mode
    if mode == "panel" or (mode == "auto" and suits_a_panel(problem)):
        limits = panel_limits(problem)
        subsets = comb(int(limits.features.sum()), limits.largest)
        return Plan("panel", limits, subsets, MAX_LISTED, 4 * seconds_each(limits.features))
    if mode == "auto":
        mode = (
            "exhaustive" if subsets * rows <= AUTO_EXHAUSTIVE_CELLS or subsets < 32 else "floating"
        )
    if mode != "exhaustive":
        limits = problem.candidates
        guess = min(count_subsets(limits), 40 * int(limits.free.sum()) + 1)
        return Plan(mode, limits, guess, MAX_LISTED, 4 * seconds_each(limits.features))
    each = seconds_each(limits.features)
    most = min(search.max_subsets, MAX_EXHAUSTIVE_CELLS // rows)
    if subsets > most:
        raise InputError(
            f"An exhaustive search of {limits.free.sum()} features has {_amount(subsets)} subsets, "
            f"and would take {_duration(subsets, each)} on one core. The limit is {most:,} "
            "(search.max_subsets). Use --search floating, forward, backward or genetic, or keep "
            "the subsets small with --max-features."
        )
    if search.list_all and subsets > MAX_LISTED:
        raise InputError(
            f"search.list_all writes at most {MAX_LISTED:,} rows, and this search has "
            f"{subsets:,} subsets. Leave it off, or lower --max-features."
        )
    listed = subsets if search.list_all or subsets <= ALWAYS_LISTED else LISTED_OTHERWISE
    return Plan(mode, limits, subsets, listed, each)


def _amount(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"about 10^{round(log10(count))}"


def _duration(subsets: int, each: float) -> str:
    """In whole numbers throughout, since 2^2000 is too large for a float."""
    seconds = subsets * round(each * 1e9) // 10**9
    units = {"years": 31_557_600, "days": 86_400, "hours": 3600, "minutes": 60}
    unit = next((name for name, length in units.items() if seconds >= 2 * length), "seconds")
    return f"roughly {_amount(seconds // units.get(unit, 1)).removeprefix('about ')} {unit}"
