"""What each of a row's own words and values does for its scores: the model is asked without it."""

from dataclasses import dataclass, replace

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.data.encoders.bags import Bag, BagEncoder
from mlsom_cli.data.new_rows import NewRows
from mlsom_cli.data.sparse import csr
from mlsom_cli.experiments.mlsom.models import LabelModel

MOST_VARIANTS = 600  # of one column's words, and of the values
MOST_CELLS = 2**24
CERTAIN = 1e-3  # keeps the odds finite


@dataclass(frozen=True)
class Reasons:
    names: list[str]
    effects: Floats  # (names, labels): how much each raises the logarithm of the label's odds


def find_reasons(model: LabelModel, row: NewRows) -> Reasons:
    """`row` is one row. A value that is left out counts as missing."""
    features, values = model.encoding.features, row.values[:][0]
    most = min(MOST_VARIANTS, MOST_CELLS // len(values))
    whole = _log_odds(model, row)
    own = _unusual_values(model, values)[:most]
    variants = _copies(row, len(own))
    variants.values[np.arange(len(own)), own] = np.nan
    names = [f"{features[at].name} = {features[at].spell(values[at])}" for at in own]
    effects = [whole - _log_odds(model, variants)] if own else []
    for at, bag in row.bags.items():
        feature = features[at]
        assert isinstance(feature, BagEncoder)
        pieces, without = _without_each_piece(feature, bag, most)
        prefix = "" if feature.kind == "text" and len(row.bags) == 1 else f"{feature.name}: "
        names += [f"{prefix}'{piece}'" for piece in pieces]
        if pieces:
            variants = _copies(row, len(pieces))
            effects.append(
                whole - _log_odds(model, replace(variants, bags=variants.bags | {at: without}))
            )
    return Reasons(names, np.concatenate([whole[:0], *effects]))


def _unusual_values(model: LabelModel, values: Floats) -> list[int]:
    """The features that differ from what a missing cell would be, the most unusual first."""
    encoding, novelty = model.encoding, model.novelty
    rows = encoding.apply(np.stack([values, np.full(len(values), np.nan)]))
    gaps = np.zeros(len(values))
    np.maximum.at(gaps, encoding.sources, np.abs(rows[0] - rows[1]) / (novelty.deviation + 1e-9))
    if sparse := model.terms.columns:
        gaps[sparse.sources] = np.nan_to_num(values[sparse.sources]) != 0
    order = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)].tolist()
    return [at for at in order if not isinstance(encoding.features[at], BagEncoder)]


def _without_each_piece(feature: BagEncoder, bag: Bag, most: int) -> tuple[list[str], Bag]:
    """The cell's words or items, and a bag with a row for each in which it is left out."""
    cell = bag.counts[bag.codes]
    terms = bag.terms[cell.indices]
    pieces = dict(list(feature.pieces(terms.tolist()).items())[:most])
    counts = np.tile(cell.data, (len(pieces), 1))
    for variant, own in enumerate(pieces.values()):
        counts[variant, own] = 0
    each = np.arange(len(pieces))
    return list(pieces), Bag(terms, csr(counts), each, each)


def _copies(row: NewRows, count: int) -> NewRows:
    same = np.zeros(count, np.intp)
    bags = {at: bag.take(same) for at, bag in row.bags.items()}
    return replace(row, values=row.values[:][same], bags=bags)


def _log_odds(model: LabelModel, rows: NewRows) -> Floats:
    prediction = model.classify(model.encode(rows))
    chances = prediction.labels if prediction.scores is None else prediction.scores
    return np.asarray(np.log((chances + CERTAIN) / (1 + CERTAIN - chances)))
