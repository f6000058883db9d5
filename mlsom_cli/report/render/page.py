"""One self-contained HTML page from a result folder, with each figure as PNG and SVG."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mlsom_cli.config.yaml_text import write_yaml
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.kflann.facts import ClusterFacts, SelectFacts
from mlsom_cli.experiments.maps.overview import MapFacts
from mlsom_cli.experiments.mlsom.facts import StudyFacts, SweepFacts
from mlsom_cli.report.blocks import Summary, Table, Text
from mlsom_cli.report.drawing.canvas import Picture, house_style
from mlsom_cli.report.kflann.cluster import summarize_cluster
from mlsom_cli.report.kflann.figures.clusters import cluster_pictures
from mlsom_cli.report.kflann.figures.search import search_pictures
from mlsom_cli.report.kflann.select import summarize_select
from mlsom_cli.report.maps.figures import overview_pictures
from mlsom_cli.report.maps.summary import summarize_map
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
_TIP = Markup(
    '<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill-opacity="0">'
    "<title>{}</title></rect>"
)


@dataclass(frozen=True)
class _Kind:
    program: str
    title: str  # the names of the data sets follow
    summarize: Callable[[Result[Any]], Summary]
    draw: Callable[[Result[Any]], Iterator[Picture]]
    facts: type


_KINDS = {
    "train": _Kind(
        "mlsom",
        "Predicting the labels of",
        partial(summarize_train, shown_labels=PAGE_LABELS),
        train_pictures,
        StudyFacts,
    ),
    "compare": _Kind(
        "mlsom", "Methods compared on", summarize_comparison, comparison_pictures, StudyFacts
    ),
    "sweep": _Kind("mlsom", "Settings swept on", summarize_sweep, sweep_pictures, SweepFacts),
    "map": _Kind("mlsom", "A map of", summarize_map, overview_pictures, MapFacts),
    "select": _Kind(
        "kflann", "The features that matter in", summarize_select, search_pictures, SelectFacts
    ),
    "cluster": _Kind(
        "kflann", "The clusters of", summarize_cluster, cluster_pictures, ClusterFacts
    ),
}


@dataclass(frozen=True)
class _Figure:
    name: str
    title: str
    caption: str
    svg: Markup


def write_page(folder: Path) -> Path:
    stored = read_result(folder, {name: kind.facts for name, kind in _KINDS.items()})
    check_folder(folder)
    try:
        files = _make_files(stored)
    except (AttributeError, LookupError, TypeError, ValueError, yaml.YAMLError) as error:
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
            svg = _inline(drawn["svg"].decode(), picture)
            figures.append(_Figure(picture.name, picture.title, picture.caption, svg))
    return files | {PAGE: _render(kind, stored, figures).encode(errors="replace")}


def _inline(svg: str, picture: Picture) -> Markup:
    """matplotlib has escaped the text. Its groups' ids would repeat from figure to figure."""
    body = Markup(re.sub(r'<g id="[\w.]+"', "<g", svg[svg.index("<svg") : svg.rindex("</svg>")]))
    return body + Markup().join(_TIP.format(*tip) for tip in picture.tips) + Markup("</svg>")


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
    names = [data.name for data in getattr(facts, "datasets", [facts])]
    subject = ", ".join(names) if len(names) <= NAMED_SETS else f"{len(names)} data sets"
    return templates.get_template("page.html").render(
        title=f"{kind.title} {subject}",
        command=f"{kind.program} {stored.result.kind}",
        summary=kind.summarize(stored.result),
        failures=[re.sub(r"(?<![\w.])/(?:[^\s/]+/)+", "", text) for text in stored.result.failures],
        figures=figures,
        config=re.split(r"(?m)^(?=\w)", _config_to_show(stored.config)),  # by section
        run=stored.run | {"command": _command_to_show(stored.run["command"])},
        folded_from=FOLDED_FROM,
    )


# A report is made to be mailed, so it names files without their folders.


def _file_name(value: str) -> str:
    return PurePath(value).name if PurePath(value).is_absolute() else value


def _command_to_show(command: str) -> str:
    def shown(argument: str) -> str:
        if PurePath(argument).is_absolute() or "=" not in argument:
            return _file_name(argument)
        key, _, value = argument.partition("=")
        return f"{key}={shown(value)}"

    return shlex.join(map(shown, shlex.split(command)))


def _config_to_show(config: str) -> str:
    def shown(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: shown(item) for key, item in value.items()}
        if isinstance(value, list):
            return [*map(shown, value)]
        return _file_name(value) if isinstance(value, str) else value

    return write_yaml(shown(yaml.safe_load(config)))
