"""Settings from their three sources: flags override the config, which overrides the defaults."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

from mlsom_cli.common.shipped import shipped_folder
from mlsom_cli.config.kflann import KflannSettings
from mlsom_cli.config.mlsom import PAPER_SWEEP, TrainSettings
from mlsom_cli.config.validation import key_name, validate
from mlsom_cli.config.yaml_text import parse_yaml, read_yaml, write_yaml
from mlsom_cli.errors import InputError, did_you_mean

T = TypeVar("T")
Values = dict[str, Any]

_CONFIG_SUFFIXES = (".yaml", ".yml")
_ONE_MAP_KEYS = ("som.", "classifier.neighbors", "classifier.threshold")


def load_settings(
    section: type[T],
    config: str | None,
    assignments: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
) -> T:
    """Settings for one data set.

    `assignments` are the texts of `--set`. `flags` maps dotted keys to values, where None stands
    for a flag that was not given.
    """
    stored = _own_part(read_config(config), for_kflann="kflann" in section.__annotations__)
    overrides = _overrides(assignments, flags or {})
    values = merge(stored, overrides)
    if "method" in {field.name for field in fields(section)}:  # type: ignore[arg-type]
        values = _with_method(values)
    if _asks_for_threshold(values, overrides):
        values = merge(values, {"classifier": {"rule": "threshold"}})
    return _validate_naming(config, section, values)


def _own_part(values: Values, for_kflann: bool = False) -> Values:
    """A config that names a target serves both programs, and each passes over the other's keys."""
    if not values.get("dataset", {}).get("target"):
        return values
    others = [field.name for field in fields(TrainSettings if for_kflann else KflannSettings)]
    return {key: value for key, value in values.items() if key == "dataset" or key not in others}


def _with_method(values: Values, swept: Iterable[str] = ()) -> Values:
    """With no method named, settings that are meant for a single map choose ML-SOM."""
    keys = [*_dotted_keys(values), *swept]
    for_one_map = any(key.startswith(_ONE_MAP_KEYS) for key in keys)
    return {"method": "ml-som"} | values if for_one_map else values


def _dotted_keys(values: Any, prefix: str = "") -> Iterator[str]:
    for key, value in values.items() if _is_section(values) else ():
        dotted = prefix + ".".join(map(key_name, str(key).split(".")))
        yield from _dotted_keys(value, f"{dotted}.") if _is_section(value) else [dotted]


def _asks_for_threshold(values: Values, overrides: Values) -> bool:
    """Whether a threshold is given for a method that would otherwise pick labels its own way.

    One that a config gives is meant for that config's method, and not for another.
    """
    given, method = values.get("classifier"), key_name(values.get("method", "ml-som"))
    if not isinstance(given, dict) or method == "ml_som" or {"rule", "count"} & given.keys():
        return False
    meant = "method" not in overrides or "threshold" in (overrides.get("classifier") or {})
    return meant and key_name(given.get("threshold", "auto")) != "auto"


def load_study(
    section: type[T],
    config: str | None,
    datasets: Sequence[str] = (),
    assignments: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
) -> T:
    """Settings for several data sets, each entry of `datasets` being a whole experiment.

    An entry is a name, a file, a config, or a config's keys. It overrides the keys that stand
    beside `datasets`, and flags override both. `datasets` replaces the config's list, and keeps
    the settings on which that list's entries agree.
    """
    common, overrides = _own_part(read_config(config)), _overrides(assignments, flags or {})
    compares = "methods" in section.__annotations__
    if compares and "method" in overrides:
        raise InputError("A comparison has 'methods', not 'method'. Name each with --method.")
    own = {}
    for key in section.__annotations__:
        given = [values.pop(key) for values in (common, overrides) if key in values]
        if given:  # a list of values to sweep is replaced whole, as any list is
            own[key] = given[0] | given[-1] if all(map(_is_section, given)) else given[-1]
    listed = own.get("datasets") or [{}]
    entries = [_experiment(entry, Path()) for entry in _as_list(listed)]
    if datasets:
        agreed = {key: value for key, value in reduce(_agreed, entries).items() if key != "dataset"}
        common = merge(common, agreed)
        entries = [_experiment(entry, Path()) for entry in datasets]
    # Flags about the columns of a user's file are not meant for the catalogue's sets beside it.
    for_catalogue = {key: value for key, value in overrides.items() if key != "dataset"}
    mixed = any(map(_is_file, entries))
    own["datasets"] = [
        merge(merge(common, entry), for_catalogue if mixed and not _is_file(entry) else overrides)
        for entry in entries
    ]
    if compares:
        for experiment in own["datasets"]:  # so that a config for `train` serves here too
            experiment.pop("method", None)
    else:
        keys = (key.partition("values.")[2] for key in _dotted_keys(own.get("sweep")))
        swept = [*filter(None, keys)] or [*PAPER_SWEEP]
        own["datasets"] = [_with_method(experiment, swept) for experiment in own["datasets"]]
    return _validate_naming(config, section, own)


