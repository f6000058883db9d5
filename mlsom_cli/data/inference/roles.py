"""What each column is for, as far as the settings and the file's header say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from mlsom_cli.common.wording import listed, quoted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.encoders.column import Column
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.readers.mulan import read_label_names
from mlsom_cli.data.readers.names import find_names, select, select_one
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.spelling import named_as_id
from mlsom_cli.errors import InputError

MOST_SPELLED = 50  # ignored columns that are looked at, in case they name the rows

Told = Literal["category", "text", "items"]
_TELLING_KEYS: dict[str, Told] = {"categorical": "category", "text": "text", "lists": "items"}


@dataclass(frozen=True)
class Roles:
    """Columns by their index."""

    names: tuple[str, ...]
    named: bool
    labels: list[int]
    tags: int | None
    target: int | None
    group: int | None
    ignored: list[int]
    free: list[int]  # the rest: features, unless their cells show otherwise
    categorical: frozenset[int]  # by the user's word
    nominal: frozenset[int]  # by the file's
    literal: frozenset[int]
    keep: frozenset[int]
    told: dict[int, Told]  # what the user says that these hold
    label_file: Path | None
    missing: tuple[str, ...]  # the user's own spellings
    colors: tuple[int, ...] = ()  # to lay over a map

    @property
    def text(self) -> frozenset[int]:
        """The columns whose spelling matters."""
        ids = {column for column, name in enumerate(self.names) if named_as_id(name)}
        named = {at for at in (self.tags, self.target, self.group) if at is not None}
        return self.categorical.union(ids, named, self.told, self.ignored[:MOST_SPELLED])

    def column(self, cells: Cells, at: int) -> Column:
        return Column(cells, at, self.names[at], self.missing, at in self.literal)


def missing_words(settings: DatasetSettings) -> tuple[str, ...]:
    return tuple(word.strip() for words in settings.missing for word in words.split(","))


def assign_roles(source: Source, settings: DatasetSettings) -> Roles:
    if settings.target is not None and settings.no_target:
        raise InputError("--target and --no-target contradict each other. Give only one.")
    labels, tags, label_file = _label_columns(settings.labels or source.labels, source)
    own_target = select_one(source.target, source, "The file's @outputs")
    target = select_one(settings.target, source, "--target")
    if target is None and not settings.no_target and not settings.labels:
        target = own_target
    no_groups = settings.group not in source.names and str(settings.group).lower() == "none"
    group = None if no_groups else select_one(settings.group, source, "dataset.group")
    ignored = select(settings.ignore, source, "--ignore")
    if target in ignored:
        raise InputError(
            f"{quoted(source.names[target])} is both the target and ignored. Drop it from --ignore."
        )
    # Outputs that this job does not use still stay out of the features: they would give it away.
    taken = {*labels, tags, target, group, *ignored, own_target if settings.no_target else None}
    if settings.no_target or (target is not None and not settings.labels):
        labels, tags = [], None
    told = _told_kinds(source, settings)
    return Roles(
        source.names,
        source.named,
        sorted(set(labels) - set(ignored)),
        tags,
        target,
        group,
        ignored,
        [column for column in range(len(source.names)) if column not in taken],
        frozenset(at for at, kind in told.items() if kind == "category"),
        source.nominal,
        source.literal,
        frozenset(select(settings.keep, source, "dataset.keep")),
        told,
        label_file,
        missing_words(settings),
    )


def for_map(roles: Roles, source: Source, colors: Sequence[str]) -> Roles:
    """Labels, a target and the columns of `--color` are shown, and not trained on."""
    named = [_label_columns(choice, source, "--color")[:2] for choice in colors]
    shown = [at for columns, tags in named for at in (*columns, tags) if at is not None]
    outputs = [at for at in (*roles.labels, roles.tags, roles.target) if at is not None]
    tags = next((own for _, own in named if own is not None), roles.tags)
    free = [at for at in roles.free if at not in shown]
    return replace(roles, free=free, tags=tags, colors=tuple(dict.fromkeys(shown or outputs)))


def _told_kinds(source: Source, settings: DatasetSettings) -> dict[int, Told]:
    told: dict[int, Told] = {}
    for key, kind in _TELLING_KEYS.items():
        for at in select(getattr(settings, key), source, f"dataset.{key}"):
            if told.setdefault(at, kind) != kind:
                raise InputError(
                    f"{quoted(source.names[at])} is in more than one of dataset.categorical, "
                    "dataset.text and dataset.lists. Name it in only one."
                )
    return told


def _label_columns(
    choice: str | tuple[str, ...] | None, source: Source, flag: str = "--labels"
) -> tuple[list[int], int | None, Path | None]:
    """The 0/1 columns, or the column of tags; and the XML file that named them."""
    only = choice[0] if isinstance(choice, tuple) and len(choice) == 1 else choice
    if isinstance(only, str) and only not in source.names:
        if only.lower().startswith("tags:"):
            return [], select_one(only[len("tags:") :], source, flag), None
        if only.lower().endswith(".xml"):
            return _listed_in(Path(only), source), None, Path(only)
    return select(choice, source, flag), None, None


def _listed_in(xml: Path, source: Source) -> list[int]:
    names = read_label_names(xml)
    columns = find_names(names, source.names)
    absent = [name for name, column in zip(names, columns, strict=True) if column is None]
    if absent:
        raise InputError(
            f"{xml} names labels that {source.path} does not have: {listed(absent)}. "
            "Name the right file or columns with --labels."
        )
    return sorted({column for column in columns if column is not None})
