"""The words and values that go with each label, and with each region of a map."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Bools, Ints
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.table import TermEncoding
from mlsom_cli.data.sparse import csr
from mlsom_cli.engines.som.grid import Grid

LABEL_TERMS, REGION_TERMS = 8, 4
REGIONS_ACROSS = 6
FEWEST_ROWS = 3
LEAST_SURPRISE = 3  # standard deviations above what chance would give
LEAST_LIFT = 2  # in the odds of the group, given the term
# A word, a pair of words, or a sign such as ? or an emoji; not a fragment.
_READABLE = re.compile(r"\w\S*(?: \w\S*)?|[?!]|[^\x00-\u206f]")


@dataclass(frozen=True)
class TellingTerms:
    of_labels: list[list[str]]
    of_regions: list[list[list[str]]]  # rows of regions; none without a map


def term_names(features: Sequence[Feature], terms: TermEncoding) -> list[str]:
    """For each sparse column. One that would tell a reader nothing is ""."""
    names = []
    for vocabulary in terms.vocabularies:
        feature = features[vocabulary.source]
        if feature.kind == "text":
            names += [term * bool(_READABLE.fullmatch(term)) for term in vocabulary.terms]
        else:
            names += [term and f"{feature.name}: {term}" for term in vocabulary.terms]
    return names + [features[at].name for at in (terms.columns.sources if terms.columns else ())]


def telling_terms(names: list[str], table: Any, members: Bools, most: int) -> list[list[str]]:
    """For each column of `members` (rows, groups), the terms most above their share in all rows."""
    present = csr((np.float32(table.data != 0), table.indices, table.indptr), shape=table.shape)
    rows = np.ones(len(members), np.float32) @ present
    together = csr(members.T, dtype=np.float32) @ present
    found = []
    for group, share in enumerate(members.mean(axis=0)):
        own = slice(*together.indptr[group : group + 2])
        terms, hits = together.indices[own], together.data[own]
        expected = rows[terms] * share
        surprise = (hits - expected) / np.sqrt(expected * (1 - share) + 1)
        lifted = hits * (1 - share) >= LEAST_LIFT * (rows[terms] - hits) * share
        surprise[(hits < FEWEST_ROWS) | ~lifted] = 0
        best = np.argsort(-surprise, kind="stable")[: np.count_nonzero(surprise > LEAST_SURPRISE)]
        found.append(_distinct([names[at] for at in terms[best[: 40 * most]]], most))
    return found


def region_terms(names: list[str], table: Any, grid: Grid, winners: Ints) -> list[list[list[str]]]:
    """A region is a block of neurons."""
    down, across = min(grid.rows, REGIONS_ACROSS), min(grid.columns, REGIONS_ACROSS)
    row, column = np.divmod(winners, grid.columns)
    regions = row * down // grid.rows * across + column * across // grid.columns
    found = telling_terms(names, table, regions[:, None] == np.arange(down * across), REGION_TERMS)
    return [found[start : start + across] for start in range(0, len(found), across)]


def _distinct(names: list[str], most: int) -> list[str]:
    """After `thanks`, `thanks for` tells nothing new."""
    chosen: list[set[str]] = []
    kept: list[str] = []
    for name in filter(None, names):
        words = set(name.split())
        if len(kept) < most and not any(words <= other or other <= words for other in chosen):
            chosen.append(words)
            kept.append(name)
    return kept
