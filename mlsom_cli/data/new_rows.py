"""Rows for a saved model, a chunk at a time, read by the same code as its training file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Floats
from mlsom_cli.common.wording import counted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.dataset import Feature
from mlsom_cli.data.inference.conversion import Converter
from mlsom_cli.data.inference.features import names_rows
from mlsom_cli.data.inference.identifiers import named_as_id, spelled_ids
from mlsom_cli.data.loading import missing_words
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.readers.formats import open_source
from mlsom_cli.data.readers.names import find_names, match_columns
from mlsom_cli.data.readers.table import Part
from mlsom_cli.errors import InputError


@dataclass(frozen=True)
class NewRows:
    values: Floats  # (rows, features), as in `Dataset.values`; a new category is missing
    ids: dict[str, NDArray[Any]]  # as the file spells them
    notes: tuple[str, ...]  # for the whole file, and so only in its last chunk


@dataclass
class _Gaps:
    """Lines between the rows that gave none, and so shift the results against the file."""

    next_line: int | None  # None in a format whose lines need not be rows
    count: int = 0
    first: int = 0

    def add(self, cells: Cells) -> None:
        if self.next_line is None:
            return
        following = cells.lines + cells.line_breaks() + 1
        expected = np.append(self.next_line, following[:-1])
        gaps = np.maximum(cells.lines - expected, 0)
        if gaps.any() and not self.count:
            self.first = int(expected[np.argmax(gaps > 0)])
        self.count += int(gaps.sum())
        self.next_line = int(following[-1])

    def notes(self) -> list[str]:
        where = f"{'the first ' * (self.count > 1)}at line {self.first}"
        note = (
            f"Dropped {counted(self.count, 'row')} (blank, or a repeat of the header), {where}. "
            "From there on, the results do not line up with the file's rows."
        )
        return [note] if self.count else []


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
    source = open_source(path, settings, wanted, features[0].decimal)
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
        converter, gaps = Converter(features, settings.day_first), _Gaps(source.first_line)
        notes, ready = list(source.notes), None
        for cells in source.read(source.text | ids):
            notes += cells.notes
            if not len(cells.values):
                continue
            cells.files, cells.missing, cells.decimal = {0: path}, missing, source.decimal
            gaps.add(cells)
            if ready:
                yield ready
            elif not ids:
                ids.update(at for at in unseen if names_rows(cells, at, names[at], source.named))
            spelled = {names[column]: spelled_ids(cells, column) for column in sorted(ids)}
            cells.values = part.aligned(cells.values)
            converter.convert(cells)
            ready = NewRows(np.ascontiguousarray(cells.values), spelled, ())
        if ready is None:
            raise InputError(f"{path} has no rows. Save or export it again.")
        yield NewRows(ready.values, ready.ids, (*notes, *gaps.notes(), *converter.notes()))

    return chunks()
