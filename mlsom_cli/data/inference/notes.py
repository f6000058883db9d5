"""A line or two on what the reading found."""

from mlsom_cli.common.wording import counted, listed, quoted
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.inference.features import Columns
from mlsom_cli.data.inference.units import unit_notes

MANY_CATEGORIES = 50


def reading_notes(dataset: Dataset, found: Columns) -> list[str]:
    left_out = [
        f"{listed([dataset.columns[column] for column in columns])} ({kind})"
        for kind, columns in (("id", found.ids), ("free text", found.texts))
        if columns
    ]
    notes = [f"Not used as features: {'; '.join(left_out)}."] if left_out else []
    facts = _facts(dataset, found)
    notes += [f"Found {'; '.join(facts)}."] if facts else []
    widest = max(dataset.features, key=lambda feature: len(feature.categories))
    if len(widest.categories) > MANY_CATEGORIES:
        notes.append(
            f"{quoted(widest.name)} has {len(widest.categories):,} categories, and each becomes a "
            "column. --ignore leaves it out."
        )
    return notes + unit_notes(dataset.features) + found.strays.notes()


def _facts(dataset: Dataset, found: Columns) -> list[str]:
    kinds = {
        "categorical feature": [each.name for each in dataset.features if each.categories],
        "date column": [each.name for each in dataset.features if each.is_date],
        "constant feature": [dataset.columns[column] for column in found.constant],
    }
    facts = [
        f"{counted(len(names), kind)} ({listed(names, 3)})"
        for kind, names in kinds.items()
        if names
    ]
    if found.missing:
        facts.append(f"{counted(found.missing, 'missing cell')}, filled from the training rows")
    if unknown := int((~dataset.known).sum()):
        output = "class" if dataset.labels is None else "label"
        facts.append(f"{counted(unknown, 'row')} with an unknown {output}, never scored")
    return facts
