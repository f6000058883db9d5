"""YAML text to plain values and back.

Scalars stay text until `validation` knows what type each should have. YAML's own guesses would
take `1e-3` for text, a column called `no` for false, and `010` for eight.
"""

from pathlib import Path
from typing import Any

import yaml

from mlsom_cli.common.decoding import find_encoding
from mlsom_cli.config.validation import key_name
from mlsom_cli.errors import InputError

MAX_BYTES = 2**20
MAX_VALUES = 100_000  # once aliases are expanded
MAX_DEPTH = 20

_EMPTY = {"", "~", "null", "Null", "NULL"}


def read_yaml(path: Path) -> Any:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a config.")
    encoding = find_encoding(content)
    if encoding is None:
        raise InputError(f"{path} is not text. A config is a YAML file, saved as UTF-8.")
    return parse_yaml(content.decode(encoding).removeprefix("\ufeff"), str(path))


def parse_yaml(text: str, source: str) -> Any:
    """Nested dicts and lists of text and None. No tag is obeyed, so nothing is evaluated."""
    try:
        # Editors put in tabs and web pages no-break spaces. YAML takes neither for a space.
        root = yaml.compose(text.replace("\xa0", " ").expandtabs(4), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = "Check the indentation and the brackets, and quote text with * or : in it."
        if "\t" in text:
            advice = "It has tabs: indent every line with spaces."
        raise InputError(
            f"{source}, line {line}: this is not valid YAML ({error.problem}). {advice}"
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{source} is not a YAML config.") from None
    return None if root is None else _Expansion(source).value(root, depth=0)


def write_yaml(values: Any) -> str:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


class _Expansion:
    """Nodes to values, counting them, since a few lines of aliases can stand for billions."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.count = 0

    def value(self, node: yaml.Node, depth: int) -> Any:
        self.count += 1
        if self.count > MAX_VALUES or depth > MAX_DEPTH:
            raise InputError(
                f"{self.source} is past the limits of a config: {MAX_VALUES:,} values with its "
                f"aliases expanded, {MAX_DEPTH} levels deep."
            )
        if isinstance(node, yaml.ScalarNode):
            return None if node.style is None and node.value in _EMPTY else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        return self.mapping(node, depth)

    def mapping(self, node: yaml.Node, depth: int) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in node.value:
            place = f"{self.source}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{place}: a key must be a word.")
            if key_name(key.value) in values:
                raise InputError(f"{place}: '{key.value}' is given twice. Keep one of them.")
            values[key_name(key.value)] = self.value(value, depth + 1)
        merged = values.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise InputError(f"{self.source}: '<<' must refer to a section.")
            values = base | values
        return values
