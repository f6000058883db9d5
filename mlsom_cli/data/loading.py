"""From the `dataset` settings to a Dataset."""

import hashlib
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from mlsom_cli.common.arrays import Ints
from mlsom_cli.common.wording import counted, listed, quoted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.catalogue.entries import CATALOGUE, find_entry
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.duplicates import fingerprints
from mlsom_cli.data.inference.categories import read_categories
from mlsom_cli.data.inference.conversion import Converter
from mlsom_cli.data.inference.features import read_features
from mlsom_cli.data.inference.identifiers import spelled_ids
from mlsom_cli.data.inference.notes import reading_notes
from mlsom_cli.data.inference.outputs import read_classes, read_labels, read_tags
from mlsom_cli.data.inference.roles import Roles, assign_roles
from mlsom_cli.data.inference.spelling import name_key
from mlsom_cli.data.inference.suggestions import suggest_labels, suggest_target
from mlsom_cli.data.readers.cells import Cells, Source
from mlsom_cli.data.readers.formats import open_source
from mlsom_cli.data.readers.names import find_names, match_columns
from mlsom_cli.data.readers.table import Part, keep_columns, read_table
from mlsom_cli.errors import InputError, did_you_mean

Job = Literal["labels", "target", "any"]


def load_dataset(settings: DatasetSettings, job: Job) -> Dataset:
    """Read a file, or a set of the catalogue. `job` says what it must have besides features."""
    name, sources, settings = _open(settings)
    roles = assign_roles(sources[0], settings)
    if settings.test is not None:
        test = Path(settings.test).expanduser()
        sources.append(open_source(test, settings, roles.names, sources[0].decimal))
    parts = [Part(sources[0], range(len(roles.names)))]
    parts += [_matched(source, roles) for source in sources[1:]]
    text = roles.text.union(roles.labels if settings.blank_label_is_zero else ())  # `?` is no blank
    table = read_table(parts, text, missing_words(settings))
    table.notes[:0] = [note for source in sources for note in source.notes]
    _check_job(job, name, table, roles, settings)
    files = [*table.files.values(), *([roles.label_file] if roles.label_file else [])]
    dataset = Dataset(
        name,
        checksum="",
        features=(),
        values=table.values,
        known=np.ones(len(table.values), dtype=bool),
        test_rows=0 if settings.test is None else len(table.values) - max(table.files),
        columns=roles.names,
        files=tuple(map(str, files)),
        credit=entry.credit if (entry := find_entry(settings.path)) else "",
    )
    dataset = _with_outputs(dataset, table, roles, settings, job)
    if roles.group is not None:
        dataset = replace(dataset, groups=_groups(table, roles.group, dataset))
    dataset = _with_features(dataset, table, roles, settings, sources[-1])
    return replace(dataset, checksum=_checksum(dataset))


def missing_words(settings: DatasetSettings) -> tuple[str, ...]:
    return tuple(word.strip() for words in settings.missing for word in words.split(","))


def _open(settings: DatasetSettings) -> tuple[str, list[Source], DatasetSettings]:
    """The data set's name and files, and the settings with what the catalogue adds."""
    entry, path = find_entry(settings.path), Path(settings.path).expanduser()
    if entry is None:
        if path.name == settings.path and not path.suffix and not path.exists():
            raise InputError(
                f"There is no data set or file called {quoted(settings.path)}."
                f"{did_you_mean(settings.path, CATALOGUE)} 'mlsom datasets list' shows the sets."
            )
        stem = Path(re.sub(r"(?i)\.gz$", "", path.name)).stem
        return stem, [open_source(path, settings)], settings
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


def _matched(source: Source, roles: Roles) -> Part:
    """A further file. It may lack the columns that are not used."""
    optional = set(roles.ignored) | (roles.text & set(roles.free) - roles.keep - roles.categorical)
    needed = [name for column, name in enumerate(roles.names) if column not in optional]
    names, _ = match_columns(needed, source, [roles.names])
    return Part(source, find_names(roles.names, names))


