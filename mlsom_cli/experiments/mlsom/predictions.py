"""New rows' labels from a saved model, in the form that the user asks for."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Bools
from mlsom_cli.common.wording import counted, listed
from mlsom_cli.data.encoders.bags import BAG_KINDS
from mlsom_cli.data.new_rows import NewRows, in_blocks
from mlsom_cli.engines.multilabel.classifier import MixedTable, Prediction
from mlsom_cli.engines.multilabel.decisions import Decision
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom.models import LabelModel
from mlsom_cli.experiments.runner.threads import in_threads
from mlsom_cli.methods.table import METHODS
from mlsom_cli.storage.tables import with_columns

FAR_OUTSIDE = 3  # ranges of the training rows, beyond either end


@dataclass(frozen=True)
class Wanted:
    """The flags of `mlsom predict`."""

    scores: bool = False
    tags: bool = False
    top: int | None = None


def predict(
    model: LabelModel, chunks: Iterator[NewRows], wanted: Wanted, note: Callable[[str], None]
) -> Iterator[tuple[pd.DataFrame, Bools]]:
    """The ids and the labels, with the file's blank rows."""
    if (wanted.scores or wanted.top) and not METHODS[model.method].gives_scores:
        raise InputError(f"{model.method} gives no scores. Leave out --scores and --top.")
    encoding, novelty = model.encoding, model.novelty
    slack = FAR_OUTSIDE * (novelty.highest - novelty.lowest)
    # A constant column has no say, and nor has the length of a text.
    slack[(slack == 0) | [encoding.features[at].kind in BAG_KINDS for at in encoding.sources]] = (
        np.inf
    )
    lowest, highest = novelty.lowest - slack, novelty.highest + slack
    outside, wordless = np.zeros(len(slack), dtype=int), 0
    only_terms = all(feature.kind in BAG_KINDS for feature in encoding.features)
    parts = in_blocks(chunks, len(encoding.sources) + len(model.label_names), note)
    # Encoding stays in this thread: pandas' look-ups are not safe in several.
    encoded = ((part, model.encode(part)) for part in parts)
    classified = in_threads(lambda pair: model.classify(pair[1]), encoded, os.cpu_count() or 1)
    for (part, features), found in classified:
        if only_terms and isinstance(features, MixedTable):
            terms = features.sparse
            wordless += int((terms @ np.ones(terms.shape[1], np.float32) == 0).sum())
        own = model.own_columns(features)
        outside += ((own < lowest) | (own > highest)).sum(axis=0)
        yield with_columns(part.ids, _columns(model, found, wanted)), part.blank
    if wordless:
        note(f"Rows with no word that the model knows ({wordless:,}) can only be guessed at.")
    if outside.any():
        names = listed([*compress(encoding.names, outside)])
        note(
            f"{counted(int(outside.sum()), 'value')} of {names} lay far outside the training "
            "rows' range. Check the units before you trust those rows' labels."
        )


def _columns(model: LabelModel, found: Prediction, wanted: Wanted) -> Iterator[tuple[str, Any]]:
    labels, names = found.labels, np.array(model.label_names, object)
    scores = labels.astype(float) if found.scores is None else found.scores
    if wanted.top:
        labels = Decision("fixed-count", count=wanted.top).apply(scores)
    if wanted.tags:
        rows, chosen = labels.nonzero()
        best_first = names[chosen[np.lexsort((-scores[rows, chosen], rows))]].tolist()
        ends = labels.sum(axis=1).cumsum().tolist()
        yield "labels", ["; ".join(best_first[a:b]) for a, b in zip([0, *ends], ends, strict=False)]
    elif model.target and not wanted.top:
        yield model.target, names[labels.argmax(axis=1)]
    else:
        yield from zip(names, labels.T.astype(np.int8), strict=True)
    if wanted.scores:
        yield from zip(names + "_score", scores.T.astype(float).round(6), strict=True)
