"""Which reader a file needs. Its content decides, since `.txt` and `.dat` can be anything."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.readers import records
from mlsom_cli.data.readers.arff import open_arff
from mlsom_cli.data.readers.delimited import open_delimited
from mlsom_cli.data.readers.layout import Trained
from mlsom_cli.data.readers.libsvm import is_libsvm, open_libsvm
from mlsom_cli.data.readers.packed import Unpacker, unpacked_name
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.readers.text import open_text
from mlsom_cli.data.readers.transposed import transpose
from mlsom_cli.data.readers.workbook import is_workbook, open_workbook
from mlsom_cli.data.spelling import name_key
from mlsom_cli.errors import InputError, did_you_mean

_OTHER_FORMATS = {
    *(".xlsb", ".numbers", ".feather", ".json", ".xml", ".npy", ".npz", ".pkl", ".pickle", ".mat"),
    *(".h5", ".sav", ".dta", ".rds", ".pdf", ".yaml", ".yml", ".7z", ".rar", ".tar", ".tgz"),
}


def open_source(path: Path, settings: DatasetSettings, trained: Trained | None = None) -> Source:
    """`trained` is for a test file or new rows."""
    try:
        if settings.transpose:
            # The first row becomes the first column, whether or not it holds names.
            return transpose(_open(path, replace(settings, header=True), None), settings, trained)
        return _open(path, settings, trained)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _open(path: Path, settings: DatasetSettings, trained: Trained | None) -> Source:
    _check_file(path)
    with path.open("rb") as raw:
        start = raw.read(8)
    suffix = unpacked_name(path).suffix.lower()
    if suffix in _OTHER_FORMATS - {".json"}:
        raise _other_format(path, suffix)
    if is_workbook(path, start):
        return open_workbook(path, settings, trained)
    if start.startswith(records.PARQUET) and not start.decode("latin-1").isprintable():
        return records.open_parquet(path)
    unpacker = Unpacker(path)
    file = open_text(path, unpacker.open, unpacker.check_length)
    lines = (line for _, line in file.numbered_lines())
    opening = list(islice((line for line in lines if line.strip()[:1] not in "%#"), 5))
    declares = "".join(opening[:1]).lstrip().lower().startswith(("@relation", "@attribute"))
    if declares or suffix == ".arff":
        return open_arff(file)
    if records.is_json_lines(opening) or suffix == ".jsonl":
        return records.open_json_lines(file)
    if suffix == ".json":
        raise _other_format(path, suffix)
    if not settings.separator and records.is_fasttext(opening):
        return records.open_fasttext(file)
    text = trained.sole_text if trained and suffix == ".txt" and not settings.separator else ""
    if text and name_key(text) not in map(name_key, re.split("[\t,;|]", "".join(opening[:1]))):
        return replace(
            records.open_fasttext(file), names=("__labels__", text)
        )  # a text on each line
    if not settings.separator and is_libsvm(opening):
        return open_libsvm(file)
    return open_delimited(file, settings, trained)


def _check_file(path: Path) -> None:
    if not path.exists():
        beside = [file.name for file in islice(path.parent.glob("*"), 1000)]
        raise InputError(f"There is no file {path}.{did_you_mean(path.name, beside)}")
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise InputError(f"{path} is {kind}. Give a file that holds the table.")


def _other_format(path: Path, suffix: str) -> InputError:
    return InputError(
        f"{path}: {suffix} files are not read. Give the table as CSV, a workbook, Parquet, JSON "
        "Lines, ARFF or LIBSVM."
    )
