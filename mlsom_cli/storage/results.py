"""What an experiment gives, and its folder on disk."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import pandas as pd

from mlsom_cli import __version__
from mlsom_cli.errors import InputError
from mlsom_cli.storage.archive import read_archive, write_archive
from mlsom_cli.storage.files import atomic_file, check_folder, check_output, write_text
from mlsom_cli.storage.formats import FOLDER_STEPS, FORMAT_VERSION, upgrade
from mlsom_cli.storage.records import from_record, to_record
from mlsom_cli.storage.report_files import remove_report
from mlsom_cli.storage.tables import TableFacts, csv_bytes, read_table

Facts = TypeVar("Facts", covariant=True)

_UNFINISHED = ".unfinished-"


@dataclass(frozen=True)
class Archive:
    """The content of one .npz file. Read from disk it is a record: see `from_record`."""

    kind: str
    value: Any


@dataclass(frozen=True)
class Result(Generic[Facts]):
    """All that the console and the report show."""

    kind: str  # train, compare, sweep, select or cluster
    tables: dict[str, pd.DataFrame]  # NAME.csv
    facts: Facts  # a dataclass, kept in run.json
    archives: dict[str, Archive] = field(default_factory=dict)  # NAME.npz
    verbatim: tuple[str, ...] = ()  # the tables of users' own values, which keep every digit
    failures: tuple[str, ...] = ()  # of parts of the experiment; the command then exits with 1
    texts: dict[str, str] = field(default_factory=dict)  # further files, which are not read back


@dataclass(frozen=True)
class StoredResult:
    result: Result[Any]
    config: str  # the text of config.yaml
    run: dict[str, Any]  # run.json


@dataclass(frozen=True)
class ResultFolder:
    """A folder for one experiment, told from others by its `identity`.

    Runs need no lock. Each marks the folder with a subfolder for its unfinished work and gives
    way to any other experiment's mark, while two runs of one experiment write the same bytes.
    """

    path: Path
    identity: str
    overwrite: bool = False
    inputs: tuple[str, ...] = ()

    @property
    def unfinished(self) -> Path:
        return self.path / f"{_UNFINISHED}{self.identity}"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder while the experiment runs. Leaves nothing behind but finished work."""
        check_folder(self.path)
        new = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        self.unfinished.mkdir(parents=True, exist_ok=True)
        try:
            if self.overwrite:
                for other in self._other_marks():
                    shutil.rmtree(other, ignore_errors=True)
            self._check_free(["config.yaml", "run.json"])
            yield
        finally:
            for folder in (self.unfinished, *new):
                with suppress(OSError):
                    folder.rmdir()

    def write(self, result: Result[Any], config: str, run: dict[str, Any]) -> None:
        """Write every file, and run.json last: it says that the folder is complete."""
        names = ["config.yaml", "run.json"]
        names += [f"{name}.csv" for name in result.tables]
        names += [f"{name}.npz" for name in result.archives]
        names += result.texts
        self._check_free(names)
        outdated = self._own_files() - {*names}
        if _read_manifest(self.path).get("identity", self.identity) != self.identity:
            remove_report(self.path)
        write_text(self.unfinished / "files.json", json.dumps([*names, *outdated]))
        for name in ["run.json", *outdated]:
            (self.path / name).unlink(missing_ok=True)

        for name, table in result.tables.items():
            with atomic_file(self.path / f"{name}.csv") as file:
                exact = name in result.verbatim
                file.write(csv_bytes(table, digits=None) if exact else csv_bytes(table))
        for name, archive in result.archives.items():
            write_archive(self.path / f"{name}.npz", archive.kind, archive.value)
        for name, text in {**result.texts, "config.yaml": config}.items():
            write_text(self.path / name, text)
        manifest = {
            "format": FORMAT_VERSION,
            "written_by": __version__,
            "kind": result.kind,
            "identity": self.identity,
            **run,
            "facts": to_record(result.facts),
            "failures": result.failures,
            "tables": {name: to_record(TableFacts.of(t)) for name, t in result.tables.items()},
            "archives": {name: archive.kind for name, archive in result.archives.items()},
            "files": names,
        }
        write_text(self.path / "run.json", json.dumps(manifest, indent=1) + "\n")
        if not result.failures:  # otherwise the same command should redo only what failed
            shutil.rmtree(self.unfinished, ignore_errors=True)

    def _other_marks(self) -> list[Path]:
        return [mark for mark in self.path.glob(f"{_UNFINISHED}*") if mark != self.unfinished]

    def _own_files(self) -> set[str]:
        """Files that an earlier result, or an interrupted writing of this one, put here."""
        # In this order, because a run that finishes meanwhile writes run.json and then tidies up.
        listed = [*_read_json(self.unfinished / "files.json", [])]
        listed += _read_manifest(self.path).get("files", [])
        return {name for name in listed if re.fullmatch(r"[\w-]+\.\w+", str(name))}

    def _check_free(self, names: Iterable[str]) -> None:
        remedy = "Choose another folder with --out, or add --overwrite."
        if self._other_marks():
            raise InputError(f"{self.path} holds another experiment's unfinished work. {remedy}")
        present = [name for name in names if (self.path / name).exists()]
        holder = _read_manifest(self.path).get("identity", self.identity)
        if holder != self.identity and not self.overwrite:
            raise InputError(f"{self.path} holds the results of another experiment. {remedy}")
        own = self._own_files()
        for name in {*present} | own:
            if name not in own or name != "config.yaml":
                check_output(self.path / name, self.inputs)
            if name not in own and not self.overwrite:
                raise InputError(f"{self.path / name} exists, and is not a result. {remedy}")


def read_result(path: Path, facts: Mapping[str, type]) -> StoredResult:
    """`facts` has their type for each kind of result."""
    run = _read_manifest(path)
    if not run:
        unfinished = any(path.glob(f"{_UNFINISHED}*"))
        raise InputError(
            f"The experiment in {path} has not finished. Run its command again."
            if unfinished
            else f"{path} is not a result folder: it has no readable run.json."
        )
    try:
        upgrade(path, run, FOLDER_STEPS)
        tables = {
            name: read_table(path / f"{name}.csv", from_record(TableFacts, record))
            for name, record in run["tables"].items()
        }
        archives = {
            name: Archive(kind, read_archive(path / f"{name}.npz", kind, Any))
            for name, kind in run["archives"].items()
        }
        own = from_record(facts[run["kind"]], run["facts"])
        result = Result(run["kind"], tables, own, archives, (), tuple(run["failures"]))
        return StoredResult(result, (path / "config.yaml").read_text("utf-8"), run)
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({error}). Run its experiment again.") from None


def is_result_file(path: Path) -> bool:
    return path.name in _read_manifest(path.parent).get("files", [])


def _read_manifest(folder: Path) -> dict[str, Any]:
    """Empty if there is no run.json, or if it is some other program's."""
    run: dict[str, Any] = _read_json(folder / "run.json", {})
    return run if "identity" in run else {}


def _read_json(path: Path, empty: Any) -> Any:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return empty
    return content if isinstance(content, type(empty)) else empty
