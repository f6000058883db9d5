"""What a cell means, however it is spelled: a number, yes or no, a missing value or a name."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.config.dataset import DecimalMark

LARGEST = 1e100  # beyond this a number stands for infinity, and its square would overflow
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
SYMBOLS = "%$€£¥"  # the units that `read_number` understands

# Missing in any column. Among numbers more is, since "none" or "-" can be a category.
UNKNOWN = frozenset(
    {"", "?", "<null>", "null", "na", "n/a", "n.a.", "nan", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"}
)
NO_NUMBER = UNKNOWN | {"none", "missing", "-", "--", "–", "—", ".", "..", "inf", "+inf", "-inf"}
NO_NUMBER |= {"infinity", "-infinity", "∞", "-∞"}

# Spreadsheets write true and false in their own language.
TRUTH = dict.fromkeys(("yes", "true", "wahr", "vrai", "verdadero", "verdadeiro", "vero"), 1.0)
TRUTH |= dict.fromkeys(("no", "false", "falsch", "faux", "falso"), 0.0)
# Survey tools write a box's state.
TRUTH |= {"checked": 1.0, "unchecked": 0.0, "selected": 1.0, "not selected": 0.0}
# In a column that is known to be a label, short forms cannot be mistaken for categories.
LABEL_TRUTH = TRUTH | dict.fromkeys(("y", "t", "x", "✓", "ja", "oui", "si", "sí", "sim"), 1.0)
LABEL_TRUTH |= dict.fromkeys(("n", "f", "nein", "non", "não"), 0.0)

_UNIT_ALIASES = {"$": "usd", "€": "eur", "£": "gbp", "euro": "eur", "yr": "year", "hr": "hour"}
# Any word may be a unit, but only these are told from the letters of a code such as 12A or 2nd.
_KNOWN_UNITS = frozenset(
    """% ¥ usd eur gbp chf jpy cny inr cad aud mg g kg t lb oz nm μm mm cm m km in inch ft mi mile
    m2 km2 ha sqft ml cl dl l cc m3 ms s sec second min minute h hour day week month year ° °c °f
    km/h m/s mph rpm bpm hz khz mhz ghz kb mb gb tb db kw kwh hp kcal kj pa hpa kpa bar psi mmhg
    ppm mg/l mg/dl mmol/l""".split()  # noqa: SIM905
)

_PLAIN_SIGNS = str.maketrans("−–\u00a0\u202f\u2009\u2019\uff0e\uff0c\uff0d", "--   '.,-")
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)\W*$|^id[\W_])|[a-z]I[Dd]$|^(?:id|Id|ID)[A-Z][a-z]"
)
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff]")
_PUNCTUATION = re.compile(r"[\W_]+")
_NUMBER = r"""(?x) (?P<bracket>\()? (?P<sign>[-+])? (?:[$€£¥]\ ?(?P<late_sign>-)?)?
    (?P<whole> [1-9]\d{0,2} (?:[GROUP\ ']\d{3})+ | \d* ) (?:[MARK](?P<fraction>\d+))?
    (?P<exponent>[eE][-+]?\d+)? \ ?(?P<unit>[%$€£¥])? (?P<minus>-)? (?(bracket)\))"""
_NUMBERS = {
    "point": re.compile(_NUMBER.replace("GROUP", ",").replace("MARK", ".")),
    "comma": re.compile(_NUMBER.replace("GROUP", ".").replace("MARK", ",")),
}
_PLAIN = re.compile(r"-?[0-9]{1,30}(?:([.,])(?:[0-9][0-9]?|[0-9]{4,}))?")
SYMBOL = re.compile(f"[{SYMBOLS}]")
_WITH_UNIT = re.compile(
    r"([-+−]?[\d.,' ]*\d)(?![eE]\d) ?(°? ?[^\W\d_]{1,12}(?:/[^\W\d_]{1,4})?[23]?|°)\.?"
)


def read_number(word: str, decimal: DecimalMark | None) -> float:
    """The number, or NaN. If the decimal mark is not known, 1,234 is not read."""
    if word[:1].isalpha() or "_" in word:
        return math.nan
    if decimal is None and "," in word:
        point, comma = read_number(word, "point"), read_number(word, "comma")
        return point if math.isnan(comma) else comma if math.isnan(point) else math.nan
    try:
        number = float(word.replace(".", "'").replace(",", ".") if decimal == "comma" else word)
    except ValueError:
        number = _formatted_number(word, decimal or "point")
    return number if abs(number) <= LARGEST else math.nan


def _formatted_number(word: str, decimal: DecimalMark) -> float:
    """As a spreadsheet shows it: 1,234.5, 1 234,5, (12), 12-, $12 or 12%."""
    parts = _NUMBERS[decimal].fullmatch(word.translate(_PLAIN_SIGNS).strip())
    if not parts or not (parts["whole"] or parts["fraction"]):
        return math.nan
    digits = f"{_PUNCTUATION.sub('', parts['whole'])}.{parts['fraction'] or 0}"
    number = float(digits + (parts["exponent"] or ("e-2" if parts["unit"] == "%" else "")))
    negative = parts["bracket"] or parts["minus"] or "-" in (parts["sign"], parts["late_sign"])
    return -number if negative else number


def split_unit(word: str) -> tuple[str, str]:
    """`62.4 kg` as its number and its unit. Any other word stays whole, and has none."""
    if symbol := SYMBOL.search(word):
        return word, symbol[0] if is_number(word) else ""
    parts = _WITH_UNIT.fullmatch(unicodedata.normalize("NFKC", word.replace("º", "°")).strip())
    return (parts[1], parts[2].replace(" ", "")) if parts and is_number(parts[1]) else (word, "")


def unit_key(unit: str) -> str:
    """Equal for `year` and `Years`, but not for `m`, `M` and `ms`."""
    unit = unit.lower() if len(unit) > 1 else unit
    unit = unit.removesuffix("s") if len(unit) > 2 and "/" not in unit else unit
    return _UNIT_ALIASES.get(unit, unit)


def is_known_unit(unit: str) -> bool:
    return unit_key(unit) in _KNOWN_UNITS


def truth_of(words: Sequence[str], truth: Mapping[str, float]) -> Floats:
    """1, 0 or NaN for each."""
    keys = (word if word in truth else word_key(tidy(word[:99])).lower() for word in words)
    return np.array([truth.get(key.removesuffix(".0"), math.nan) for key in keys], float)


def is_number(word: str) -> bool:
    """With either decimal mark."""
    return not (math.isnan(read_number(word, "point")) and math.isnan(read_number(word, "comma")))


def is_word(cell: str) -> bool:
    """Neither a number nor a missing one."""
    return not is_number(cell) and cell.strip().lower() not in NO_NUMBER


def read_amount(word: str) -> tuple[float, float, str]:
    """The number if the point marks decimals, the number if the comma does, and its unit."""
    if word[:1].isalpha():
        return math.nan, math.nan, ""
    if plain := _PLAIN.fullmatch(word):  # most are, and this is several times as quick
        number = float(word.replace(",", "."))
        return math.nan if plain[1] == "," else number, math.nan if plain[1] == "." else number, ""
    digits, unit = split_unit(word)
    return read_number(digits, "point"), read_number(digits, "comma"), unit


def shown_mark(word: str) -> DecimalMark | None:
    """The one that it needs, as 0.5 needs a point. 1,234 can be read with either."""
    point, comma, _ = read_amount(word.strip()) if "." in word or "," in word else (0, 0, "")
    if math.isnan(point) == math.isnan(comma):
        return None
    return "point" if math.isnan(comma) else "comma"


def spell_number(number: float) -> str:
    """12, not 12.0; and nothing for NaN."""
    return "" if math.isnan(number) else repr(number + 0.0).removesuffix(".0")


def spell_duration(seconds: float) -> str:
    """As 1:02:03."""
    minutes, rest = divmod(round(abs(seconds), 3), 60)
    digits = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:06.3f}".rstrip("0").removesuffix(".")
    return f"-{digits}" if seconds < 0 else digits


def tidy(word: str) -> str:
    """The word as it looks: no invisible characters, single spaces, composed accents."""
    if not word.isprintable():
        word = _INVISIBLE.sub("", word)
    return unicodedata.normalize("NFC", " ".join(word.split()))


def name_key(name: str) -> str:
    """Equal for `Sepal length` and `sepal_length`."""
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name).casefold()) or name


def named_as_id(name: str) -> bool:
    """`id`, `patient_id` and `PassengerId`, but not `acid`."""
    return ("d" in name or "D" in name) and bool(_ID_NAME.search(name))


def word_key(word: str) -> str:
    """Equal for `Rock`, `ROCK` and `rock.`, but not for codes such as `A` and `a`, or `AaBB`."""
    word = unicodedata.normalize("NFKC", word).removesuffix(".") or word
    usual = word.isupper() or word.istitle() or word == word.capitalize()
    return word.lower() if usual and len(word) > 2 else word


def natural_order(word: str) -> tuple[float, str, str]:
    """A sort key that puts numbers first, and 2 before 10."""
    number = read_number(word, "point")
    return (math.inf if math.isnan(number) else number, word.casefold(), word)
