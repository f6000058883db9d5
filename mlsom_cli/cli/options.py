"""The flags that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Config = Annotated[
    str | None,
    Option("--config", metavar="FILE", help="A YAML config: a path, or a shipped one's name."),
]
DatasetName = Annotated[
    str | None,
    Option("--dataset", metavar="NAME_OR_FILE", help="Your file, or see 'mlsom datasets list'."),
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting of the config. Repeatable."),
]
Labels = Annotated[
    str | None,
    Option(
        "--labels",
        metavar="COLUMNS",
        help="The label columns: a,b,c or first:6, last:6, 'tag_*', tags:COLUMN or FILE.xml.",
    ),
]
Target = Annotated[
    str | None,
    Option("--target", metavar="COLUMN", help="The class column: its name, or its number from 1."),
]
NoTarget = Annotated[bool, Option("--no-target", help="The data has no class column.")]
Ignore = Annotated[
    list[str] | None,
    Option("--ignore", metavar="COLUMNS", help="Columns to leave out: a,b. Repeatable."),
]
Transpose = Annotated[
    bool, Option("--transpose", help="The features are in rows, as in a matrix of genes.")
]
Out = Annotated[
    Path | None,
    Option("--out", metavar="DIR", help="The result folder.  [default: results/NAME-HASH]"),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace other results or files that are in the way.")
]
Jobs = Annotated[
    int | None,
    Option("--jobs", metavar="N", min=-1, help="Processes.  [default: every core for long jobs]"),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run the tasks on this Dask cluster.")
]
Save = Annotated[
    Path | None, Option("--save", metavar="FILE", help="Fit on all rows, and write the model.")
]
Report = Annotated[bool, Option("--report", help="Also write the HTML page and its figures.")]
Details = Annotated[bool, Option("--details", help="Print all the tables.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model written by --save.")]
NewRowsFile = Annotated[Path, Argument(metavar="FILE", help="Rows with the model's columns.")]
OutFile = Annotated[
    Path | None, Option("--out", metavar="FILE", help="The CSV to write.  [default: stdout]")
]
ResultDir = Annotated[Path, Argument(metavar="RESULT_DIR", help="An experiment's result folder.")]


def dataset_flags(
    path: str | None = None,
    *,
    labels: str | None = None,
    target: str | None = None,
    no_target: bool = False,
    ignore: list[str] | None = None,
    transpose: bool = False,
) -> dict[str, Any]:
    """The flags about the data, as keys of the config."""
    return {
        "dataset.path": path,
        "dataset.labels": labels,
        "dataset.target": target,
        "dataset.no_target": no_target or (False if target else None),
        "dataset.ignore": ",".join(ignore) if ignore else None,
        "dataset.transpose": transpose or None,
    }
