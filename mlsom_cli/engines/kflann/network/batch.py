"""The networks of many subsets, side by side, and how they gain nodes."""

import numpy as np

from mlsom_cli.common.arrays import Bools, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.config.kflann import NetworkSettings
from mlsom_cli.engines.kflann.network.epoch import with_ones
from mlsom_cli.engines.kflann.network.matching import Matcher
from mlsom_cli.engines.kflann.network.order import file_order, outermost_first
from mlsom_cli.engines.kflann.network.table import ScaledTable

LEVELS = 2**10  # tuning tries the tolerances 0, 1/LEVELS .. 1 − 1/LEVELS


class Batch:
    """One network for each subset. Methods take `subsets`, the indices of those to work on."""

    def __init__(
        self,
        table: ScaledTable,
        members: Bools,
        slack: Ints,
        settings: NetworkSettings,
        capacity: int,
    ) -> None:
        members = members & table.varying  # a constant would count as a match
        count = len(members)
        self.rows = table.rows
        self.sizes = members.sum(axis=1)
        columns = members[:, table.sources]
        in_use = np.flatnonzero(columns.any(axis=0))
        self.points = with_ones(table.points, in_use)  # (columns + 1, rows)
        self.columns = columns[:, in_use]  # (subsets, columns)
        if settings.order == "outermost":
            self.precedence = outermost_first(table.outwardness, table.points, columns)
        else:
            self.precedence = file_order(count, table.rows)

        fixed = settings.tolerance != "auto"
        self.tolerances = np.array([settings.tolerance]) if fixed else np.arange(LEVELS) / LEVELS
        self.levels = np.zeros(count, np.intp)  # into `tolerances`
        self.slack = slack.copy()  # features on which a row may miss, and still match
        self.nodes = np.zeros((capacity, count), np.intp)  # the row that holds each one's weights
        self.counts = np.zeros(count, np.intp)  # nodes in use
        self._matcher = Matcher(table, members, self.tolerances)

    def test(self, subsets: Ints, nodes: Ints) -> tuple[Bools, Ints | None]:
        """Which rows fail each node's vigilance test: (nodes, subsets, rows).

        The misses come too, unless the vigilance is 1, where all rows that pass are alike.
        """
        slack = self.slack[subsets]
        lenient = bool(slack.any())
        misses = self._matcher.misses(subsets, nodes, self.levels[subsets], count=lenient)
        if lenient:
            return misses > slack.astype(misses.dtype)[:, None], misses
        return misses.view(bool), None

    def add_nodes(self, subsets: Ints, limits: Ints) -> None:
        """Make a node of each row that matches none, in order, up to each one's limit."""
        for block in blocks(len(subsets), self.rows):
            growing = subsets[block]
            waiting = self.precedence[growing]  # 0 once a row has matched
            for node in range(self.counts[growing].max()):
                having = np.flatnonzero(self.counts[growing] > node)
                owners = growing[having]
                waiting[having] *= self.test(owners, self.nodes[node, owners][None])[0][0]
            while True:
                # On short rows, NumPy's argmax is ten times as fast in 32 bits as in 8.
                first = waiting.astype(np.uint32, copy=False).argmax(axis=1)
                goes_on = waiting[np.arange(len(first)), first] > 0
                founders = growing[goes_on]
                self.nodes[self.counts[founders], founders] = first[goes_on]
                self.counts[founders] += 1
                goes_on &= self.counts[growing] < limits[growing]
                if not goes_on.any():
                    break
                if not goes_on.all():
                    growing, first, waiting = growing[goes_on], first[goes_on], waiting[goes_on]
                waiting *= self.test(growing, first[None])[0][0].view(np.uint8)
