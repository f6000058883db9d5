"""A column of numbers with words in it: dates, yes and no, or strays."""

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.wording import counted, quoted
from mlsom_cli.data.inference.dates import Order, looks_like_date, read_dates
from mlsom_cli.data.inference.spelling import TRUTH, is_number, needs_decimal
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.errors import InputError

STRAY_SHARE = 0.05


def are_strays(words: int, numbers: int) -> bool:
    """Whether the words are so few that the column is still one of numbers."""
    return numbers > words and words <= max(STRAY_SHARE * numbers, min(2, numbers / 3), 1)


def check_decimal_mark(cells: Cells, column: int, unread: Bools, name: str) -> None:
    """Refuse numbers that were not read for their decimal mark, rather than lose them."""
    rows = np.flatnonzero(unread)[:50]
    words = [cells.spelling(cell) for cell in cells.values[rows, column]]
    odd = [at for at, word in enumerate(words) if is_number(word)]
    if 2 * len(odd) > len(words):
        word = words[odd[0]]
        cause = (
            f"the mark in {quoted(word)} could stand before decimals or thousands"
            if needs_decimal(word)
            else f"{quoted(word)} has another decimal mark than the rest of the file"
        )
        raise InputError(
            f"{cells.place(rows[odd[0]], name)}: {cause}. Write all numbers one way, or name the "
            "decimal mark with --set dataset.decimal=point or --set dataset.decimal=comma. If the "
            "column holds categories, name it in dataset.categorical."
        )


def as_dates(
    cells: Cells, column: int, unread: Bools, name: str, day_first: bool | None
) -> tuple[Floats, Bools, Order] | None:
    """The column in days, its strays and its order, if its unread words are dates."""
    sample = cells.values[np.flatnonzero(unread)[:5], column]
    if not any(looks_like_date(cells.spelling(cell).strip()) for cell in sample):
        return None
    words, codes = cells.distinct(column)
    words = [word.strip() for word in words]
    dates = sorted(set(filter(looks_like_date, words)))
    place = cells.place(int(np.argmax(unread)), name)
    read, order = read_dates(dates, day_first, place)
    days = dict(zip(dates, read, strict=False))
    numbers = np.array([days.get(word, np.nan) for word in words])[codes]
    strays = unread & np.isnan(numbers)
    count = int(strays.sum())
    mostly_dates = not count or are_strays(count, int(unread.sum()) - count)
    return (numbers, strays, order) if mostly_dates else None


class Strays:
    """Words among numbers, gathered for one note."""

    def __init__(self) -> None:
        self.places: list[str] = []
        self.count = 0

    def add(self, cells: Cells, column: int, rows: Bools, name: str) -> None:
        self.count += int(rows.sum())
        for row in np.flatnonzero(rows)[: 3 - len(self.places)]:
            word = cells.spelling(cells.values[row, column])
            self.places.append(f"{quoted(word)} in {cells.place(row, name)}")

    def notes(self) -> list[str]:
        rest = self.count - len(self.places)
        more = [f"and {counted(rest, 'more cell')}"] if rest else []
        places = "; ".join(self.places + more)
        return [f"Not a number, so taken as missing: {places}."] if places else []


def convert_truths(cells: Cells, columns: list[int], highest: Floats) -> set[int]:
    """Turn into 1 and 0, in place, those of `columns` that hold only yes and no; and name them.

    All are tried together, since a table may have thousands. `highest` is each column's top cell.
    """
    numbers, unread = cells.read_truths(highest[columns], TRUTH)
    likely = np.array(columns, dtype=np.intp)[~unread & ~(numbers > 1)]
    converted: set[int] = set()
    for block in blocks(len(likely), len(cells.values)):
        raw = np.take(cells.values, likely[block], axis=1)
        numbers, unread = cells.read_truths(raw, TRUTH)
        binary = ((numbers == 0) | (numbers == 1) | (np.isnan(numbers) & ~unread)).all(axis=0)
        cells.values[:, likely[block][binary]] = numbers[:, binary]
        converted.update(likely[block][binary].tolist())
    return converted
