"""The rows of an ARFF or KEEL file, dense or sparse."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from mlsom_cli.common.wording import quoted
from mlsom_cli.data.inference.dates import UNIX_EPOCH, java_days
from mlsom_cli.data.readers.arff_header import (
    QUOTED,
    Attribute,
    Header,
    read_header,
    split_values,
    unquote,
)
from mlsom_cli.data.readers.cells import Cells, Lexicon, Source
from mlsom_cli.data.readers.names import unique_names
from mlsom_cli.data.readers.rows import Row, RowFormat, gather, parse_block
from mlsom_cli.data.readers.sparse import batches, scatter
from mlsom_cli.data.readers.text import Block, TextFile, parse_each
from mlsom_cli.errors import InputError

_MEKA_LABELS = re.compile(r"(?:^|[\s:'\"])-C\s+(-?\d{1,9})")
_CONTENT = re.compile(rf"(?:(?<![^\s,{{])(?:{QUOTED})|[^%])*+")  # up to a comment
_WEIGHT = re.compile(r",\s*\{[-+\d.eE\s]+\}$")
_WORD = re.compile(rf"{QUOTED}|[^\s,]+")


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
    separator = "," if "," in re.sub(QUOTED, "", first) or len(names) == 1 else " "

    def of_kind(*kinds: str) -> frozenset[int]:
        return frozenset(at for at, attribute in enumerate(attributes) if attribute.kind in kinds)

    def read(text: frozenset[int]) -> Iterator[Cells]:
        form = RowFormat(file.path, len(names), text | of_kind("date"), "point")
        plainly = partial(_read_plain, form, separator)
        for block, plain in parse_each(plainly, file.blocks(header.data_line)):
            for cells in [plain] if plain else _read_rows(block, form, separator, attributes):
                for column in of_kind("date"):
                    _read_dates(cells, column, attributes[column], file.path)
                yield cells

    labels, target = _outputs(header)
    rows = file.lines - header.data_line + 1
    kinds = (of_kind("nominal", "string"), of_kind("nominal"), of_kind("date"))
    return Source(
        file.path, names, rows, read, *kinds, labels=labels, target=target, notes=(*notes,)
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


def _read_plain(form: RowFormat, separator: str, block: Block) -> tuple[Block, Cells | None]:
    """With its cells, unless it has sparse rows, comments or escapes."""
    quote, other = ('"', "'") if block.holds('"') else ("'", '"')
    plain = not any(map(block.holds, ("{", "%", "\\", other)))
    return block, parse_block(block, form, separator, quote) if plain else None


def _read_rows(
    block: Block, form: RowFormat, separator: str, attributes: list[Attribute]
) -> Iterator[Cells]:
    numbered = enumerate(map(_content, block.text.split("\n")), block.first_line)
    lines = [
        (number, _WEIGHT.sub("", line) if line.endswith("}") else line)
        for number, line in numbered
        if line
    ]
    for batch in batches(lines, form.width):
        for sparse, run in groupby(batch, key=lambda line: line[1].startswith("{")):
            if sparse:
                yield _read_sparse(list(run), form, attributes)
            else:
                yield gather((Row(at, _split(line, separator)) for at, line in run), form)


def _split(line: str, separator: str) -> list[str]:
    return split_values(line) if separator == "," else list(map(unquote, _WORD.findall(line)))


def _read_sparse(
    lines: list[tuple[int, str]], form: RowFormat, attributes: list[Attribute]
) -> Cells:
    """`{3 1, 7 red}`: a cell that is left out is 0, or its attribute's first value."""
    rows = []
    for number, line in lines:
        if not line.endswith("}"):
            raise InputError(f"{form.path}, line {number}: the row has no closing brace. Add it.")
        if "'" in line or '"' in line:
            rows.append(Row(number, [unquote(word) for word in _WORD.findall(line[1:-1])]))
        else:
            rows.append(Row(number, line[1:-1].replace(",", " ").split()))
    lexicon = Lexicon(form.decimal)
    converters = form.converters(lexicon)
    omitted = [convert(each.first) for convert, each in zip(converters, attributes, strict=True)]
    values = np.tile(omitted, (len(rows), 1))
    scatter(rows, values, form, lexicon)
    return lexicon.cells(values, np.array([row.line for row in rows]))


def _read_dates(cells: Cells, column: int, attribute: Attribute, path: Path) -> None:
    words, codes = cells.distinct(column)
    days = np.full(len(words), np.nan)
    for at, word in enumerate(map(str.strip, words)):
        try:
            if word != "?":  # a sparse row leaves out the epoch
                days[at] = java_days(word, attribute.date_format) if word else UNIX_EPOCH
        except ValueError:
            raise InputError(
                f"{path}, line {cells.lines[np.argmax(codes == at)]}: {quoted(word)} is not a date "
                f"in the format of {quoted(attribute.name)}. Mend it, or write ? instead."
            ) from None
    cells.values[:, column] = days[codes]
