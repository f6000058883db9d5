"""The rows of an ARFF or KEEL file, dense or sparse."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice

import numpy as np

from mlsom_cli.common.wording import quoted
from mlsom_cli.data.readers.arff_header import (
    MISSING,
    QUOTED,
    WORD,
    Attribute,
    Header,
    cell_of,
    read_header,
    split_values,
)
from mlsom_cli.data.readers.cells import Cells, Words
from mlsom_cli.data.readers.java_dates import read_java_date
from mlsom_cli.data.readers.mulan import xml_beside
from mlsom_cli.data.readers.names import unique_names
from mlsom_cli.data.readers.rows import Row, RowFormat, parse_block, parse_rows
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.readers.sparse import listed_cells
from mlsom_cli.data.readers.text import Block, TextFile
from mlsom_cli.errors import InputError

_MEKA_LABELS = re.compile(r"(?:^|[\s:'\"])-C\s+(-?\d{1,9})")
_CONTENT = re.compile(rf"(?:(?<![^\s,{{])(?:{QUOTED})|[^%])*+")  # up to a comment
_WEIGHT = re.compile(r"(?<=.)\{\s*[-+\d.eE]+\s*\}$")
_LEFT_OUT = "0"  # of a date, which a sparse row means to be the epoch


def open_arff(file: TextFile) -> Source:
    header = read_header(file)
    attributes = header.attributes
    notes: list[str] = []
    names = unique_names([attribute.name for attribute in attributes], notes)
    lines = islice(file.numbered_lines(), header.data_line - 1, None)
    first = next((content for _, line in lines if (content := _content(line))), None)
    if first is None:
        raise InputError(f"{file.path} has no rows after @data. Save or export it again.")
    if _WEIGHT.search(first):
        notes.append("The rows' weights are not used: every row counts once.")

    def of_kind(*kinds: str) -> frozenset[int]:
        return frozenset(at for at, attribute in enumerate(attributes) if attribute.kind in kinds)

    sparse = first.startswith("{")

    def read(text: frozenset[int]) -> Iterator[Cells]:
        text |= of_kind("nominal", "string", "date")
        form = RowFormat(file.path, len(names), text, "point", declared=True)
        for block in file.blocks(header.data_line, width=1 if sparse else len(names)):
            plain = _read_plain(block, form)
            for cells in [plain] if plain else _read_rows(block, form, attributes):
                for column in of_kind("date"):
                    cells.text[column] = _in_iso_form(cells, column, attributes[column])
                yield cells

    labels, target = _outputs(header)
    if not labels and (xml := xml_beside(file.path, names)):
        labels = str(xml)
    return Source(
        file.path,
        names,
        file.lines - header.data_line + 1,
        read,
        sparse=sparse,
        nominal=of_kind("nominal"),
        literal=of_kind("nominal", "string", "date"),
        labels=labels,
        target=target,
        notes=tuple(notes),
    )


def _outputs(header: Header) -> tuple[str | tuple[str, ...] | None, str | None]:
    """The labels or the target that the file itself names."""
    outputs = header.outputs
    if header.inputs and not outputs:
        inputs = set(header.inputs)
        outputs = [each.name for each in header.attributes if each.name not in inputs]
    if outputs:
        return (None, outputs[0]) if len(outputs) == 1 else (tuple(outputs), None)
    option = _MEKA_LABELS.search(header.relation)
    count = int(option[1]) if option else 0
    if not 0 < abs(count) < len(header.attributes):
        return None, None
    return f"first:{count}" if count > 0 else f"last:{-count}", None


def _content(line: str) -> str:
    if "%" in line and (content := _CONTENT.match(line)):
        line = content[0]
    return line.strip()


def _read_plain(block: Block, form: RowFormat) -> Cells | None:
    """None if it has sparse rows, comments or escapes, or a value that looks like a missing one."""
    quote, other = ('"', "'") if block.holds('"') else ("'", '"')
    quoted_marks = (f"{quote}{mark}{quote}" for mark in ("", *MISSING) if block.holds(quote))
    if any(map(block.holds, ("{", "%", "\\", "\t", other, *quoted_marks))):
        return None
    cells = parse_block(Block(block.first_line, block.encoded.rstrip()), replace(form, quote=quote))
    if cells is not None:
        for column, words in cells.text.items():
            if any(word.strip() in MISSING for word in words.distinct):
                blanked = ["" if word.strip() in MISSING else word for word in words.distinct]
                cells.text[column] = words.respelled(blanked)
    return cells


def _read_rows(block: Block, form: RowFormat, attributes: list[Attribute]) -> Iterator[Cells]:
    numbered = enumerate(map(_content, block.text.split("\n")), block.first_line)
    lines = [
        (number, _WEIGHT.sub("", line).rstrip(", \t") if line.endswith("}") else line)
        for number, line in numbered
        if line
    ]
    left_out = [attribute.values[0] for attribute in attributes]
    for sparse, run in groupby(lines, key=lambda line: line[1].startswith("{")):
        if sparse:
            yield listed_cells([_pairs(*line, form) for line in run], left_out, form)
        else:
            yield parse_rows((Row(number, _values(line, form.width)) for number, line in run), form)


def _values(line: str, width: int) -> list[str]:
    values = split_values(line)
    if len(values) < width and len(spaced := WORD.findall(line)) >= width:
        values = spaced
    return list(map(cell_of, values))


def _pairs(number: int, line: str, form: RowFormat) -> Row:
    """Of `{3 1, 7 red}`."""
    if not line.endswith("}"):
        raise InputError(f"{form.path}, line {number}: the row has no closing brace. Add it.")
    if any(mark in line for mark in "'\"?<"):
        return Row(number, list(map(cell_of, WORD.findall(line[1:-1]))))
    return Row(number, line[1:-1].replace(",", " ").split())


def _in_iso_form(cells: Cells, column: int, attribute: Attribute) -> Words:
    words, spelled = cells.text[column], []
    for at, word in enumerate(map(str.strip, words.distinct)):
        date = "1970-01-01" if word == _LEFT_OUT else None if word else ""
        with suppress(ValueError):
            date = read_java_date(word, attribute.date_format).isoformat()
        if date is None:
            raise InputError(
                f"{cells.place(int(np.argmax(words.codes == at)))}: {quoted(word)} is not a date "
                f"in the format of {quoted(attribute.name)}. Mend it, or write ? instead."
            )
        spelled.append(date)
    return words.respelled(spelled)
