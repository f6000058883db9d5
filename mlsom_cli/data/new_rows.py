"""Rows for a saved model, a block at a time, and the rows of a test file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.wording import counted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.bags import Bag, BagEncoder
from mlsom_cli.data.encoders.column import Column, Reading
from mlsom_cli.data.encoders.dates import Date, fitting_orders
from mlsom_cli.data.encoders.numbers import MARKS, Number, fitting_marks
from mlsom_cli.data.inference.features import blank_numbers
from mlsom_cli.data.inference.identifiers import names_rows, spelled_ids
from mlsom_cli.data.inference.roles import missing_words
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.readers.formats import open_source
from mlsom_cli.data.readers.layout import Trained
from mlsom_cli.data.readers.names import find_names, match_columns
from mlsom_cli.data.readers.records import open_frame
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.sparse import (
    Numbers,
    SparseNumbers,
    count_missing,
    csr,
    take_rows,
    with_columns,
)
from mlsom_cli.data.spelling import named_as_id
from mlsom_cli.errors import InputError


@dataclass(frozen=True)
class NewRows:
    values: Any  # (rows, features), as in `Dataset.values`
    bags: dict[int, Bag]
    ids: dict[str, NDArray[Any]]  # as the file spells them
    blank: Bools  # (rows and blank rows,) in the file's order
    notes: tuple[str, ...] = ()  # for the whole file, and so only in its last block
    share: float = 0  # about this much of the file's rows


class Converter:
    """Gives one file's cells to the training file's encoders."""

    def __init__(
        self,
        features: Sequence[Feature],
        source: Source,
        columns: Sequence[int | None],
        settings: DatasetSettings,
    ) -> None:
        """`columns` has each feature's place in the source."""
        self._features, self._source, self._columns = features, source, columns
        self._missing = (*features[0].missing, *missing_words(settings))
        self._reading, self.missing_cells = Reading(settings, self._fitting), 0
        self._closer = [at for at, each in enumerate(features) if not _is_plain(each)]
        own = (columns[at] for at in self._closer)
        self.text = frozenset(column for column in own if column is not None)

    def convert(self, cells: Cells) -> Numbers:
        cells = self._aligned(cells)
        values = cells.numbers
        values = values if isinstance(values, SparseNumbers) else np.array(values, order="C")
        blank_numbers(values, self._missing)

        def read(at: int) -> tuple[int, Floats]:
            column = self._column(cells, at)
            return at, self._features[at].read(column, self._reading)[column.codes]

        converted = with_columns(values, map(read, sorted({*cells.text, *self._closer})))
        self.missing_cells += int(count_missing(converted).sum())
        return converted

    def bags(self, cells: Cells) -> dict[int, Bag]:
        return {
            at: feature.bag(self._column(self._aligned(cells), at))
            for at in self._closer
            if isinstance(feature := self._features[at], BagEncoder)
        }

    def notes(self) -> list[str]:
        filled = f"Filled {counted(self.missing_cells, 'missing cell')} from the training rows."
        return self._reading.notes() + [filled] * (self.missing_cells > 0)

    def _aligned(self, cells: Cells) -> Cells:
        return cells.take(self._columns, 0 if self._source.open_ended else np.nan)

    def _column(self, cells: Cells, at: int) -> Column:
        return Column(cells, at, self._features[at].source, self._missing)

    def _fitting(self, feature: Feature) -> Bools:
        return self._conventions[feature.name if isinstance(feature, Date) else None]

    @cached_property
    def _conventions(self) -> dict[str | None, Bools]:
        """A pass over the whole file, made only once a cell is in doubt."""
        fitting: dict[str | None, Bools] = {None: np.ones(len(MARKS), bool)}
        for cells in map(self._aligned, self._source.read(self.text)):
            if cells.decimal:
                fitting[None] &= np.equal(MARKS, cells.decimal)
            for at in cells.text if len(cells.numbers) else ():
                feature, column = self._features[at], self._column(cells, at)
                if isinstance(feature, Number):
                    fitting[None] &= fitting_marks(column)
                elif isinstance(feature, Date):
                    orders = fitting_orders(feature.readings(column))
                    fitting[feature.name] = fitting.get(feature.name, orders) & orders
        return fitting


