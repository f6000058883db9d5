"""What the sections of a config are made of.

A section is a plain frozen dataclass, so the engines can take one without loading pydantic.
`config.validation` checks a section against its annotations.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal


class Section:
    """Base of every section: unknown keys are refused."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "coerce_numbers_to_str": True}


@dataclass(frozen=True)
class Range:
    """Bounds on a number, for use in `Annotated`."""

    ge: float | None = None
    gt: float | None = None
    le: float | None = None
    lt: float | None = None

    def __get_pydantic_core_schema__(self, source: type, handler: Any) -> dict[str, Any]:
        bounds = {name: bound for name, bound in vars(self).items() if bound is not None}
        finite = {"allow_inf_nan": False} if source is float else {}
        return {**handler(source), **bounds, **finite}

    def __str__(self) -> str:
        words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
        limits = vars(self).items()
        return " and ".join(f"{words[name]} {at:,}" for name, at in limits if at is not None)


Auto = Literal["auto"]
Count = Annotated[int, Range(ge=1)]
Seed = Annotated[int, Range(ge=0)]
Share = Annotated[float, Range(ge=0, le=1)]
