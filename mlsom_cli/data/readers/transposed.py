"""A table whose features are in rows, as gene matrices have them."""

import csv
import io
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.limits import check_size
from mlsom_cli.data.readers.delimited import open_delimited
from mlsom_cli.data.readers.layout import Trained
from mlsom_cli.data.readers.source import Source, read_whole
from mlsom_cli.data.readers.text import open_text


def transpose(source: Source, settings: DatasetSettings, trained: Trained | None) -> Source:
    """Each column, with its header, is written as a line, and that text is read as any other."""
    what = f"{source.path}, once transposed,"
    check_size(len(source.names), source.rows, what, "Give fewer rows, or leave out --transpose.")
    cells = read_whole(source, frozenset({0}))
    comma = "comma" in (settings.decimal, cells.decimal)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t")
    for column, heading in enumerate(zip(*source.headings or [source.names], strict=True)):
        words = cells.words(column)
        spelled = [_unmistakable(w, comma) if w in words.typed else w for w in words.distinct]
        writer.writerow([*heading, *np.array(spelled, object)[words.codes]])
    content = text.getvalue().encode()
    file = open_text(source.path, lambda: nullcontext(io.BytesIO(content)), lambda size: None)
    turned = open_delimited(file, replace(settings, separator="tab", skip_lines=0), trained)
    return replace(turned, notes=(*cells.notes, *turned.notes))


def _unmistakable(number: str, comma: bool) -> str:
    """With the file's own decimal mark, and never with just three digits after it."""
    number += "0" * (number[-4:-3] == "." and number[-3:].isdecimal())
    return number.replace(".", ",") if comma else number
