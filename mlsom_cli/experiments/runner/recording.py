"""Run an experiment in its result folder, and record how it can be repeated."""

import platform
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mlsom_cli import __version__
from mlsom_cli.config.loading import config_text
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.runner.tasks import Progress, Runner, no_progress
from mlsom_cli.experiments.runner.workers import Workers
from mlsom_cli.storage.archive import is_archive
from mlsom_cli.storage.checkpoints import Checkpoints, code_version, digest
from mlsom_cli.storage.files import check_output
from mlsom_cli.storage.formats import CLUSTER_MODEL, LABEL_MODEL, MAP_MODEL
from mlsom_cli.storage.results import Result, ResultFolder, is_result_file


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what the experiment had found by then."""

    def __init__(self, partial: Result[Any]) -> None:
        self.partial = partial


@dataclass(frozen=True)
class RunOptions:
    """The flags that change where and how an experiment runs, but none of its numbers."""

    out: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None
    overwrite: bool = False
    save: Path | None = None  # only checked here; the experiment writes it
    config: Path | None = None
    command: str = ""
    progress: Progress = no_progress


def record(
    kind: str,
    settings: Any,
    datasets: Sequence[Dataset],
    experiment: Callable[[Runner], Result[Any]],
    options: RunOptions,
) -> tuple[Result[Any], Path]:
    """Returns the result, and the folder that now holds it."""
    folder = _folder(kind, settings, datasets, options)
    if options.save:
        stored = {"train": LABEL_MODEL, "map": MAP_MODEL}.get(kind, CLUSTER_MODEL)
        _check_save(options.save, stored, folder)
    versions = {"mlsom": __version__, "code": code_version(), "python": platform.python_version()}
    versions |= {name: version(name) for name in ("numpy", "pandas", "scikit-learn")}
    checkpoints = Checkpoints(folder.unfinished, digest(versions))
    runner = Runner(Workers(options.jobs, options.scheduler), checkpoints, options.progress)
    with folder.claimed():
        started, clock = datetime.now(UTC), time.perf_counter()
        result = experiment(runner)
        run = {
            "command": options.command,
            "started": started.isoformat(timespec="seconds"),
            "seconds": round(time.perf_counter() - clock, 3),
            "versions": versions,
            "data": {dataset.name: dataset.checksum for dataset in datasets},
        }
        folder.write(result, config_text(settings), run)
    return result, folder.path


def _folder(
    kind: str, settings: Any, datasets: Sequence[Dataset], options: RunOptions
) -> ResultFolder:
    data = [(dataset.name, dataset.checksum) for dataset in datasets]
    identity = digest([kind, _without_files(asdict(settings)), data])[:10]
    name = re.sub(r"[^\w.-]+", "-", datasets[0].name)[:60] if len(datasets) == 1 else kind
    inputs = [file for dataset in datasets for file in dataset.files]
    inputs += [str(options.config)] if options.config else []
    path = options.out or Path("results", f"{name}-{identity}")
    return ResultFolder(path, identity, options.overwrite, tuple(inputs))


def _without_files(values: Any) -> Any:
    """The checksum stands for the `dataset` section, wherever its files are."""
    if isinstance(values, dict):
        return {key: _without_files(item) for key, item in values.items() if key != "dataset"}
    return [*map(_without_files, values)] if isinstance(values, tuple) else values


def _check_save(path: Path, kind: str, folder: ResultFolder) -> None:
    """A model may replace an earlier model, but no part of a result, and no file of the user's."""
    check_output(path, folder.inputs)
    target, results = path.resolve(), folder.path.resolve()
    taken = target.parent == results and target.name in ("model.npz", "scores.npz")
    if taken or results.is_relative_to(target) or is_result_file(target):
        raise InputError(f"{path} is where a result keeps its own files. Give --save another name.")
    if path.is_file() and path.stat().st_size and not (is_archive(path, kind) or folder.overwrite):
        raise InputError(
            f"{path} exists, and is not a model of this command. Give --save another name, or "
            "add --overwrite."
        )
