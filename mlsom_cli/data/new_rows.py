"""Rows for a saved model, a chunk at a time, read by the same code as its training file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.categories import match_categories
from mlsom_cli.data.cells import WORD, Cells
from mlsom_cli.data.columns import find_names, match_columns
from mlsom_cli.data.dataset import Feature
from mlsom_cli.data.features import names_rows
from mlsom_cli.data.identifiers import named_as_id, spelled_ids
from mlsom_cli.data.loading import missing_words
from mlsom_cli.data.numeric import Strays, as_dates, check_decimal_mark, convert_truths
from mlsom_cli.data.readers.formats import open_source
from mlsom_cli.data.spelling import TRUTH
from mlsom_cli.data.table import Part, count_missing
from mlsom_cli.data.wording import counted, listed, quoted
from mlsom_cli.engines.arrays import Floats
from mlsom_cli.errors import InputError


@dataclass(frozen=True)
class NewRows:
    values: Floats  # (rows, features), as in `Dataset.values`; a new category is missing
    ids: dict[str, NDArray[Any]]  # as the file spells them
    notes: tuple[str, ...]  # for the whole file, and so only in its last chunk


@dataclass
class _Findings:
    strays: Strays = field(default_factory=Strays)
    new: dict[str, list[str]] = field(default_factory=dict)  # a few categories, by feature
    missing: int = 0

    def notes(self) -> list[str]:
        notes = self.strays.notes()
        if self.new:
            examples = [f"{listed(new, 2)} in {quoted(name)}" for name, new in self.new.items()]
            more = f"; and others in {counted(len(examples) - 3, 'column')}"
            notes.append(
                "Categories that the training rows did not have, taken as missing: "
                f"{'; '.join(examples[:3])}{more if len(examples) > 3 else ''}."
            )
        if self.missing:
            notes.append(f"Filled {counted(self.missing, 'missing cell')} from the training rows.")
        return notes


def read_new_rows(
    path: str | Path,
    features: Sequence[Feature],
    id_names: Sequence[str] = (),
    settings: DatasetSettings | None = None,
    columns: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> Iterator[NewRows]:
    """The file's rows in order. A missing column is refused at once, before any chunk is asked for.

    `id_names`, `columns` and `outputs` are the training file's ids, all its columns, and its labels
    or target. Of `settings`, only those about a file's form are used, such as its decimal mark.
    """
    path = Path(path).expanduser()
    settings = settings or DatasetSettings(str(path))
    wanted = [feature.name for feature in features]
    source = open_source(path, settings, wanted)
    used, answers = {*wanted, *id_names}, set(outputs)
    orders = [
        columns,
        [name for name in columns if name not in answers],
        [name for name in columns if name in used],
    ]
    names, found = match_columns(wanted, source, orders)
    part = Part(source, found)
    spare = set(range(len(names))) - set(found)
    ids = spare & {*find_names(id_names, names), *(at for at in spare if named_as_id(names[at]))}
    unseen = spare - ids - set(find_names(columns, names))  # these may be ids of a new kind
    missing = (*features[0].missing, *missing_words(settings))

    def chunks() -> Iterator[NewRows]:
        findings, notes, ready = _Findings(), list(source.notes), None
        for cells in source.read(source.text | ids):
            notes += cells.notes
            if not len(cells.values):
                continue
            cells.files, cells.missing = {0: path}, missing
            if ready:
                yield ready
            elif not ids:
                ids.update(at for at in unseen if names_rows(cells, at, names[at], source.named))
            spelled = {names[column]: spelled_ids(cells, column) for column in sorted(ids)}
            cells.values = part.aligned(cells.values)
            _convert(cells, features, settings.day_first, findings)
            ready = NewRows(np.ascontiguousarray(cells.values), spelled, ())
        if ready is None:
            raise InputError(f"{path} has no rows. Save or export it again.")
        yield NewRows(ready.values, ready.ids, (*notes, *findings.notes()))

    return chunks()


def _convert(
    cells: Cells, features: Sequence[Feature], day_first: bool | None, findings: _Findings
) -> None:
    """Words to numbers and category indices, in place."""
    highest = np.fmax.reduce(cells.values)
    numeric = [column for column, feature in enumerate(features) if not feature.categories]
    worded = [column for column in numeric if highest[column] >= WORD or cells.missing]
    for column in sorted(set(worded) - convert_truths(cells, worded, highest)):
        cells.values[:, column] = _numbers(
            cells, column, features[column].name, day_first, findings
        )
    for column, feature in enumerate(features):
        if feature.categories:
            codes, new = match_categories(cells, column, feature.categories)
            cells.values[:, column] = np.where(codes < 0, np.nan, codes)
            if new:
                findings.new.setdefault(feature.name, new)
    findings.missing += int(count_missing(cells.values).sum())


def _numbers(
    cells: Cells, column: int, name: str, day_first: bool | None, findings: _Findings
) -> Floats:
    numbers, unread = cells.read_numbers(cells.values[:, column])
    truths, neither = cells.read_truths(cells.values[:, column], TRUTH)
    if 2 * neither.sum() < unread.sum():
        numbers, unread = truths, neither
    if unread.any():
        check_decimal_mark(cells, column, unread, name)
        numbers, unread = as_dates(cells, column, unread, name, day_first) or (numbers, unread)
    if unread.sum() > max(np.count_nonzero(~np.isnan(numbers)), 2):
        row = int(np.argmax(unread))
        raise InputError(
            f"{cells.place(row, name)}: the column held numbers in training, but here it holds "
            f"words such as {quoted(cells.spelling(cells.values[row, column]))}. Check that it is "
            "the same column, or name words that mean missing with --set dataset.missing=WORD."
        )
    findings.strays.add(cells, column, unread, name)
    return numbers
