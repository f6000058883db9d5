"""From the `dataset` settings to a Dataset."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from mlsom_cli.common.wording import listed, quoted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.catalogue.entries import CATALOGUE, find_entry
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.duplicates import fingerprints, row_hashes
from mlsom_cli.data.encoders.bags import BagEncoder
from mlsom_cli.data.inference.features import Findings, feature_values, find_features, is_in_order
from mlsom_cli.data.inference.groups import named_groups, with_likely_groups
from mlsom_cli.data.inference.identifiers import spelled_ids
from mlsom_cli.data.inference.notes import reading_notes
from mlsom_cli.data.inference.outputs import read_classes, read_labels, read_tags
from mlsom_cli.data.inference.overlays import read_overlays
from mlsom_cli.data.inference.roles import Roles, assign_roles, for_map
from mlsom_cli.data.inference.suggestions import suggest_labels, suggest_target
from mlsom_cli.data.limits import check_size
from mlsom_cli.data.new_rows import Converter, trained_on
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.readers.formats import open_source
from mlsom_cli.data.readers.names import find_names, match_columns
from mlsom_cli.data.readers.packed import unpacked_name
from mlsom_cli.data.readers.source import Source, join_files, read_whole
from mlsom_cli.data.sparse import Numbers, SparseNumbers, count_missing, stacked
from mlsom_cli.data.spelling import name_key, named_as_id
from mlsom_cli.errors import InputError, did_you_mean

Job = Literal["labels", "target", "map", "any", "show"]


def load_dataset(settings: DatasetSettings, job: Job, colors: Sequence[str] = ()) -> Dataset:
    """Read a file, or a set of the catalogue. `job` says what it must have besides features.

    To `show` a file, a column that cannot be read is left out, and its fault is kept.
    """
    name, sources, settings = _open(settings)
    roles = assign_roles(sources[0], settings)
    roles = for_map(roles, sources[0], colors) if job == "map" else roles
    text = roles.text.union(roles.labels if settings.blank_label_is_zero else ())  # `?` is no blank
    cells = join_files([read_whole(source, text) for source in sources])
    cells.notes[:0] = [note for source in sources for note in source.notes]
    _check_job(job, name, cells, roles, settings)
    found = find_features(cells, roles, settings, bags=job != "target")
    if job in ("show", "any") and (settings.no_target or roles.target is not None):
        # So that the others have the numbers that kflann gives them.
        found.features.sort(key=lambda each: isinstance(each[0], BagEncoder))
    if not found.features:
        found.faults.append(_no_features(cells, roles, found))
    if found.faults and job != "show":
        raise InputError(found.faults[0])
    test = None
    if settings.test is not None and found.features:
        test = _read_test_file(Path(settings.test).expanduser(), settings, roles, text, found)
    # Labels, classes, ids and groups are read from both files at once, so that they agree.
    both = join_files([cells, test.cells]) if test else cells
    dataset = Dataset(
        name,
        checksum="",
        features=tuple(feature for feature, _, _ in found.features),
        values=both.numbers,
        known=np.ones(len(both.numbers), dtype=bool),
        ids={roles.names[at]: spelled_ids(roles.column(both, at)) for at in found.ids},
        test_rows=len(both.numbers) - len(cells.numbers),
        columns=roles.names,
        files=tuple(str(file) for file in (*both.files.values(), roles.label_file) if file),
        faults=tuple(dict.fromkeys(found.faults)),
        credit=entry.credit if (entry := find_entry(settings.path)) else "",
    )
    if job == "map":
        dataset = replace(dataset, overlays=read_overlays(both, roles, settings))
    else:
        dataset = _with_outputs(dataset, both, roles, settings, job)
        dataset = _with_days(_with_groups(dataset, both, roles, settings, found), found)

    bags = {
        at: feature.bag(roles.column(both, column), whole_file=True)
        for at, (feature, column, _) in enumerate(found.features)
        if isinstance(feature, BagEncoder)
    }
    if job == "target" or not isinstance(cells.numbers, SparseNumbers):
        check_size(len(both.numbers), len(found.features), name, "Leave some out with --ignore.")
    values = feature_values(cells, found)  # last of all, since it spoils the cells
    missing = int(count_missing(values).sum())
    if test:
        values = stacked([values, test.values])
    dataset = replace(
        dataset,
        values=values[:] if job == "target" else values,
        bags=bags,
        missing=dataset.missing + missing + (test.missing if test else 0),
    )
    notes = (*both.notes, *reading_notes(dataset, found, missing), *(test.notes if test else ()))
    return replace(dataset, notes=notes, checksum=_checksum(dataset))


def _open(settings: DatasetSettings) -> tuple[str, list[Source], DatasetSettings]:
    """The data set's name and files, and the settings with what the catalogue adds."""
    entry, path = find_entry(settings.path), Path(settings.path).expanduser()
    if entry is None:
        if path.name == settings.path and not path.suffix and not path.exists():
            raise InputError(
                f"There is no data set or file called {quoted(settings.path)}."
                f"{did_you_mean(settings.path, CATALOGUE)} 'mlsom datasets list' shows the sets."
            )
        return unpacked_name(path).stem, [open_source(path, settings)], settings
    paths = entry.fetch()
    labels = None if entry.target else f"last:{entry.outputs}"
    if entry.parts:
        labels = str(paths.pop())
    sources = [
        replace(open_source(path, DatasetSettings(entry.name)), labels=labels, target=entry.target)
        for path in paths
    ]
    categorical = entry.categorical + settings.categorical
    return entry.name, sources, replace(settings, categorical=categorical)


