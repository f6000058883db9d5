"""What is stored may change only with a new format, and a step from the one before.

After raising FORMAT_VERSION and adding its steps, `python tests/stored/test_fields.py` lists the
new format's fields. Never write the list of a released format again.
"""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

from mlsom_cli.experiments.kflann.facts import ClusterFacts, SelectFacts
from mlsom_cli.experiments.kflann.models import ClusterModel
from mlsom_cli.experiments.maps.models import MapModel
from mlsom_cli.experiments.maps.overview import MapFacts
from mlsom_cli.experiments.mlsom.facts import StudyFacts, SweepFacts
from mlsom_cli.experiments.mlsom.models import LabelModel, Refit
from mlsom_cli.methods.table import METHODS
from mlsom_cli.storage.formats import ARCHIVE_STEPS, FOLDER_STEPS, FORMAT_VERSION
from mlsom_cli.storage.tables import TableFacts

LISTED = Path(__file__).with_name(f"fields-{FORMAT_VERSION}.json")
ROOTS = {"label model": LabelModel, "cluster model": ClusterModel, "table": TableFacts}
ROOTS |= {"study": StudyFacts, "sweep": SweepFacts, "cluster": ClusterFacts, "select": SelectFacts}
ROOTS |= {"map model": MapModel, "map": MapFacts}
ROOTS |= {f"method {name}": method.stored_as or Refit for name, method in METHODS.items()}


def paths(hint, path):
    """Of every field and every choice. The classes' own names are not stored."""
    if is_dataclass(hint):
        hints = get_type_hints(hint)
        for field in fields(hint):
            yield f"{path}.{field.name}"
            yield from paths(hints[field.name], f"{path}.{field.name}")
    elif get_origin(hint) is Literal:
        yield from (f"{path}={choice}" for choice in get_args(hint))
    else:
        yield from (each for argument in get_args(hint) for each in paths(argument, path))


def stored_fields():
    """Methods that are stored alike are listed once."""
    names = {hint: name for name, hint in reversed(ROOTS.items())}
    return sorted({*ROOTS, *(each for hint, name in names.items() for each in paths(hint, name))})


def test_the_stored_fields_are_those_of_this_format():
    assert stored_fields() == json.loads(LISTED.read_text())


def test_every_earlier_format_has_its_steps_and_its_files():
    earlier = list(range(1, FORMAT_VERSION))
    assert list(ARCHIVE_STEPS) == list(FOLDER_STEPS) == earlier
    assert all(LISTED.with_name(f"format-{version}").is_dir() for version in earlier)


if __name__ == "__main__":
    LISTED.write_text(json.dumps(stored_fields(), indent=0) + "\n")
