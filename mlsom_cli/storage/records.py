"""Dataclasses as nested plain values and arrays, and back.

What is built comes from the annotations in the code, never from names in the file.
"""

from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

_hints = cache(get_type_hints)


def to_record(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: to_record(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: to_record(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [to_record(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_record(hint: Any, record: Any) -> Any:
    """Build a value of the annotated type. Raises TypeError if the record is something else."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if hint is Any:
        return record
    if hasattr(origin, "__value__"):  # a `type` alias, as NDArray is in some NumPy releases
        return from_record(origin.__value__, record)
    if origin is Annotated:
        return from_record(arguments[0], record)
    if origin in (Union, UnionType):
        return _from_any_of(arguments, record)
    if is_dataclass(origin) and isinstance(origin, type) and isinstance(record, dict):
        hints = _hints(origin)
        if record.keys() <= hints.keys():
            return origin(**{key: from_record(hints[key], item) for key, item in record.items()})
    elif origin is dict and isinstance(record, dict):
        return {key: from_record(arguments[1], item) for key, item in record.items()}
    elif origin in (list, tuple) and isinstance(record, list):
        alike = origin is list or arguments[-1] is ...
        kinds = arguments[:1] * len(record) if alike else arguments
        if len(kinds) == len(record):
            return origin(map(from_record, kinds, record))
    elif _is_plain(origin, arguments, record):
        return record
    raise TypeError(f"expected {hint}, found {type(record).__name__}")


def _is_plain(origin: Any, arguments: tuple[Any, ...], record: Any) -> bool:
    if origin is Literal:
        return isinstance(record, str | int) and record in arguments
    return isinstance(record, (int, float) if origin is float else origin or NoneType)


def _from_any_of(hints: tuple[Any, ...], record: Any) -> Any:
    for hint in hints[:-1]:
        try:
            return from_record(hint, record)
        except TypeError:
            continue
    return from_record(hints[-1], record)
