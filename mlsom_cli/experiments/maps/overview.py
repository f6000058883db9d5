"""`mlsom map`: one map of all the rows, its segments, and its oddest rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.seeds import generator
from mlsom_cli.config.kflann import NetworkSettings
from mlsom_cli.config.maps import MapSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.matrix import WILD, Encoding
from mlsom_cli.data.encoders.table import encode, fit_table
from mlsom_cli.engines.kflann.network.table import make_table
from mlsom_cli.engines.kflann.segments.choice import SAMPLE_ROWS, Segments, find_segments
from mlsom_cli.engines.multilabel.classifier import dense_part
from mlsom_cli.engines.som.maps import Map
from mlsom_cli.engines.som.overview import grid_for, train_overview
from mlsom_cli.engines.som.projection import principal_axes
from mlsom_cli.engines.som.winners import distances_to, find_winners, map_errors
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.maps.models import MapModel
from mlsom_cli.experiments.maps.overlays import OverlayFacts, lay_over
from mlsom_cli.experiments.mlsom.telling import LABEL_TERMS, region_terms, telling_terms, term_names
from mlsom_cli.experiments.profiles import profile_clusters
from mlsom_cli.experiments.runner.tasks import Cost, Runner
from mlsom_cli.storage.archive import write_archive
from mlsom_cli.storage.formats import MAP_MODEL
from mlsom_cli.storage.records import from_record
from mlsom_cli.storage.results import Archive, Result
from mlsom_cli.storage.tables import with_columns

FEWEST_ROWS = 4
ODDEST = 5
TEXT_AXES = 6  # that have a say in the segments
TELLING_ROWS = 50_000


@dataclass(frozen=True)
class OddRow:
    row: int  # from 0
    feature: str  # in which it is farthest from its neuron
    value: str


@dataclass(frozen=True)
class MapFacts:
    name: str
    rows: int
    features: int
    are_clear: bool  # the segments
    oddest: list[OddRow]
    overlays: list[OverlayFacts]
    segment_words: list[list[str]]  # with text
    region_words: list[list[list[str]]]


def map_table(
    settings: MapSettings, dataset: Dataset, runner: Runner, save: Path | None = None
) -> Result[MapFacts]:
    if (rows := len(dataset.known)) < FEWEST_ROWS:
        raise InputError(f"{dataset.name} has {rows} rows, and a map needs {FEWEST_ROWS}.")
    cost = Cost([rows * (len(dataset.features) + 20) * 4e-7])
    ((model, errors, are_clear, winners, distances),) = runner.run(
        "Training the map", _train, (settings, dataset), [0], cost
    )
    if save:
        write_archive(save, MAP_MODEL, model)
    grid, segments = model.map.grid, model.segments[winners]
    summary = {
        "dataset": dataset.name,
        "quantization_error": errors[0],
        "topographic_error": errors[1],
    }
    summary |= {
        "grid_rows": grid.rows,
        "grid_columns": grid.columns,
        "segments": segments.max() + 1,
    }
    overlays, colors = lay_over(dataset.overlays, winners, grid.size)
    tables = {
        "summary": pd.DataFrame([summary]),
        "rows": with_columns(dataset.ids, model.places(winners, distances).items()),
        "neurons": _neurons(model, winners),
        "profiles": profile_clusters(_plain_features(dataset, model), segments),
        **({"colors": colors} if overlays else {}),
    }
    oddest = [_odd_row(model, dataset, at) for at in np.argsort(-distances, kind="stable")[:ODDEST]]
    sizes = rows, len(dataset.features)
    facts = MapFacts(
        dataset.name, *sizes, are_clear, oddest, overlays, *_words(model, dataset, winners)
    )
    return Result("map", tables, facts, {"model": Archive(MAP_MODEL, model)})


def model_of(result: Result[MapFacts]) -> MapModel:
    """The result may be fresh, or read from disk."""
    value = result.archives["model"].value
    return value if isinstance(value, MapModel) else from_record(MapModel, value)


def _train(
    shared: tuple[MapSettings, Dataset], _: int
) -> tuple[MapModel, tuple[float, float], bool, Ints, Floats]:
    settings, dataset = shared
    encoding, terms, own = fit_table(dataset.features, dataset, None, settings.scale, "reduced", 1)
    table = dense_part(terms.join(encoding.apply(dataset.values), own))
    random = generator(settings.seed, 0, "model")
    bound = WILD if settings.scale == "robust" else np.inf
    trained = train_overview(grid_for(len(table), settings.som), table, random, bound)
    winners = find_winners(table, trained.weights)
    distances = distances_to(table, trained.weights, winners)
    segments, are_clear = _segments(trained, winners, encoding, settings, random)
    names = tuple(dataset.ids), dataset.columns, tuple(each.name for each in dataset.overlays)
    model = MapModel(
        *names, encoding, terms, trained, segments, float(np.quantile(distances, 0.99))
    )
    return model, map_errors(trained.grid, trained.weights, table), are_clear, winners, distances


def _segments(
    trained: Map,
    winners: Ints,
    encoding: Encoding,
    settings: MapSettings,
    random: np.random.Generator,
) -> tuple[Ints, bool]:
    """Each neuron's, the largest first, and whether they are clear.

    A neuron counts once for each of its rows. Empty ones would bridge the gaps.
    """
    sources = encoding.sources
    voters = np.sort(winners)[:: len(winners) // SAMPLE_ROWS + 1]
    points, text = np.hsplit(trained.weights[voters], [len(sources)])
    points = encoding.decode(points)  # K-FLANN scales them its own way
    if text.size:
        text = text - text.mean(axis=0)
        points = np.hstack([points, text @ principal_axes(text, TEXT_AXES, random)])
    own = np.unique(sources, return_inverse=True)[1]
    own = np.append(own, own[-1] + 1 + np.arange(points.shape[1] - len(own)))
    wanted = None if settings.segments == "auto" else settings.segments
    found: Segments = find_segments(
        make_table(points, own, NetworkSettings.outliers), clusters=wanted
    )
    labels = found.labels[find_winners(trained.weights, trained.weights[voters])] * (wanted != 1)
    order = np.argsort(-np.bincount(labels[winners], minlength=labels.max() + 1), kind="stable")
    return order.argsort()[labels], found.are_clear


def _neurons(model: MapModel, winners: Ints) -> pd.DataFrame:
    encoding, every = model.encoding, np.arange(model.map.grid.size)
    places = model.places(every, np.zeros(len(every)))
    first = {name: places[name] for name in ("neuron", "grid_row", "grid_column")}
    first |= {"rows": np.bincount(winners, minlength=len(every)), "u_matrix": model.map.u_matrix()}
    weights: list[Any] = [*encoding.decode(model.map.weights[:, : len(encoding.sources)]).T]
    for at, source in enumerate(encoding.sources):
        if (feature := encoding.features[source]).kind in ("date", "duration"):
            weights[at] = [feature.spell(value) for value in weights[at].round()]
    return with_columns(
        first | {"segment": model.segments}, zip(encoding.names, weights, strict=True)
    )


def _plain_features(dataset: Dataset, model: MapModel) -> Dataset:
    """Without text and sparse columns, which have telling words, unless none would be left."""
    dense = np.unique(model.encoding.sources)
    plain = np.setdiff1d(dense, [*dataset.bags])
    kept = plain if len(plain) else dense
    if len(kept) == len(dataset.features):
        return replace(dataset, values=dataset.values[:])
    features = tuple(dataset.features[at] for at in kept)
    return replace(dataset, features=features, values=dataset.values.take(kept, axis=1)[:])


def _odd_row(model: MapModel, dataset: Dataset, row: Any) -> OddRow:
    encoding, weights = model.encoding, model.map.weights
    cells = dense_part(encode(encoding, model.terms, dataset, np.array([row])))
    gaps = np.square(cells - weights[find_winners(cells, weights)])[0]
    by_feature = np.bincount(encoding.sources, gaps[: len(encoding.sources)])
    if gaps[len(encoding.sources) :].sum() > by_feature.max():
        return OddRow(int(row), "its words", "")
    feature, value = (
        dataset.features[by_feature.argmax()],
        dataset.values[[row]][0, by_feature.argmax()],
    )
    return OddRow(int(row), feature.name, feature.spell(value) if np.isfinite(value) else "missing")


def _words(
    model: MapModel, dataset: Dataset, winners: Ints
) -> tuple[list[list[str]], list[list[list[str]]]]:
    rows = np.arange(0, len(winners), len(winners) // TELLING_ROWS + 1)
    if (table := model.terms.apply(model.encoding.features, dataset, rows)) is None:
        return [], []
    names, segments = (
        term_names(model.encoding.features, model.terms),
        model.segments[winners[rows]],
    )
    members = segments[:, None] == np.arange(segments.max() + 1)
    regions = region_terms(names, table, model.map.grid, winners[rows])
    return telling_terms(names, table, members, LABEL_TERMS), regions
