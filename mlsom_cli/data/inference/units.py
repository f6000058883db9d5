"""Numbers that are written with their unit: 62.4 kg, 3.1°C, $12 or 71%."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.wording import quoted
from mlsom_cli.data.dataset import Feature
from mlsom_cli.data.inference.spelling import SYMBOLS, find_decimal, read_number, split_unit
from mlsom_cli.data.readers.cells import WORD, Cells
from mlsom_cli.errors import InputError

SAMPLE_CELLS = 50
_ALIASES = {"$": "usd", "€": "eur", "£": "gbp", "euro": "eur", "yr": "year", "hr": "hour"}
# Any word may be a unit, but only these are told from the letters of a code such as 12A or 2nd.
_KNOWN = frozenset(
    """% ¥ usd eur gbp chf jpy cny inr cad aud mg g kg t lb oz nm μm mm cm m km in inch ft mi mile
    m2 km2 ha sqft ml cl dl l cc m3 ms s sec second min minute h hour day week month year ° °c °f
    km/h m/s mph rpm bpm hz khz mhz ghz kb mb gb tb db kw kwh hp kcal kj pa hpa kpa bar psi mmhg
    ppm mg/l mg/dl mmol/l""".split()  # noqa: SIM905
)


def read_units(
    cells: Cells, column: int, name: str, numbers: Floats, unread: Bools, trained: Feature | None
) -> tuple[Floats, Bools, str]:
    """`numbers` and `unread` once the column's unit is set aside, and that unit, if it has one.

    `trained` is the feature that new rows must agree with.
    """
    unit = trained.unit if trained else ""
    marked, filled = np.zeros_like(unread), unread | ~np.isnan(numbers)
    if _may_have_units(cells, column, filled):
        words, codes = cells.distinct(column)
        parts = [split_unit(word) for word in words]
        counts = np.bincount(codes).tolist()
        unit = unit or _shared_unit(words, parts, counts, filled, numbers)
        if unit:
            marked = np.array([bool(own) for _, own in parts])[codes]
            other = {own for _, own in parts if own and _key(own) != _key(unit)}
            if other:
                foreign = np.array([own in other for _, own in parts])[codes]
                raise _mixed_units(cells, column, name, foreign, unit)
            decimal = find_decimal(number for number, _ in parts) or cells.decimal
            read = np.array([read_number(number, decimal) for number, _ in parts])[codes]
            numbers = np.where(marked & unread, read, numbers)
            _check_read(cells, column, name, marked & unread & np.isnan(numbers))
            unread = unread & ~marked
    if unit == "%":
        _check_percent(cells, column, name, np.abs(numbers), marked, trained)
    return numbers, unread, unit


def _may_have_units(cells: Cells, column: int, filled: Bools) -> bool:
    own = cells.values[:, column]
    words = own[filled & (own >= WORD)]
    sample = words[:: len(words) // SAMPLE_CELLS + 1]
    return any(split_unit(cells.spelling(cell))[1] for cell in sample)


def _key(unit: str) -> str:
    """Equal for `year` and `Years`, but not for `m`, `M` and `ms`."""
    unit = unit.lower() if len(unit) > 1 else unit
    unit = unit.removesuffix("s") if len(unit) > 2 and "/" not in unit else unit
    return _ALIASES.get(unit, unit)


def _shared_unit(
    words: list[str], parts: list[tuple[str, str]], counts: list[int], filled: Bools, read: Floats
) -> str:
    """The commonest unit, or nothing if the column holds codes or text."""
    units: Counter[str] = Counter()
    for (_, unit), count in zip(parts, counts, strict=True):
        units[unit] += count
    del units[""]
    unit = units.most_common(1)[0][0]
    if unit in SYMBOLS:  # these cells are numbers already
        return unit if 2 * np.count_nonzero(~np.isnan(read)) > filled.sum() else ""
    if 2 * units.total() <= filled.sum():
        return ""
    own = [(word, number) for word, (number, its) in zip(words, parts, strict=True) if its == unit]
    spaced = any(word.strip().removeprefix(number)[:1].isspace() for word, number in own)
    if _key(unit) not in _KNOWN:  # `1 low` and `2 high` are categories
        return unit if spaced and len(set(map(_key, units))) == 1 else ""
    fractional = any("." in number or "," in number for _, number in own)
    return unit if spaced or fractional or len(unit) > 1 or not unit.isalpha() else ""


def _first(cells: Cells, column: int, name: str, rows: Bools) -> str:
    row = int(np.argmax(rows))
    return f"{cells.place(row, name)}: {quoted(cells.spelling(cells.values[row, column]))}"


def _mixed_units(cells: Cells, column: int, name: str, rows: Bools, unit: str) -> InputError:
    return InputError(
        f"{_first(cells, column, name, rows)} has another unit than the column's, which is "
        f"{quoted(unit)}. Convert all its numbers to that unit. If the column holds categories, "
        "name it in dataset.categorical when training."
    )


def _check_read(cells: Cells, column: int, name: str, unread: Bools) -> None:
    if unread.any():
        raise InputError(
            f"{_first(cells, column, name, unread)} has an unclear decimal mark. Write all numbers "
            "one way, or name the mark with --set dataset.decimal=point or "
            "--set dataset.decimal=comma."
        )


def _check_percent(
    cells: Cells, column: int, name: str, sizes: Floats, marked: Bools, trained: Feature | None
) -> None:
    """Beside 71%, 0.71 is how a spreadsheet holds it, but 71 may mean 71% or 7100%."""
    if trained and trained.unit != "%" and trained.largest > 2:
        raise InputError(
            f"{_first(cells, column, name, marked)} is read as a fraction of 1, but the training "
            f"rows had no % sign, and numbers up to {trained.largest:g}. Write it as they did."
        )
    largest = np.fmax.reduce(sizes[marked], initial=trained.largest if trained else 0)
    limit = 2 * largest if largest > 1 else min(10 * largest, 1) or math.inf
    if (bare := ~marked & (sizes > limit)).any():
        others = "the training rows" if trained else "other cells of the column"
        raise InputError(
            f"{_first(cells, column, name, bare)} has no % sign, unlike {others}, and is too "
            "large to be one of their fractions. Write 71% or 0.71, not 71."
        )


def unit_notes(features: Sequence[Feature]) -> list[str]:
    units = [
        f"{quoted(each.name)} ({each.unit})" for each in features if each.unit not in ("", "%")
    ]
    more = f" and {len(units) - 4:,} more" if len(units) > 4 else ""
    return [f"Read as numbers with a unit: {', '.join(units[:4])}{more}."] if units else []
