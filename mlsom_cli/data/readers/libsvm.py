"""LIBSVM and extreme-classification text: `2,7 1:0.5 12:3`, the labels and then the cells."""

import re
from collections.abc import Iterator
from functools import lru_cache

from mlsom_cli.data.limits import MAX_COLUMNS, check_size
from mlsom_cli.data.readers.cells import Cells, Words
from mlsom_cli.data.readers.rows import Row, RowFormat
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.readers.sparse import indices, listed_cells
from mlsom_cli.data.readers.text import Block, TextFile
from mlsom_cli.errors import InputError

LABELS = "labels"
_SIZES = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})\s+\d+\s*")  # rows, features and labels
_ROW = re.compile(r"\s*+(?:[^\s:]++(?<!,)(?=\s))?(?:\s*+(?:qid|\d++):[^\s:,#]++)++\s*+(?:#.*\s*)?")


def is_libsvm(opening: list[str]) -> bool:
    """Whether a file that starts with these lines is one. A row may list no cells at all."""
    lines = [line.replace(", ", ",") for line in opening]
    lines = lines[1:] if lines and _SIZES.fullmatch(lines[0]) else lines
    listing = [line for line in lines if ":" in line or len(line.split()) > 1]
    return bool(listing) and ":" in listing[0] and all(map(_ROW.fullmatch, listing[:2]))


def open_libsvm(file: TextFile) -> Source:
    first_line, first = next(
        each for each in file.numbered_lines() if each[1].strip()[:1] not in "#"
    )
    sizes = _SIZES.fullmatch(first)
    first_line += bool(sizes)
    split = lru_cache(1)(_split_rows)  # a file of one block is parsed once, not twice
    lowest, highest, rows = 1, 0, 0
    for block in file.blocks(first_line):
        pairs = [row for _, row in split(block)]
        found = indices(pairs, range(10**12), file.path)
        remedy = "If the indices are hashes, hash them into fewer columns."
        check_size(0, int(found.max(initial=0)), str(file.path), remedy)
        lowest, highest = int(found.min(initial=lowest)), int(found.max(initial=highest))
        rows += len(pairs)
    if sizes:
        _check_stated_rows(int(sizes[1]), rows, file)
        lowest = int(lowest and highest == int(sizes[2]))
        highest = max(highest, min(int(sizes[2]), MAX_COLUMNS) - 1)
    names = (LABELS, *(f"feature{index}" for index in range(lowest, highest + 1)))

    def read(text: frozenset[int]) -> Iterator[Cells]:
        features = frozenset(column - 1 for column in text if column)
        form = RowFormat(file.path, len(names) - 1, features, "point")
        for block in file.blocks(first_line):
            if listed := split(block):
                cells = listed_cells([row for _, row in listed], ["0"] * form.width, form, lowest)
                cells = cells.take([None, *range(form.width)], absent=0)
                cells.text[0] = Words.of([labels for labels, _ in listed])
                yield cells

    return Source(
        file.path, names, rows, read, sparse=True, open_ended=True, labels=f"tags:{LABELS}"
    )


def _check_stated_rows(stated: int, found: int, file: TextFile) -> None:
    if found != stated:
        raise InputError(
            f"{file.path} has {found:,} rows, but its first line says {stated:,}, so it may be cut "
            "short. Copy it again, or mend the first line."
        )


def _split_rows(block: Block) -> list[tuple[str, Row]]:
    rows = []
    for number, line in enumerate(block.text.split("\n"), block.first_line):
        content = line.partition("#")[0].replace(", ", ",")
        if not content.strip() and line.rstrip("\r") != " ":  # a space is a row with nothing in it
            continue
        labels, rest = (*content.split(maxsplit=1), "", "")[:2]
        if ":" in labels:
            labels, rest = "", content
        cells = rest.replace(":", " ").split()
        rows.append((labels, Row(number, cells[2:] if cells[:1] == ["qid"] else cells)))
    return rows