class _TestFile(NamedTuple):
    cells: Cells  # in the training file's columns
    values: Numbers
    missing: int
    notes: list[str]


def _read_test_file(
    path: Path, settings: DatasetSettings, roles: Roles, text: frozenset[int], found: Findings
) -> _TestFile:
    """As new rows, so it has no say in what a column is. It may lack those that are not used."""
    features = [feature for feature, _, _ in found.features]
    source = open_source(path, settings, trained_on(features, roles.names))
    used = {at for _, at, _ in found.features}
    optional = {*roles.ignored, *found.ids, *found.left_out} - {roles.group} - used
    needed = [name for at, name in enumerate(roles.names) if at not in optional]
    columns = find_names(roles.names, match_columns(needed, source, [roles.names])[0])
    converter = Converter(features, source, [columns[at] for _, at, _ in found.features], settings)
    spelled = {own for at in (*text, *found.ids) if (own := columns[at]) is not None}
    cells = read_whole(source, converter.text | spelled)
    values = converter.convert(cells)
    notes = [*source.notes, *(f"{path.name}: {note}" for note in converter.notes())]
    aligned = cells.take(columns, 0 if source.open_ended else np.nan)
    # Of the features, only text and lists are joined to the training file's, to be counted once.
    used -= {at for feature, at, _ in found.features if isinstance(feature, BagEncoder)}
    aligned.text = {at: words for at, words in aligned.text.items() if at not in used}
    return _TestFile(aligned, values, converter.missing_cells, notes)


def _check_job(job: Job, name: str, cells: Cells, roles: Roles, settings: DatasetSettings) -> None:
    if job == "labels" and settings.no_target:
        raise InputError(
            "dataset.no_target sets the labels aside, so that kflann clusters without them, but "
            "mlsom learns from labels. Drop that setting."
        )
    if job == "labels" and not roles.labels and roles.tags is None and roles.target is None:
        raise InputError(
            f"{cells.files[0]}: no labels are named. {suggest_labels(cells, roles)[1]}"
        )
    if job == "target" and roles.target is None and not settings.no_target:
        if roles.labels:
            labels = [roles.names[column] for column in roles.labels]
            raise InputError(
                f"{name} has labels ({listed(labels)}) but no target. Name one of them with "
                "--target, or add --no-target."
            )
        if roles.tags is not None:
            roles = replace(roles, free=[roles.tags])
        raise InputError(f"{cells.files[0]}: no target is named. {suggest_target(cells, roles)}")


