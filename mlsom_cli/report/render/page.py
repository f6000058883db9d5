"""One self-contained HTML page from a result folder, with each figure as PNG and SVG."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mlsom_cli.errors import InputError
from mlsom_cli.report.blocks import Summary, Table, Text
from mlsom_cli.report.drawing.canvas import Picture, house_style
from mlsom_cli.report.kflann.cluster import summarize_cluster
from mlsom_cli.report.kflann.figures.clusters import cluster_pictures
from mlsom_cli.report.kflann.figures.search import search_pictures
from mlsom_cli.report.kflann.select import summarize_select
from mlsom_cli.report.mlsom.compare import summarize_comparison
from mlsom_cli.report.mlsom.figures.compare import comparison_pictures
from mlsom_cli.report.mlsom.figures.sweep import sweep_pictures
from mlsom_cli.report.mlsom.figures.train import train_pictures
from mlsom_cli.report.mlsom.sweep import summarize_sweep
from mlsom_cli.report.mlsom.train import summarize_train
from mlsom_cli.storage.files import check_folder
from mlsom_cli.storage.report_files import FIGURES, PAGE, write_report_files
from mlsom_cli.storage.results import Result, StoredResult, read_result

PAGE_LABELS = 2000
FOLDED_FROM = 30  # rows of a table
NAMED_SETS = 5


@dataclass(frozen=True)
class _Kind:
    program: str
    title: str  # the names of the data sets follow
    summarize: Callable[[Result], Summary]
    draw: Callable[[Result], Iterator[Picture]]


_KINDS = {
    "train": _Kind(
        "mlsom",
        "Predicting the labels of",
        partial(summarize_train, shown_labels=PAGE_LABELS),
        train_pictures,
    ),
    "compare": _Kind("mlsom", "Methods compared on", summarize_comparison, comparison_pictures),
    "sweep": _Kind("mlsom", "Settings swept on", summarize_sweep, sweep_pictures),
    "select": _Kind("kflann", "The features that matter in", summarize_select, search_pictures),
    "cluster": _Kind("kflann", "The clusters of", summarize_cluster, cluster_pictures),
}


@dataclass(frozen=True)
class _Figure:
    name: str
    title: str
    caption: str
    svg: Markup


def write_page(folder: Path) -> Path:
    stored = read_result(folder)
    check_folder(folder)
    try:
        files = _make_files(stored)
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(
            f"{folder} lacks something that the report needs ({error!r}). If its files were "
            "edited, or another version wrote them, run its experiment again."
        ) from error
    write_report_files(folder, files)
    return folder / PAGE


def _make_files(stored: StoredResult) -> dict[str, bytes]:
    """By their path in the folder, the page last."""
    kind = _KINDS[stored.result.kind]
    files: dict[str, bytes] = {}
    figures = []
    with house_style():
        for picture in kind.draw(stored.result):
            drawn = picture.canvas.files()
            files |= {f"{FIGURES}/{picture.name}.{suffix}": each for suffix, each in drawn.items()}
            svg = _inline(drawn["svg"].decode())
            figures.append(_Figure(picture.name, picture.title, picture.caption, svg))
    return files | {PAGE: _render(kind, stored, figures).encode(errors="replace")}


def _inline(svg: str) -> Markup:
    """matplotlib has escaped the text. Its groups' ids would repeat from figure to figure."""
    return Markup(re.sub(r'<g id="[\w.]+"', "<g", svg[svg.index("<svg") :]))


def _render(kind: _Kind, stored: StoredResult, figures: list[_Figure]) -> str:
    templates = Environment(
        loader=PackageLoader("mlsom_cli.report.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["table"] = lambda block: isinstance(block, Table)
    templates.tests["text"] = lambda block: isinstance(block, Text)
    facts = stored.result.facts
    names = [data["name"] for data in facts.get("datasets", [facts])]
    subject = ", ".join(names) if len(names) <= NAMED_SETS else f"{len(names)} data sets"
    return templates.get_template("page.html").render(
        title=f"{kind.title} {subject}",
        command=f"{kind.program} {stored.result.kind}",
        summary=kind.summarize(stored.result),
        failures=stored.result.failures,
        figures=figures,
        config=re.split(r"(?m)^(?=\w)", stored.config),  # by section
        run=stored.run,
        folded_from=FOLDED_FROM,
    )
