"""Check settings against their sections, and say in plain words what is wrong."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from mlsom_cli.errors import InputError, did_you_mean

T = TypeVar("T")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def validate(section: type[T], values: Mapping[str, Any]) -> T:
    """Build a section from plain values or their text. Raises InputError at the first fault."""
    tidy = _tidy(section, values, "")
    try:
        checked: T = _adapter(section).validate_python(tidy)
    except ValidationError as error:
        raise _explain(section, tidy, error.errors()[0]["loc"]) from None
    return checked


def key_name(key: object) -> str:
    """A key as the sections spell it: `Learning-Rate` is `learning_rate`."""
    return str(key).strip().casefold().replace("-", "_")


@cache
def _fields(section: type) -> dict[str, Any]:
    hints = get_type_hints(section, include_extras=True)
    return {name: hint for name, hint in hints.items() if not name.startswith("_")}


def _alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _choices(hint: Any) -> list[Any]:
    literals = [option for option in _alternatives(hint) if get_origin(option) is Literal]
    return [choice for literal in literals for choice in get_args(literal)]


def _tidy(hint: Any, value: Any, key: str) -> Any:
    """Undo the liberties that people take: letter case, and one item in place of a list."""
    if isinstance(hint, type) and is_dataclass(hint):
        return _tidy_section(hint, value, key)
    if hasattr(value, "tolist"):  # from NumPy, as a parameter grid gives them
        value = value.tolist()
    options = _alternatives(hint)
    if isinstance(value, bool) and bool not in options:
        raise _wrong_value(hint, value, key)
    lists = [option for option in options if get_origin(option) is tuple]
    if lists and isinstance(value, str) and str not in options and not _choices(hint):
        value = [item.strip() for item in value.split(",")]
    if lists and isinstance(value, list | tuple):
        return [_tidy(get_args(lists[0])[0], item, key) for item in value]
    spelled = {key_name(choice): choice for choice in _choices(hint)}
    return spelled.get(key_name(value), value) if spelled else value


def _tidy_section(section: type, values: Any, key: str) -> dict[str, Any]:
    fields = _fields(section)
    if not isinstance(values, Mapping | None):
        raise InputError(
            f"'{key}' is a section, but was given {values!r}. Its keys are {', '.join(fields)}."
        )
    tidy = {}
    for given, value in (values or {}).items():
        name = key_name(given)
        if name not in fields:
            raise _unknown_key(section, str(given), value, key)
        tidy[name] = _tidy(fields[name], value, _join(key, name))
    return tidy


def _join(key: str, name: str) -> str:
    # Each entry of `datasets` is a whole experiment, whose keys the user knows without the prefix.
    return name if key in ("", "datasets") else f"{key}.{name}"


def _nested_keys(section: type) -> Iterator[tuple[str, str]]:
    for name, hint in _fields(section).items():
        if isinstance(hint, type) and is_dataclass(hint):
            yield from ((inner, f"{name}.{inner}") for inner in _fields(hint))


def _unknown_key(section: type, given: str, value: Any, key: str) -> InputError:
    if given.isdigit() and value is None:
        return InputError(
            f"'{key}' has a stray ',{given}'. Write a decimal point, not a decimal comma."
        )
    keys = [_join(key, name) for name in _fields(section)]
    nested = dict(_nested_keys(section)).get(key_name(given))
    advice = (
        (nested and f" Did you mean '{_join(key, nested)}'?")
        or did_you_mean(given, _fields(section)).replace("'", f"'{_join(key, '')}", 1)
        or f" The keys here are {', '.join(keys)}."
    )
    return InputError(f"Unknown key '{_join(key, given)}'.{advice}")


def _explain(section: type, values: Any, location: tuple[int | str, ...]) -> InputError:
    """Follow pydantic's location down to the setting, ignoring which alternative it tried."""
    hint: Any = section
    key = ""
    for step in location:
        if is_dataclass(hint):
            hint, key = _fields(hint)[str(step)], _join(key, str(step))  # type: ignore[arg-type]
            if step not in values:
                return InputError(f"'{key}' is missing. It must be {_describe(hint)}.")
        elif get_origin(hint) is tuple and isinstance(step, int):
            hint = get_args(hint)[0]
        else:
            break
        values = values[step]
    return _wrong_value(hint, values, key)


def _wrong_value(hint: Any, value: Any, key: str) -> InputError:
    advice = did_you_mean(str(value), [c for c in _choices(hint) if isinstance(c, str)])
    if "," in str(value) and str(value).replace(",", "").isdigit():
        advice = " Write a decimal point, and no thousands separator."
    given = "empty" if value is None else f"'{str(value)[:60]}'"
    return InputError(f"'{key}' is {given}, but must be {_describe(hint)}.{advice}")


def _describe(hint: Any) -> str:
    words = [str(choice) for choice in _choices(hint)]
    for option in _alternatives(hint):
        if get_origin(option) is Annotated:
            kind, bounds = get_args(option)[:2]
            words.append(f"{_describe(kind)} that is {bounds}")
        elif get_origin(option) is tuple:
            words.append("a list")
        elif option is not NoneType and get_origin(option) is not Literal:
            words.append(_KINDS.get(option, "a section of keys and values"))
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
