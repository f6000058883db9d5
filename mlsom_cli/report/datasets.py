"""What `mlsom datasets` shows."""

from typing import Any

import numpy as np

from mlsom_cli.common.wording import counted, listed
from mlsom_cli.data.catalogue.entries import CATALOGUE
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.numbers import Number
from mlsom_cli.data.sparse import count_missing
from mlsom_cli.report.blocks import Block, Table, Text

SHOWN_ROWS = 40


def catalogue_table() -> Table:
    rows = [
        (
            entry.name,
            str(entry.rows),
            str(entry.features),
            f"{entry.outputs} {'classes' if entry.target else 'labels'}",
            "bundled"
            if not entry.parts
            else "fetched"
            if entry.at_hand
            else "downloaded on first use",
        )
        for entry in CATALOGUE.values()
    ]
    note = (
        "Labels are for mlsom, and classes for kflann. 'mlsom datasets show NAME' gives the credit."
    )
    return Table("Data sets", ("name", "rows", "features", "outputs", "files"), rows, note, (0, 4))


def dataset_counts(dataset: Dataset) -> dict[str, Any]:
    counts: dict[str, Any] = {
        "name": dataset.name,
        "rows": len(dataset.values),
        "features": len(dataset.features),
    }
    if dataset.labels is not None:
        counts |= {"labels": len(dataset.label_names), "label_sum": int(dataset.labels.sum())}
        counts["rows_without_labels"] = int((dataset.known & ~dataset.labels.any(axis=1)).sum())
        counts["label_counts"] = _output_counts(dataset)
    elif dataset.classes is not None:
        counts |= {"classes": len(dataset.class_names), "target": dataset.target_name}
        counts["class_counts"] = _output_counts(dataset)
    return counts | {
        "missing": dataset.missing,
        "unknown_rows": int((~dataset.known).sum()),
        "ids": list(dataset.ids),
        "categorical": [feature.name for feature in dataset.features if feature.categories],
        "text": [feature.name for feature in dataset.features if feature.kind == "text"],
        "lists": [feature.name for feature in dataset.features if feature.kind == "items"],
        "feature_names": [feature.name for feature in dataset.features],
        "checksum": dataset.checksum,
    }


def dataset_blocks(dataset: Dataset) -> list[Block]:
    blocks: list[Block] = [Text(_headline(dataset)), _feature_table(dataset)]
    if counts := _output_counts(dataset):
        rows = [(name, f"{n:,}", f"{n / len(dataset.known):.1%}") for name, n in counts.items()]
        title, kind = ("Classes", "class") if dataset.labels is None else ("Labels", "label")
        blocks.append(Table(title, (kind, "rows", "share"), rows[:SHOWN_ROWS], _more(len(rows))))
    return [*blocks, Text(f"Credit: {dataset.credit}.")] if dataset.credit else blocks


def _output_counts(dataset: Dataset) -> dict[str, int]:
    if dataset.labels is not None:
        return dict(zip(dataset.label_names, dataset.labels.sum(axis=0).tolist(), strict=True))
    if dataset.classes is not None:
        counts = np.bincount(dataset.classes[dataset.known]).tolist()
        return dict(zip(dataset.class_names, counts, strict=True))
    return {}


def _headline(dataset: Dataset) -> str:
    parts = [counted(len(dataset.values), "row"), counted(len(dataset.features), "feature")]
    if dataset.labels is not None:
        mean = dataset.labels.sum(axis=1)[dataset.known].mean()
        parts.append(
            f"{counted(len(dataset.label_names), 'label')} ({mean:.2f} in a row on average)"
        )
    elif dataset.classes is not None:
        parts.append(f"{counted(len(dataset.class_names), 'class')} in '{dataset.target_name}'")
    return f"{dataset.name}: {', '.join(parts)}, {counted(dataset.missing, 'missing cell')}."


def _feature_table(dataset: Dataset) -> Table:
    values = dataset.values[:, :SHOWN_ROWS]
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    rows = []
    for at, missing in enumerate(count_missing(values)):
        feature = dataset.features[at]
        if at in dataset.bags:
            kind = "text" if feature.kind == "text" else "list"
            holds = f"{kind}, up to {feature.spell(highest[at])}"
        elif feature.categories:
            holds = listed(feature.categories, 3)
        elif not isinstance(feature, Number) and highest[at] > lowest[at]:
            holds = f"{feature.spell(lowest[at])} to {feature.spell(highest[at])}"
        elif highest[at] > lowest[at]:
            holds = f"{lowest[at]:g} to {highest[at]:g}"
        else:
            holds = "empty" if np.isnan(lowest[at]) else f"always {lowest[at]:g}"
        rows.append((str(at + 1), feature.name, holds, f"{missing:,}" if missing else ""))
    header = ("#", "feature", "values", "missing")
    return Table("Features", header, rows, _more(len(dataset.features)), left=(1, 2))


def _more(count: int) -> str:
    return f"And {count - SHOWN_ROWS:,} more; --json names them all." if count > SHOWN_ROWS else ""
