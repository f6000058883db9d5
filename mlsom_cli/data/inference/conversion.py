"""The cells of new rows, or of a test file, as the features that the training file had."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.wording import counted, listed, quoted
from mlsom_cli.data.dataset import Feature
from mlsom_cli.data.inference.categories import match_categories
from mlsom_cli.data.inference.numeric import Strays, as_dates, check_decimal_mark, convert_truths
from mlsom_cli.data.inference.spelling import TRUTH
from mlsom_cli.data.inference.units import read_units, unit_notes
from mlsom_cli.data.readers.cells import WORD, Cells
from mlsom_cli.data.readers.table import count_missing
from mlsom_cli.errors import InputError


class Converter:
    """Converts one file, a chunk at a time, and gathers what is to be said about it."""

    def __init__(self, features: Sequence[Feature], day_first: bool | None) -> None:
        self.features = list(features)  # a unit that the file shows holds for its later chunks
        self.day_first = day_first  # by the user's word
        self.orders: dict[str, bool] = {}  # whether the day came first in earlier chunks
        self.assumed: list[str] = []  # columns whose dates took the training file's order
        self.with_units: set[int] = set()
        self.strays = Strays()
        self.new: dict[str, list[str]] = {}  # a few categories, by feature
        self.missing = 0

    def convert(self, cells: Cells) -> None:
        """Words to numbers and category indices, in place. `cells` has a column per feature."""
        highest = np.fmax.reduce(cells.values)
        numeric = [at for at, feature in enumerate(self.features) if not feature.categories]
        worded = [at for at in numeric if highest[at] >= WORD or cells.missing]
        percent = {at for at in numeric if self.features[at].unit == "%"}
        for column in sorted((set(worded) - convert_truths(cells, worded, highest)) | percent):
            cells.values[:, column] = self._numbers(cells, column)
        for column, feature in enumerate(self.features):
            if feature.categories:
                codes, new = match_categories(cells, column, feature.categories)
                cells.values[:, column] = np.where(codes < 0, np.nan, codes)
                if new:
                    self.new.setdefault(feature.name, new)
        self.missing += int(count_missing(cells.values).sum())

    def notes(self) -> list[str]:
        notes = unit_notes([self.features[at] for at in sorted(self.with_units)])
        if self.assumed:
            notes.append(
                f"The dates in {listed(self.assumed)} could have the day or the month first, and "
                "are read as in the training file. --set dataset.day_first changes that."
            )
        notes += self.strays.notes()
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

    def _numbers(self, cells: Cells, column: int) -> Floats:
        feature = self.features[column]
        name = feature.name
        numbers, unread = cells.read_numbers(cells.values[:, column])
        truths, neither = cells.read_truths(cells.values[:, column], TRUTH)
        if 2 * neither.sum() < unread.sum():
            numbers, unread = truths, neither
        words = unread.sum()
        numbers, unread, unit = read_units(cells, column, name, numbers, unread, feature)
        if unread.sum() < words:
            self.with_units.add(column)
        self.features[column] = replace(feature, unit=unit)
        if unread.any():
            check_decimal_mark(cells, column, unread, name)
            numbers, unread = self._dates(cells, column, unread) or (numbers, unread)
        if unread.sum() > max(int(np.count_nonzero(~np.isnan(numbers))), 2):
            row = int(np.argmax(unread))
            raise InputError(
                f"{cells.place(row, name)}: the column held numbers in training, but here it holds "
                f"words such as {quoted(cells.spelling(cells.values[row, column]))}. Check that it "
                "is the same column, or name words that mean missing with "
                "--set dataset.missing=WORD."
            )
        self.strays.add(cells, column, unread, name)
        return numbers

    def _dates(self, cells: Cells, column: int, unread: Bools) -> tuple[Floats, Bools] | None:
        name, trained = self.features[column].name, self.features[column].day_first
        usual = self.orders.get(name, trained if self.day_first is None else self.day_first)
        found = as_dates(cells, column, unread, name, usual)
        if found is None:
            return None
        numbers, strays, order = found
        if order.day_first is not None:
            if order.assumed and self.day_first is None and name not in self.orders:
                self.assumed.append(name)
            if self.orders.setdefault(name, order.day_first) != order.day_first:
                raise InputError(
                    f"{cells.place(int(np.argmax(unread)), name)}: from about here on, day and "
                    "month stand in another order than was taken above. Write all dates one way, "
                    "and name it with --set dataset.day_first=true or false."
                )
        return numbers, strays
