"""What a column of text holds, judged from all its distinct cells and never from their order."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, Literal

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.config.dataset import DecimalMark
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.bags import Items, Text
from mlsom_cli.data.encoders.categories import Category, find_categories, is_padded, usual_spellings
from mlsom_cli.data.encoders.column import Column, Reading, agreed, readable
from mlsom_cli.data.encoders.dates import DATE_WORDS, Date, fit_date
from mlsom_cli.data.encoders.durations import Duration, fit_duration
from mlsom_cli.data.encoders.lists import (
    Option,
    find_compounds,
    find_separator,
    splitter,
    unused_marks,
)
from mlsom_cli.data.encoders.numbers import Number, check_percent, read_with
from mlsom_cli.data.encoders.units import Amount, Unit, find_units, unit_names
from mlsom_cli.data.inference.identifiers import is_id, seldom_repeats
from mlsom_cli.data.inference.phrases import Phrases
from mlsom_cli.data.inference.roles import Told
from mlsom_cli.data.spelling import TRUTH, natural_order, tidy, truth_of, word_key

STRAY_SHARE = 0.05
MAX_CODES = 20  # more different numbers than this, beside words, are not codes of categories
MAX_OPTIONS = 60  # of a multi-select question

Kind = Literal[
    "yes/no", "number", "mixed", "date", "duration", "options", "tick", "category", "text", "items"
]
Unused = Literal["id", "serial"]
Fitted = tuple[Feature, Floats]  # with the value of each distinct cell


@dataclass
class TextColumn:
    """A column of the training file that came as text."""

    column: Column
    header: bool  # whether its name is the file's own
    declared: bool  # to hold categories, by the file or by the user
    certain: bool  # to be a feature, by the user's word
    told: Told | None  # its kind, by the user's word
    bags: bool  # whether text can be used

    @cached_property
    def kind(self) -> Kind | Unused:
        column = self.column
        if self.told:
            return "options" if self.told == "items" and self._options else self.told
        if self._truths is not None:
            return "yes/no"
        if not self.certain and is_id(column, self.header):
            return "id"
        if not self.declared and (kind := self._kind_of_amount()):
            return kind
        if not self.declared and self._options:
            return "options"
        if not self.declared and self._phrases.separator:
            return "items"
        if not self.declared and self._phrases.are_text(self.certain, self.bags):
            return "text"
        if not self.certain and seldom_repeats(column):
            return "id" if self.could_name_rows else "serial"
        if not self.certain and self._is_serial():
            return "serial"
        return "tick" if self._tick and not self.declared else "category"

    @property
    def could_name_rows(self) -> bool:
        column = self.column
        return seldom_repeats(column) and 2 * column.rows(column.unknown) < len(column.codes)

    def fit(self, decimal: DecimalMark | None, reading: Reading, notes: list[str]) -> list[Fitted]:
        column, name = self.column, self.column.name
        own: dict[str, Any] = {"missing": column.missing}
        if self.kind == "yes/no" and self._truths is not None:
            return [(Number(name, decimal=decimal, largest=1, **own), self._truths)]
        if self.kind in ("number", "mixed"):
            return self._fit_numbers(decimal, reading, own)
        if self.kind == "date":
            date, days = fit_date(Date(name, **own), column, self._days, reading)
            reading.add_strays(column, np.isnan(days) & ~column.no_number)
            return [(date, days)]
        features: list[Feature] = (
            [self._duration] if self.kind == "duration" and self._duration else []
        )
        if self.kind == "tick":
            features = [Option(name, option=self._tick, **own)]
        elif self.kind == "options":
            features = list(self._options)
        elif self.kind == "text":
            features = [Text(name, fragments=self._phrases.want_fragments, **own)]
        elif self.kind == "items":
            separator, unused = find_separator(column.words) or ",", unused_marks(column.words)
            features = [Items(name, separator=separator, unused=unused, **own)]
        elif self.kind == "category":
            categories, codes = find_categories(column, notes, keep_case=self.declared)
            return [
                (Category(name, categories=categories, **own), np.where(codes < 0, np.nan, codes))
            ]
        return [(feature, feature.read(column, reading)) for feature in features]

    def _fit_numbers(
        self, decimal: DecimalMark | None, reading: Reading, own: dict[str, Any]
    ) -> list[Fitted]:
        column, name = self.column, self.column.name
        values = np.where(self._numbers, read_with(column, decimal), np.nan)
        largest = float(np.fmax.reduce(np.abs(values), initial=0))
        if self.kind == "mixed":
            names = np.array(unit_names(column), object)
            units = tuple(sorted({*names[self._numbers]}))
            amount = Amount(name, decimal=decimal, largest=largest, units=units, **own)
            unit = Unit(
                f"{name} (unit)", column=name, categories=(*sorted({*names} - {""}),), **own
            )
            return [(amount, values), (unit, unit.read(column, reading))]
        if self._units == ["%"]:
            check_percent(column, values, None)
        number = Number(name, decimal=decimal, unit="".join(self._units), largest=largest, **own)
        values = number.with_limits(column, values, reading)
        reading.add_strays(column, np.isnan(values) & ~column.no_number)
        return [(number, values)]

    def _kind_of_amount(self) -> Kind | None:
        column = self.column
        if not column.any_starts(rf"[^\w\0]|\d|PT?\d|{DATE_WORDS}"):
            return "number" if column.no_number.all() else None
        if self._duration:
            return "duration"
        if self._are_codes():
            return None
        if self._mostly(self._numbers) and not self._is_numbered_list():
            return "mixed" if len(self._units) > 1 else "number"
        if self._mostly(readable(self._days)):
            return "date"
        measured = self._mostly_measured() and not self._is_numbered_list()
        return "mixed" if measured and not self._is_serial() else None

    def _mostly(self, read: Bools) -> bool:
        """Whether the other words are so few that they are strays."""
        words, amounts = self.column.rows(~read & ~self.column.no_number), self.column.rows(read)
        few = max(STRAY_SHARE * amounts, min(2, amounts / 3), 1)
        return not words or (amounts > words and words <= few)

    def _mostly_measured(self) -> bool:
        """Whether most cells are numbers, and not a few codes as in 2, 3, 4, `5more`."""
        column, numbers = self.column, self._numbers
        if column.rows(numbers) <= column.rows(~numbers & ~column.no_number):
            return False
        distinct = np.unique(np.fmin.reduce(column.amounts)[numbers])
        many = len(distinct) > MAX_CODES or 2 * len(distinct) > column.rows(numbers)
        return many or bool((distinct % 1).any())

    def _is_serial(self) -> bool:
        """Numbers of which many have letters: 349909 beside A/5 21171."""
        words = ~self._numbers & ~self.column.no_number
        whole = not (agreed(self.column.amounts) % 1 > 0).any()
        return bool(words.sum() > MAX_CODES and whole and self._mostly_measured())

    def _are_codes(self) -> bool:
        """Digits with zeros in front: to one width, as postcodes have, or in most cells."""
        column = self.column
        padded = np.array([*map(is_padded, column.words)])
        if not padded.any() or (agreed(column.amounts) % 1 > 0).any():
            return False
        width = len(column.words[int(padded.argmax())])
        alike = padded | [len(word) == width for word in column.words]
        return 2 * column.rows(alike & self._numbers) > column.rows(self._numbers) and (
            width > 2 or self._mostly(alike) or 2 * column.rows(padded) > column.rows(alike)
        )

    def _is_numbered_list(self) -> bool:
        """1,3 could be a number, but not beside 1,2,4, or where no cell has a code twice."""
        column = self.column
        cells = {at: word.split(",") for at, word in enumerate(column.words) if "," in word}
        if not cells or not all(part.strip().isdecimal() for own in cells.values() for part in own):
            return False
        if any(len(own) > 2 and len(own[-1]) != 3 for own in cells.values()):
            return bool(self._options)
        first, later = (
            {word.partition(",")[0] for word in column.words},
            {*chain(*(own[1:] for own in cells.values()))},
        )
        rising = all(
            int(one) < int(other) for own in cells.values() for one, other in pairwise(own)
        )
        never_twice = all(len({*own}) == len(own) for own in cells.values())
        enough = len(cells) >= 6 if rising else never_twice and column.counts[[*cells]].sum() >= 50
        # Decimals and thousands end in groups that begin no number, such as 0 and 000.
        return bool(enough and len(later) > 2 and later <= first and self._options)

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases(self.column)

    @cached_property
    def _units(self) -> list[str]:
        return find_units(self.column)

    @cached_property
    def _numbers(self) -> Bools:
        column = self.column
        numbers = readable(column.amounts) & ~column.no_number
        return np.asarray(numbers & ((column.units == "") | bool(self._units)))

    @cached_property
    def _days(self) -> Floats:
        return Date("").readings(self.column)

    @cached_property
    def _duration(self) -> Duration | None:
        column = self.column
        duration = fit_duration(Duration(column.name, missing=column.missing), column)
        return duration if duration and self._mostly(~np.isnan(duration.seconds(column))) else None

    @cached_property
    def _truths(self) -> Floats | None:
        """1 or 0 for each, if all are yes or no. Beside just one of these, `none` is a value."""
        column = self.column
        if len(column.words) > MAX_CODES:
            return None
        truths = truth_of(column.words, TRUTH | {"1": 1, "0": 0})
        read = ~np.isnan(truths)
        if read.all() and not column.missing:
            return truths
        both = truths[read].any() and not truths[read].all()
        absent = column.no_number if both and not column.literal else column.unknown
        if not read.any() or not (read | absent).all() or (self._tick and not self.declared):
            return None
        return np.where(absent, np.nan, truths)

    @cached_property
    def _tick(self) -> str:
        """The one word of a column that is otherwise blank. In a single row it is a remark."""
        column = self.column
        if (
            "" not in column.words
            or len(column.words) > MAX_CODES
            or column.rows(~column.unknown) < 2
        ):
            return ""
        words = sorted(tidy(column.words[at]) for at in np.flatnonzero(~column.unknown))
        alone = len({*map(word_key, words)}) == 1 and TRUTH.get(words[0].lower(), 1)
        return words[0] if alone and (words[0] == "1" or not self._numbers.any()) else ""

    @cached_property
    def _options(self) -> list[Option]:
        """Of a multi-select question: a few items, that are met in different company."""
        column = self.column
        present = np.flatnonzero(~column.unknown)
        cells = [*map(column.words.__getitem__, present.tolist())]
        separator = find_separator(cells)
        if not separator or len({*chain(*map(splitter(separator), cells[:999]))}) > 4 * MAX_OPTIONS:
            return []
        compounds = (
            find_compounds(dict(zip(cells, column.counts[present].tolist(), strict=True)))
            if separator == ","
            else ()
        )
        lists = list(map(splitter(separator, compounds), cells))
        rows: Counter[str] = Counter()
        for items, count in zip(lists, column.counts[present].tolist(), strict=True):
            rows.update(dict.fromkeys(items, count))
        usual = usual_spellings(rows, column.name, [])
        sets = {frozenset(map(usual.__getitem__, items)) for items in lists}
        company = Counter(chain.from_iterable(sets))
        shared = sum(count > 1 for count in company.values())
        if len(company) > MAX_OPTIONS or 2 * shared < len(company) or len({*map(len, sets)}) < 2:
            return []
        own: dict[str, Any] = {"column": column.name, "missing": column.missing}
        own["unused"] = unused_marks(cells)
        return [
            Option(
                f"{column.name}: {item}",
                option=item,
                separator=separator,
                compounds=compounds,
                **own,
            )
            for item in sorted(company, key=natural_order)
            if rows[item] > 1
        ]
