"""Files built to exhaust memory or time, read by a process that has little of either."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pytest

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.encoders.matrix import fit_encoding
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.data.new_rows import read_new_rows

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.errors import InputError
try:
    load_dataset(DatasetSettings(sys.argv[1]), "any")
except InputError as error:
    print(error)
"""


def zipped_sheet(rows):
    openpyxl.Workbook().save(empty := io.BytesIO())
    with (
        zipfile.ZipFile(empty) as parts,
        zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as book,
    ):
        for name in parts.namelist():
            filled = parts.read(name).replace(b"<sheetData>", b"<sheetData>" + rows)
            book.writestr(
                name, filled.replace(b"<sheetData/>", b"<sheetData>%s</sheetData>" % rows)
            )
    return bomb.getvalue()


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def repeated_cells(rows, columns):
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" '
    cell += 'office:value-type="float" office:value="1"/>'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    content = f'<office:document-content><table:table table:name="a">{row}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": content + "</office:document-content>",
        }
    )


def far_cells():
    cells = b'<row r="%d"><c r="A%d"><v>1</v></c><c r="XFD%d"><v>1</v></c></row>'
    return zipped_sheet(b"".join(cells % (row, row, row) for row in range(1, 20_000)))


BOMBS = {
    "absurd index": (lambda: "1 7:1 99999999999999999999:2\n", "expected an index"),
    "absurd sizes": (lambda: "9999999999 9999999999 9\n1 7:1\n", "first line says"),
    "gzip": (lambda: gzip.compress(b"1,2\n" * 2**21) * 2000, "unzips to more than"),
    "bz2": (lambda: bz2.compress(b"1,2\n" * 2**21) * 2000, "unzips to more than"),
    "xz": (lambda: lzma.compress(b"1,2\n" * 2**21, preset=0) * 2000, "unzips to more than"),
    "zip": (lambda: zipped({"table.csv": b"1,2\n" * 2**24}), "unzips to more than"),
    "ods": (lambda: repeated_cells(rows=10**6, columns=16_000), "workbook"),
    "ods within calamine's limit": (lambda: repeated_cells(rows=9000, columns=10_000), "workbook"),
    "one long line": (lambda: "1," * 10**7, "line of over"),
    "too wide": (lambda: ("1," * 300_000 + "1\n") * 2, "limit is 200,000"),
    "many tags": (lambda: "".join(f"{at} 1:1\n" for at in range(30_000)), "table of labels"),
    "xlsx": (lambda: zipped_sheet(b"<row><c><v>1</v></c></row>" * 2**21), "unzips to more than"),
    "xlsx far cells": (far_cells, "spans more than"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("kind", BOMBS)
def test_a_bomb_is_refused_within_the_caps(kind, write):
    make, message = BOMBS[kind]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, write(make(), "bomb")],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"},
    )
    assert message in done.stdout, done.stderr


def peak_of(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_loading_encoding_and_new_rows_make_no_spare_copy(write, monkeypatch):
    monkeypatch.setattr("mlsom_cli.data.readers.text.BLOCK_BYTES", 1 << 18)
    rows = "".join(",".join(map(str, row)) + "\n" for row in np.eye(100, dtype=int))
    path = write(",".join(f"x{at}" for at in range(100)) + "\n" + rows * 500)
    size = 50_000 * 100 * 8
    dataset, peak = peak_of(lambda: load_dataset(DatasetSettings(path, labels="first:3"), "labels"))
    assert peak < 1.3 * size
    half = np.arange(0, 50_000, 2)
    encoding, peak = peak_of(lambda: fit_encoding(dataset.features, dataset.values, "minmax", half))
    assert peak < 0.3 * size
    assert peak_of(lambda: encoding.apply(dataset.values, half))[1] < 0.7 * size
    chunks = read_new_rows(path, dataset.features)
    count, peak = peak_of(lambda: sum(len(chunk.values) for chunk in chunks))
    assert count == 50_000 and peak < 0.3 * size
