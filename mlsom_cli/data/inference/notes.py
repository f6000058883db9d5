"""A line or two on what the reading found."""

from collections import defaultdict

import numpy as np

from mlsom_cli.common.wording import counted, listed, quoted
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.bags import Items, Text
from mlsom_cli.data.encoders.dates import Date
from mlsom_cli.data.encoders.durations import Duration
from mlsom_cli.data.encoders.lists import Option
from mlsom_cli.data.encoders.numbers import Number
from mlsom_cli.data.encoders.units import Amount
from mlsom_cli.data.inference.features import Findings
from mlsom_cli.data.sparse import column_ends, take_rows


def reading_notes(dataset: Dataset, found: Findings, missing: int) -> list[str]:
    """`missing` counts the cells of the training file's features."""
    used, unused = {at for _, at, _ in found.features}, defaultdict[str, list[str]](list)
    for at, kind in (dict.fromkeys(found.ids, "id") | found.left_out).items():
        if at not in used:
            unused[kind].append(dataset.columns[at])
    left_out = [f"{listed(names)} ({kind})" for kind, names in unused.items()]
    notes = [f"Not used as features: {'; '.join(left_out)}."] if left_out else []
    facts = _facts(dataset, missing)
    notes += [f"Found {'; '.join(facts)}."] if facts else []
    numbers = [each for each in dataset.features if isinstance(each, Number)]
    if units := [f"{quoted(n.name)} ({n.unit})" for n in numbers if n.unit not in ("", "%")]:
        more = f" and {len(units) - 4:,} more" if len(units) > 4 else ""
        notes.append(f"Read as numbers with a unit: {', '.join(units[:4])}{more}.")
    if mixed := [each.name for each in numbers if isinstance(each, Amount)]:
        notes.append(
            f"Numbers are mixed with words or with other units in {listed(mixed)}, so the amount "
            "and its unit are two features. Name words that mean missing in dataset.missing."
        )
    return notes + found.reading.notes()


def _facts(dataset: Dataset, missing: int) -> list[str]:
    features, values = dataset.features, dataset.values
    lowest, highest = column_ends(take_rows(values, slice(len(values) - dataset.test_rows)))
    varied = highest > lowest
    varied[[*dataset.bags]] = True
    kinds = {
        "text column": [each.name for each in features if isinstance(each, Text)],
        "list column": [each.name for each in features if isinstance(each, Items)],
        "categorical feature": [each.name for each in features if each.categories],
        "date column": [each.name for each in features if isinstance(each, Date)],
        "duration or time column": [each.name for each in features if isinstance(each, Duration)],
        "multi-select column": [*{each.source: 0 for each in features if isinstance(each, Option)}],
        "constant feature": [features[at].name for at in np.flatnonzero(~varied)],
    }
    facts = [
        f"{counted(len(names), kind)} ({listed(names, 3)})"
        for kind, names in kinds.items()
        if names
    ]
    if missing:
        facts.append(f"{counted(missing, 'missing cell')}, filled from the training rows")
    if unknown := int((~dataset.known).sum()):
        output = "class" if dataset.classes is not None else "label"
        facts.append(f"{counted(unknown, 'row')} with an unknown {output}, never scored")
    return facts