def replace_keys(settings: T, changes: Mapping[str, Any]) -> T:
    """A checked copy with other values at some dotted keys."""
    values = asdict(settings)  # type: ignore[call-overload]
    for key, value in changes.items():
        values = merge(values, _nest(key, value))
    return validate(type(settings), values)


def config_text(settings: Any) -> str:
    """The resolved settings as a config that repeats the experiment."""
    return write_yaml(asdict(settings))


def find_config(name: str, folder: Path = Path()) -> Path:
    """As a path, then in ./configs, then among the shipped configs."""
    homes = [folder, Path("configs"), shipped_folder("configs")]
    for spelling in (name, f"{name}.yaml"):
        for home in homes:
            if (path := home / Path(spelling).expanduser()).is_file():
                return path
    known = sorted({path.name for home in homes for path in home.glob("*.yaml")})
    advice = did_you_mean(Path(name).name, known) or f" These exist: {', '.join(known)}."
    raise InputError(f"There is no config '{name}', here, in ./configs or shipped.{advice}")


def read_config(name: str | None, folder: Path = Path(), *, entry: bool = False) -> Values:
    """A config's keys, with its paths made absolute."""
    if name is None:
        return {}
    path = find_config(name, folder)
    values = read_yaml(path)
    if not isinstance(values, dict):
        raise InputError(f"{path} is not a config. It needs lines such as 'dataset: emotions'.")
    if "datasets" in values:
        if entry:
            raise InputError(f"{path} lists data sets itself, so it cannot be one of a list.")
        listed = _as_list(values["datasets"])
        values["datasets"] = [_experiment(each, path.parent) for each in listed]
    return _anchor(_expand(values), path.parent)


def merge(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: merge(base.get(key), value) for key, value in override.items()}


def _agreed(first: Values, second: Values) -> Values:
    """The keys to which both give the same value."""
    return {
        key: _agreed(value, second[key]) if _is_section(value) else value
        for key, value in first.items()
        if key in second and (value == second[key] or _is_section(value) & _is_section(second[key]))
    }


def _is_section(value: Any) -> bool:
    return isinstance(value, dict)


def _is_file(experiment: Values) -> bool:
    return Path(str(experiment.get("dataset", {}).get("path"))).is_absolute()


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _experiment(entry: Any, folder: Path) -> Values:
    if isinstance(entry, str) and entry.lower().endswith(_CONFIG_SUFFIXES):
        return _own_part(read_config(entry, folder, entry=True))
    whole = isinstance(entry, dict) and "path" not in entry
    return _anchor(_expand(entry if whole else {"dataset": entry}), folder)


def _overrides(assignments: Sequence[str], flags: Mapping[str, Any]) -> Values:
    values: Values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment} has no value. Write it as --set som.rows=7.")
        text = text.strip()
        # Only lists and sections are YAML, so that `*_tag` and `a #1` need no quotes.
        as_yaml = text[:1] in ("[", "{", "'", '"') or text in ("", "null", "~")
        value = parse_yaml(text, f"--set {key}") if as_yaml else text
        values = merge(values, _expand({key: value}))
    for key, value in flags.items():
        if value is not None:
            values = merge(values, _nest(key, value))
    return _anchor(values, Path())


def _nest(key: str, value: Any) -> Values:
    first, _, rest = key.partition(".")
    return {key_name(first): _nest(rest, value) if rest else value}


def _expand(values: Values) -> Values:
    """Spell out the short forms: `dataset: emotions`, and `som.rows: 7`."""
    expanded: Values = {}
    for key, value in values.items():
        short = key_name(key) == "dataset" and not isinstance(value, dict)
        expanded = merge(expanded, _nest(key, {"path": value} if short else value))
    return expanded


def _anchor(values: Values, folder: Path) -> Values:
    """Make the files of the `dataset` section absolute. A catalogue name stays as it is."""
    dataset = dict(values.get("dataset") or {})
    for key in ("path", "test", "labels"):
        text = dataset.get(key)
        if not isinstance(text, str) or (key == "labels" and not text.lower().endswith(".xml")):
            continue
        if key != "path" or Path(text).suffix or Path(text).name != text or _beside(folder, text):
            dataset[key] = str((folder / Path(text).expanduser()).absolute())
    return values | {"dataset": dataset} if dataset else values


def _beside(folder: Path, name: str) -> bool:
    return folder != Path() and (folder / name).is_file()


def _validate_naming(config: str | None, section: type[T], values: Values) -> T:
    """Validate, and name the config in the message."""
    experiments = values["datasets"] if "datasets" in section.__annotations__ else [values]
    for experiment in experiments:
        if "datasets" in experiment:
            raise InputError(f"{config} lists 'datasets'. It is for mlsom compare or mlsom sweep.")
        dataset = experiment.get("dataset", {})
        misspelt = did_you_mean("dataset", experiment.keys() - {"dataset"})
        if not (dataset.get("path") or misspelt or did_you_mean("path", dataset.keys() - {"path"})):
            raise InputError(
                "No data set was named. Add --dataset NAME_OR_FILE, or a config that has one."
            )
    try:
        return validate(section, values)
    except InputError as error:
        where = f"In {config} or the flags: " if config else ""
        raise InputError(f"{where}{error}") from None
