"""Which reader a file needs. Its content decides, since `.txt` and `.dat` can be anything."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice
from pathlib import Path

from mlsom_cli.config.dataset import DatasetSettings, DecimalMark
from mlsom_cli.data.readers.arff import open_arff
from mlsom_cli.data.readers.cells import Source
from mlsom_cli.data.readers.delimited import open_delimited
from mlsom_cli.data.readers.libsvm import is_libsvm, open_libsvm
from mlsom_cli.data.readers.mulan import xml_beside
from mlsom_cli.data.readers.text import survey
from mlsom_cli.data.readers.workbook import open_workbook
from mlsom_cli.errors import InputError, did_you_mean

_OTHER_FORMATS = {
    *(".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".feather", ".json", ".jsonl", ".xml"),
    *(".npy", ".npz", ".pkl", ".pickle", ".mat", ".h5", ".sav", ".dta", ".rds", ".pdf"),
    *(".yaml", ".yml", ".zip", ".bz2", ".xz", ".7z", ".rar", ".tar", ".tgz"),
}


def open_source(
    path: Path,
    settings: DatasetSettings,
    expected: Collection[str] = (),
    trained: DecimalMark | None = None,
) -> Source:
    """The training file's names help to tell a header from data, and its mark settles 1,234."""
    try:
        _check_file(path)
        with path.open("rb") as raw:
            if raw.read(4) == b"PK\x03\x04":
                return open_workbook(path, settings, expected, trained)
        file = survey(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    lines = (line for _, line in file.numbered_lines())
    opening = list(islice((line for line in lines if line.strip()[:1] not in ("", "%")), 5))
    declares = "".join(opening[:1]).lstrip().lower().startswith(("@relation", "@attribute"))
    if declares or ".arff" in path.name.lower()[-len(".arff.gz") :]:
        source = open_arff(file)
        xml = xml_beside(path)
        return replace(source, labels=str(xml)) if xml and not source.labels else source
    if is_libsvm(opening) and not settings.separator:
        return open_libsvm(file)
    return open_delimited(file, settings, expected, trained)


def _check_file(path: Path) -> None:
    if not path.exists():
        beside = [file.name for file in islice(path.parent.glob("*"), 1000)]
        raise InputError(f"There is no file {path}.{did_you_mean(path.name, beside)}")
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise InputError(f"{path} is {kind}. Give a file that holds the table.")
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(
            f"{path}: {path.suffix} files are not read. Give the table as CSV, TSV, xlsx, ARFF, "
            "KEEL or LIBSVM; text may be gzipped."
        )
