"""The header of an ARFF file, as Weka, Mulan, MEKA and KEEL write it."""

import re
from dataclasses import dataclass, field
from typing import Literal

from mlsom_cli.common.wording import quoted
from mlsom_cli.data.limits import MAX_COLUMNS, check_size
from mlsom_cli.data.readers.text import TextFile
from mlsom_cli.data.spelling import tidy
from mlsom_cli.errors import InputError

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"\s*({QUOTED}|[^\s{{]+)\s*(.*)")
_KIND = re.compile(r"(?i)(numeric|real|integer|string|date)\b\s*(.*)")
_VALUE = re.compile(rf"\s*+({QUOTED}|[^,]*+)\s*+(?:,|$)")
_LIST = re.compile(rf"\{{((?:(?<![^\s,{{])(?:{QUOTED})|[^}}])*+)\}}")
WORD = re.compile(rf"{QUOTED}|[^\s,]+")
MISSING = ("?", "<null>")  # the second is KEEL's
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Literal["numeric", "nominal", "string", "date"]
    values: tuple[str, ...] = ("0",)  # a sparse row means the first by leaving it out
    date_format: str = ""


@dataclass
class Header:
    relation: str = ""
    attributes: list[Attribute] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # KEEL's
    outputs: list[str] = field(default_factory=list)
    data_line: int = 0  # the first after @data


def read_header(file: TextFile) -> Header:
    header = Header()
    for number, line in file.numbered_lines():
        keyword, rest = (*line.split(maxsplit=1), "", "")[:2]
        keyword = keyword.lower()
        if keyword == "@attribute":
            header.attributes.append(_attribute(rest, f"{file.path}, line {number}"))
            if len(header.attributes) > MAX_COLUMNS:
                check_size(1, len(header.attributes), str(file.path), "Give fewer attributes.")
        elif keyword == "@relation":
            header.relation = rest
        elif keyword in ("@inputs", "@input"):
            header.inputs = [tidy(unquote(name)) for name in split_values(rest)]
        elif keyword in ("@outputs", "@output"):
            header.outputs = [tidy(unquote(name)) for name in split_values(rest)]
        elif keyword.startswith("@data") and header.attributes:
            header.data_line = number + 1
            return header
        elif keyword and not tidy(keyword).startswith("%"):
            raise InputError(
                f"{file.path}, line {number}: expected @attribute or @data, but found "
                f"{quoted(line)}. Mend the line, or make it a comment with %."
            )
    raise InputError(f"{file.path} has no @data line, so it may be cut short. Copy it again.")


def _attribute(text: str, place: str) -> Attribute:
    parts = _ATTRIBUTE.match(text)
    name, rest = (tidy(unquote(parts[1])), parts[2].strip()) if parts else ("", "")
    if rest.startswith("{") and "}" in rest:
        listed = _LIST.match(rest)
        inside = listed[1] if listed else rest[1:-1]
        # Weka parts values by spaces too, but other tools write `very good, bad`.
        given = split_values(inside)
        values = tuple(map(cell_of, given if len(given) > 1 else WORD.findall(inside) or [""]))
        return Attribute(name, "numeric" if set(values) == {"0", "1"} else "nominal", values)
    kind = _KIND.match(rest)
    if kind is None:
        raise InputError(
            f"{place}: the attribute {quoted(name)} has the type {quoted(rest)}. The types that "
            "can be read are numeric, real, integer, string, date and {a,list,of,values}."
        )
    if kind[1].lower() == "date":
        return Attribute(name, "date", ("0",), unquote(kind[2].split("%")[0]))
    return Attribute(name, "string" if kind[1].lower() == "string" else "numeric")


def split_values(text: str) -> list[str]:
    """The values between commas, each with its quotes."""
    text = text.strip()
    if "'" not in text and '"' not in text:
        return [value.strip() for value in text.split(",")]
    values = [value.strip() for value in _VALUE.findall(text)]
    return values if text.endswith(",") else values[:-1]


def cell_of(value: str) -> str:
    """Blank for a missing one, which only a bare ? is."""
    if value[:1] in ("'", '"'):
        return unquote(value) or "''"
    return "" if value in MISSING else value


def unquote(value: str) -> str:
    value = value.strip()
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