def trained_on(features: Sequence[Feature], names: Sequence[str]) -> Trained:
    decimal = next((each.decimal for each in features if isinstance(each, Number)), None)
    is_one_text = [each.kind for each in features] == ["text"]
    return Trained(names, decimal, features[0].name * is_one_text)


def read_new_rows(
    table: str | Path | pd.DataFrame,
    features: Sequence[Feature],
    id_names: Sequence[str] = (),
    settings: DatasetSettings | None = None,
    columns: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> Iterator[NewRows]:
    """The file's rows in order. A missing column is refused at once, before any block is asked for.

    `id_names`, `columns` and `outputs` are the training file's ids, all its columns, and its labels
    or target. Of `settings`, only those about a file's form are used, such as its decimal mark.
    """
    settings = settings or DatasetSettings("")
    wanted = list(dict.fromkeys(feature.source for feature in features))
    if isinstance(table, pd.DataFrame):
        source = open_frame(table)
    else:
        source = open_source(Path(table).expanduser(), settings, trained_on(features, wanted))
    used, answers = {*wanted, *id_names}, set(outputs)
    orders = [
        columns,
        [name for name in columns if name not in answers],
        [name for name in columns if name in used],
    ]
    names, found = match_columns(wanted, source, orders)
    places = dict(zip(wanted, found, strict=True))
    converter = Converter(features, source, [places[each.source] for each in features], settings)
    spare = set(range(len(names))) - set(found)
    ids = spare & {*find_names(id_names, names), *(at for at in spare if named_as_id(names[at]))}
    ids |= {at for name in id_names if (at := places.get(name)) is not None}  # text may be both
    unseen = set() if ids else spare - set(find_names(columns, names))  # maybe ids of a new kind

    def chunks() -> Iterator[NewRows]:
        notes, ready, waiting = list(source.notes), None, np.zeros(0, bool)
        for cells in source.read(converter.text | ids | unseen):
            notes += cells.notes
            blank = np.zeros(len(cells.numbers), bool) if cells.blank is None else cells.blank
            waiting = np.append(waiting, blank)
            if not len(cells.numbers):
                continue
            own = {at: Column(cells, at, names[at], ()) for at in ids | unseen}
            if ready:
                yield ready
            else:
                ids.update(at for at in unseen if names_rows(own[at], source.named))
            spelled = {names[at]: spelled_ids(own[at]) for at in sorted(ids)}
            share = len(waiting) / max(source.rows, 1)
            values, bags = converter.convert(cells), converter.bags(cells)
            ready = NewRows(values, bags, spelled, waiting, share=share)
            waiting = waiting[:0]
        if ready is None:
            raise InputError(f"{source.path} has no rows. Save or export it again.")
        blank = np.append(ready.blank, waiting)
        yield replace(ready, blank=blank, notes=(*notes, *converter.notes()))

    return chunks()


def in_blocks(
    chunks: Iterator[NewRows], width: int, note: Callable[[str], None]
) -> Iterator[NewRows]:
    """Few enough rows at a time for work on `width` cells of each. The notes are passed on."""
    for chunk in chunks:
        for remark in chunk.notes:
            note(remark)
        places = np.append(np.flatnonzero(~chunk.blank), len(chunk.blank))
        places[0] = 0
        for block in blocks(len(chunk.values), width, least=64):
            ids = {name: cells[block] for name, cells in chunk.ids.items()}
            blank = chunk.blank[places[block.start] : places[block.stop]]
            bags = {at: bag.take(block) for at, bag in chunk.bags.items()}
            yield NewRows(take_rows(chunk.values, block), bags, ids, blank)


def blank_row(features: Sequence[Feature]) -> NewRows:
    one = np.zeros(1, np.intp)
    empty = (at for at, feature in enumerate(features) if isinstance(feature, BagEncoder))
    bags = {at: Bag(np.array([], object), csr((1, 0), dtype=np.float32), one, one) for at in empty}
    return NewRows(np.full((1, len(features)), np.nan), bags, {}, np.zeros(1, bool))


def _is_plain(feature: Feature) -> bool:
    """Whether a column of numbers can be taken as it is."""
    return type(feature) is Number and feature.unit != "%"
