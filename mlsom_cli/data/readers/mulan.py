"""Mulan's XML, which names the labels among an ARFF file's attributes."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import product
from pathlib import Path
from xml.parsers import expat

from mlsom_cli.data.readers.packed import unpacked_name
from mlsom_cli.data.spelling import tidy
from mlsom_cli.errors import InputError

MAX_XML_BYTES = 32 << 20
_PART = re.compile(r"(?i)([-_.]?(train(ing)?|test(ing)?|valid(ation)?|tra|tst|fold)[-_]?\d*)+$")


def xml_beside(path: Path, names: Collection[str]) -> Path | None:
    """`birds.xml`, for `birds.arff` or `birds-train.arff.gz`.

    It also serves `birds-train-sparse.arff` and the like, if that has the labels that it names.
    """
    stem = unpacked_name(path).stem
    certain = [stem, _PART.sub("", stem)]
    shorter = [stem[: mark.start()] for mark in re.finditer(r"[-_.]", stem)][::-1]
    for name, suffix in product(filter(None, certain + shorter), (".xml", ".XML")):
        if (xml := path.with_name(name + suffix)).is_file():
            with suppress(InputError):
                if name in certain or set(read_label_names(xml)) <= set(names):
                    return xml
    return None


def read_label_names(path: Path) -> tuple[str, ...]:
    """Every label, at any depth of a hierarchy."""
    if not path.is_file():
        raise InputError(f"There is no label file {path}. Check the path given with --labels.")
    if path.stat().st_size > MAX_XML_BYTES:
        raise InputError(f"{path} is over {MAX_XML_BYTES >> 20} MB, the limit for a label file.")
    names = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.rpartition(":")[2] == "label" and "name" in attributes:
            names.append(tidy(attributes["name"]))

    def refuse_entity(*_: object) -> None:
        # Entities can name other files, or expand without end.
        raise InputError(f"{path} declares an XML entity, which is not read. Remove its DOCTYPE.")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(path.read_bytes(), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not valid XML ({error}). Mend it, or use --labels.") from error
    if not names:
        raise InputError(f'{path} has no <label name="..."> element. Use --labels instead.')
    return tuple(names)
