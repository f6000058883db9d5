"""The network of one subset, with all that is said of it."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Ints
from mlsom_cli.engines.kflann.network.lockstep import allowed_misses, node_limit
from mlsom_cli.engines.kflann.network.model import Network, make_network
from mlsom_cli.engines.kflann.search.scoring import Scorer, Scores
from mlsom_cli.errors import InputError


@dataclass(frozen=True)
class Fit:
    """If the subset overflowed, this is a network of one node."""

    scores: Scores  # of this one subset
    network: Network
    labels: Ints  # (rows,)
    nodes: Ints  # the row that holds each cluster's weights
    tolerance: float
    vigilance: float
    epochs: int
    converged: bool
    overflowed: bool


def fit_subset(scorer: Scorer, member: Bools) -> Fit:
    """Agrees with the subset's entry in any search."""
    members, given = member[None], scorer.network.vigilance
    size = np.count_nonzero(members & scorer.table.varying, axis=1)
    slack = allowed_misses(size, 1 if isinstance(given, str) else given)
    found = scorer.cluster(members, scorer.score(members).slack if given == "auto" else slack)
    overflowed, tolerance = bool(found.overflowed[0]), float(found.tolerance[0])
    nodes = found.nodes[: 1 if overflowed else found.clusters[0], 0]
    winner = scorer.network.winner
    return Fit(
        scores=scorer.judge(members, found),
        network=make_network(scorer.table, member, nodes, tolerance, int(found.slack[0]), winner),
        labels=found.labels[0],
        nodes=nodes,
        tolerance=tolerance,
        vigilance=float(1 - found.slack[0] / max(size[0], 1)),
        epochs=int(found.epochs[0]),
        converged=bool(found.converged[0]),
        overflowed=overflowed,
    )


def refuse_overflow(fit: Fit, scorer: Scorer) -> None:
    if fit.overflowed:
        fixed = scorer.network.tolerance != "auto"
        raise InputError(
            f"These features need more than {node_limit(scorer.clusters, scorer.network)} nodes, "
            "so K-FLANN was stopped. Binary and categorical features match only when equal. "
            f"A lower vigilance helps{', as does a wider tolerance' if fixed else ''}; "
            "or raise max_nodes."
        )
