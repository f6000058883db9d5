"""Files whose rows are records with named fields: JSON Lines, Parquet, fastText's, a DataFrame."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.chunking import BLOCK_CELLS, blocks
from mlsom_cli.data.limits import MAX_COLUMNS, check_size
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.readers.names import unique_names
from mlsom_cli.data.readers.packed import check_unzipped
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.readers.text import TextFile
from mlsom_cli.data.readers.typed import typed_cells
from mlsom_cli.data.spelling import tidy
from mlsom_cli.errors import InputError

PARQUET = b"PAR1"
FEWEST_ROWS = 256  # in a block, however wide
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?!\S)")

Record = dict[str, Any]


def is_json_lines(opening: list[str]) -> bool:
    return bool(opening and re.match(r'\s*\{\s*"(?:[^"\\]|\\.)*+"\s*:', opening[0]))


def open_json_lines(file: TextFile) -> Source:
    """A record within a record gives columns such as `size.width`."""

    def parse(number: int, line: str) -> Record:
        try:
            # A whole number that a float cannot hold is a code.
            record = json.loads(line, parse_int=lambda n: int(n) if len(n) < 16 else n)
            return dict(_flattened(record, ""))
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                f"{file.path}, line {number}: this is not one whole JSON object. JSON Lines has "
                "one on each line: mend it, or save the table as CSV."
            ) from None

    keys: Record = {}
    for number, line in file.numbered_lines():
        keys |= parse(number, line) if line.strip() else {}
        if len(keys) > MAX_COLUMNS:
            check_size(1, len(keys), str(file.path), "Give fewer fields.")
    return _from_lines(file, list(keys), parse)


def is_fasttext(opening: list[str]) -> bool:
    return bool(opening and _FASTTEXT_LABEL.search(opening[0]))


def open_fasttext(file: TextFile) -> Source:
    def parse(number: int, line: str) -> Record:
        text = " ".join(_FASTTEXT_LABEL.sub("", line).split())
        return {"labels": _FASTTEXT_LABEL.findall(line), "text": text}

    return _from_lines(file, ["labels", "text"], parse, labels="tags:labels")


def open_parquet(path: Path) -> Source:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError(f'{path} is Parquet, which needs: pip install ".[parquet]"') from None

    @contextmanager
    def opened() -> Iterator[Any]:
        try:
            with parquet.ParquetFile(path) as file:
                yield file
        except (ArrowException, OSError) as error:
            raise InputError(f"{path} is not readable Parquet. Copy or write it again.") from error

    with opened() as file:
        facts, keys = file.metadata, file.schema_arrow.names
        size = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
    check_unzipped(path, size, path.stat().st_size)

    def read(text: frozenset[int]) -> Iterator[Cells]:
        first = 1
        with opened() as file:
            for batch in file.iter_batches(max(BLOCK_CELLS // len(keys), FEWEST_ROWS)):
                frame = batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
                yield _frame_cells(frame, text, first, path)
                first += len(frame)

    # pandas stores its index under such a name.
    names = [re.sub(r"^__index_level_\d+__$", "index", key) for key in keys]
    return _source(path, names, facts.num_rows, read)


def open_frame(frame: pd.DataFrame) -> Source:
    """A row with nothing in it is a blank row, as it is in a file."""
    path = Path("The DataFrame")

    def read(text: frozenset[int]) -> Iterator[Cells]:
        for block in blocks(*frame.shape, least=FEWEST_ROWS):
            blank = frame.iloc[block].isna().all(axis=1).to_numpy()
            cells = _frame_cells(frame.iloc[block][~blank], text, block.start + 1, path)
            yield replace(cells, blank=blank, lines=block.start + 1 + np.flatnonzero(~blank))

    return _source(path, [*map(str, frame.columns)], len(frame), read)


def _frame_cells(frame: pd.DataFrame, text: frozenset[int], first: int, path: Path) -> Cells:
    columns = [
        cells.to_numpy(
            None if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiub" else object
        )
        for _, cells in frame.items()
    ]
    return typed_cells(columns, text, np.arange(first, first + len(frame)), path)


def _flattened(record: Record, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _from_lines(
    file: TextFile, keys: list[str], parse: Callable[[int, str], Record], labels: str | None = None
) -> Source:
    def read(text: frozenset[int]) -> Iterator[Cells]:
        lines = file.numbered_lines()
        while block := list(islice(lines, max(BLOCK_CELLS // 8 // len(keys), FEWEST_ROWS))):
            filled = {number: parse(number, line) for number, line in block if line.strip()}
            columns = [[record.get(key) for record in filled.values()] for key in keys]
            cells = typed_cells(columns, text, np.array(list(filled), np.intp), file.path)
            cells.blank = np.array([number not in filled for number, _ in block])
            yield cells

    return _source(file.path, keys, file.lines, read, labels)


def _source(path: Path, keys: list[str], rows: int, read: Any, labels: str | None = None) -> Source:
    if not keys:
        raise InputError(f"{path} has no columns. Save or export it again.")
    notes: list[str] = []
    names = unique_names(list(map(tidy, keys)), notes)
    return Source(path, names, rows, read, labels=labels, notes=tuple(notes))
