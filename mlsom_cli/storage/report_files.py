"""A report's files in a result folder. They replace only what an earlier report left untouched."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path

from mlsom_cli.errors import InputError
from mlsom_cli.storage.files import atomic_file, check_folder, write_text

PAGE = "report.html"
FIGURES = "figures"
_LEDGER = ".report.json"  # [name, checksum] of each file that a report wrote
_NAME = re.compile(rf"{re.escape(PAGE)}|{FIGURES}/[\w-]+\.(png|svg)")


def write_report_files(folder: Path, files: dict[str, bytes]) -> None:
    """`files` are by their path in the folder, and are written in order."""
    own = _own_files(folder)
    for name, content in files.items():
        path = folder / name
        check_folder(path.parent)
        same = path.is_file() and path.read_bytes() == content
        if path.is_symlink() or (path.exists() and name not in own and not same):
            raise InputError(
                f"{path} was not written by a report, or has been changed since. "
                "Move or rename it, and ask for the report again."
            )
    new = [(name, _checksum(content)) for name, content in files.items()]
    write_text(folder / _LEDGER, json.dumps([*own.items(), *new]))  # in case this is cut short
    for name, content in files.items():
        with atomic_file(folder / name) as file:
            file.write(content)
    for name in own.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)
    write_text(folder / _LEDGER, json.dumps(new))


def remove_report(folder: Path) -> None:
    """For a folder whose results are replaced, and which the report would then misdescribe."""
    for name in [*_own_files(folder), _LEDGER]:
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        (folder / FIGURES).rmdir()


def _own_files(folder: Path) -> dict[str, str]:
    """The files that are still as a report wrote them, with their checksums."""
    try:
        listed = json.loads((folder / _LEDGER).read_bytes())
        return {
            name: checksum
            for name, checksum in listed
            if _NAME.fullmatch(name)
            and (folder / name).is_file()
            and _checksum((folder / name).read_bytes()) == checksum
        }
    except (OSError, TypeError, ValueError):
        return {}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