def _check_job(job: Job, name: str, table: Cells, roles: Roles, settings: DatasetSettings) -> None:
    if job == "labels" and settings.no_target:
        raise InputError(
            "dataset.no_target sets the labels aside, so that kflann clusters without them, but "
            "mlsom learns from labels. Drop that setting."
        )
    labelled = bool(roles.labels) or roles.tags is not None
    if job == "labels" and not labelled:
        if roles.target is not None:
            target = roles.names[roles.target]
            raise InputError(
                f"{name} has one class in each row, which is work for kflann, and no labels. To "
                f"treat each class as a label, add --labels {shlex.quote(f'tags:{target}')}."
            )
        raise InputError(
            f"{table.files[0]}: no labels are named. {suggest_labels(table, roles)[1]}"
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
        raise InputError(f"{table.files[0]}: no target is named. {suggest_target(table, roles)}")


def _with_outputs(
    dataset: Dataset, table: Cells, roles: Roles, settings: DatasetSettings, job: Job
) -> Dataset:
    if job != "target" and (roles.labels or roles.tags is not None):
        if roles.tags is None:
            labels = read_labels(table, roles, settings)
        else:
            labels = read_tags(table, roles.tags, roles.names[roles.tags], settings)
        dataset = replace(
            dataset,
            labels=labels.values,
            label_names=labels.names,
            known=labels.known,
            missing=labels.missing,
        )
    elif roles.target is not None:
        names, classes = read_classes(table, roles.target, roles)
        dataset = replace(
            dataset,
            classes=classes,
            class_names=names,
            target_name=roles.names[roles.target],
            known=classes >= 0,
            missing=int((classes < 0).sum()),
        )
    elif not settings.no_target:
        choice, advice = suggest_labels(table, roles)
        dataset = replace(dataset, likely_labels=choice)
        table.notes.append(f"For mlsom, no labels are named. {advice}")
        table.notes.append(f"For kflann, no target is named. {suggest_target(table, roles)}")
    first_test = len(dataset.known) - dataset.test_rows
    for first, known in zip((0, first_test), np.split(dataset.known, [first_test]), strict=True):
        if len(known) and not known.any():
            what = "class is" if dataset.labels is None else "labels are all"
            raise InputError(
                f"{table.files[first]} has no row whose {what} known, so there is nothing to "
                f"{'score' if first else 'learn from'}. Give such rows to a saved model instead, "
                "with 'mlsom predict' or 'kflann assign'."
            )
    return dataset


def _groups(table: Cells, column: int, dataset: Dataset) -> Ints:
    names, groups = read_categories(table, column, dataset.columns[column], exact=False)
    if len(alone := np.flatnonzero(groups < 0)):
        raise InputError(
            f"{table.place(alone[0], dataset.columns[column])}: the row has no group "
            f"({counted(len(alone), 'such row')} in all), so it could be split from its own. If "
            "cells are merged, or a group is named only in its first row, unmerge them and fill "
            "it down. Give a row that stands alone a group of its own."
        )
    first_test = len(groups) - dataset.test_rows
    shared = np.intersect1d(groups[:first_test], groups[first_test:])
    if len(shared):
        raise InputError(
            f"The groups {listed([names[group] for group in shared])} have rows in both the "
            "training and the test file. Move each group to one file, or drop dataset.group."
        )
    return groups


def _with_features(
    dataset: Dataset, table: Cells, roles: Roles, settings: DatasetSettings, last: Source
) -> Dataset:
    """Last of all, since the features take over the table's memory."""
    first_test = len(table.values) - dataset.test_rows
    training = table.part(0, first_test) if dataset.test_rows else table
    found = read_features(training, roles, settings.day_first)
    if not found.features:
        unused = [roles.names[column] for column in found.ids + found.texts]
        besides = f" {listed(unused)} would be an id or free text (see dataset.keep)."
        raise InputError(
            f"{table.files[0]} has no features: no column is left to learn from."
            f"{besides if unused else ''} Add columns that describe each row."
        )
    converter = Converter(list(found.features.values()), settings.day_first)
    if dataset.test_rows:
        test = replace(table.part(first_test, len(table.values)), decimal=last.decimal)
        _convert_test_rows(test, list(found.features), converter)
    dataset = replace(
        dataset,
        ids={roles.names[column]: spelled_ids(table, column) for column in found.ids},
        features=tuple(found.features.values()),
        missing=dataset.missing + found.missing + converter.missing,
        values=keep_columns(table.values, np.array(list(found.features))),
    )
    on_test = (f"{last.path.name}: {note}" for note in converter.notes())
    return replace(dataset, notes=(*table.notes, *reading_notes(dataset, found), *on_test))


def _convert_test_rows(test: Cells, columns: list[int], converter: Converter) -> None:
    """In place, and as new rows: a test file has no say in what a column is."""
    features = replace(test, values=test.values[:, columns])
    converter.convert(features)
    test.values[:, columns] = features.values


def _checksum(dataset: Dataset) -> str:
    """Of what an experiment sees, however the file spelled it."""
    features = [[feature.name, *feature.categories] for feature in dataset.features]
    names = [
        [*map(name_key, group)] for group in (*features, dataset.label_names, dataset.class_names)
    ]
    digest = hashlib.sha256(json.dumps([names, dataset.test_rows]).encode())
    digest.update(fingerprints(dataset.values).data)  # three times as fast as every cell
    for array in (dataset.known, dataset.labels, dataset.classes, dataset.groups):
        digest.update(b"-" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()