def _with_outputs(
    dataset: Dataset, cells: Cells, roles: Roles, settings: DatasetSettings, job: Job
) -> Dataset:
    if job != "target" and (roles.labels or roles.tags is not None):
        if roles.tags is None:
            labels = read_labels(cells, roles, settings)
        else:
            labels = read_tags(roles.column(cells, roles.tags), settings, cells.notes)
        dataset = replace(
            dataset,
            labels=labels.values,
            label_names=labels.names,
            known=labels.known,
            missing=labels.missing,
        )
    elif roles.target is not None:
        declared = roles.target in roles.categorical | roles.nominal
        names, classes = read_classes(roles.column(cells, roles.target), declared, cells.notes)
        dataset = replace(
            dataset,
            classes=classes,
            class_names=names,
            target_name=roles.names[roles.target],
            known=classes >= 0,
            missing=int((classes < 0).sum()),
        )
        if job == "labels":  # to mlsom, the classes are labels of which a row has one
            check_size(len(classes), len(names), "The table of classes", "Is it the right column?")
            labels_of_classes = classes[:, None] == np.arange(len(names))
            dataset = replace(dataset, labels=labels_of_classes, label_names=names)
    elif not settings.no_target:
        choice, advice = suggest_labels(cells, roles)
        dataset = replace(dataset, likely_labels=choice)
        cells.notes.append(f"For mlsom, no labels are named. {advice}")
        cells.notes.append(f"For kflann, no target is named. {suggest_target(cells, roles)}")
    first_test = len(dataset.known) - dataset.test_rows
    for first, known in zip((0, first_test), np.split(dataset.known, [first_test]), strict=True):
        if len(known) and not known.any():
            what = "class is" if dataset.classes is not None else "labels are all"
            raise InputError(
                f"{cells.files[first]} has no row whose {what} known, so there is nothing to "
                f"{'score' if first else 'learn from'}. Give such rows to a saved model instead, "
                "with 'mlsom predict' or 'kflann assign'."
            )
    return dataset


def _with_groups(
    dataset: Dataset, cells: Cells, roles: Roles, settings: DatasetSettings, found: Findings
) -> Dataset:
    if roles.group is not None:
        groups = named_groups(roles.column(cells, roles.group), dataset, cells.notes)
        return replace(dataset, groups=groups, group_name=roles.names[roles.group])
    ids = [roles.column(cells, at) for at in found.ids if named_as_id(roles.names[at])]
    return dataset if settings.group else with_likely_groups(dataset, ids, cells.notes)


def _with_days(dataset: Dataset, found: Findings) -> Dataset:
    """The first column of dates that orders the rows or, failing that, the first of all."""
    if not found.days or dataset.test_rows:
        return dataset
    at = max(found.days, key=lambda at: is_in_order(found.days[at]))
    days, name = found.days[at], dataset.columns[at]
    return replace(dataset, days=days, days_name=name, in_date_order=is_in_order(days))


def _no_features(cells: Cells, roles: Roles, found: Findings) -> str:
    unused = [roles.names[column] for column in sorted({*found.ids, *found.left_out})]
    besides = (
        f" {listed(unused)} would be an id (see dataset.keep and dataset.text), or text, which "
        "only mlsom uses."
    )
    return (
        f"{cells.files[0]} has no features: no column is left to learn from."
        f"{besides if unused else ''} Add columns that describe each row."
    )


def _checksum(dataset: Dataset) -> str:
    """Of what an experiment sees, however the file spelled it."""
    features = [[feature.name, *feature.categories] for feature in dataset.features]
    names = [
        [*map(name_key, group)] for group in (*features, dataset.label_names, dataset.class_names)
    ]
    digest = hashlib.sha256(json.dumps([names, dataset.test_rows]).encode())
    digest.update(row_hashes(dataset).data)  # three times as fast as every cell
    for array in (dataset.known, dataset.labels, dataset.classes, dataset.groups):
        digest.update(b"-" if array is None else np.ascontiguousarray(array).data)
    for overlay in dataset.overlays:
        digest.update(json.dumps(overlay.names).encode() + overlay.values.tobytes())
    if dataset.days is not None and dataset.days_name in dataset.ids:  # they decide a split by time
        digest.update(fingerprints(dataset.days[:, None]).data)
    return digest.hexdigest()
