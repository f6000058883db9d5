"""The summary of `mlsom map`."""

import math

import numpy as np
import pandas as pd

from mlsom_cli.common.wording import clipped, counted, quoted, significant
from mlsom_cli.data.encoders import Feature
from mlsom_cli.experiments.maps.overlays import OverlayFacts
from mlsom_cli.experiments.maps.overview import MapFacts, model_of
from mlsom_cli.report.blocks import Block, LabelMap, Summary, Table, Text
from mlsom_cli.report.profiles import profile_table, rounded
from mlsom_cli.storage.results import Result

PLACE_COLUMNS = 5  # that end rows.csv, after the ids
MOST_ROWS, MOST_COLUMNS = 10, 30  # of the map in a terminal
LONGEST_ID = 40


def summarize_map(result: Result[MapFacts]) -> Summary:
    facts, line = result.facts, result.tables["summary"].iloc[0]
    finding = (
        f"The {counted(facts.rows, 'row')} of {facts.name} lie on a map of {line['grid_rows']}×"
        f"{line['grid_columns']} neurons, in {counted(line['segments'], 'segment')}."
    )
    if not facts.are_clear and line["segments"] > 1:
        finding += " They are not clearly apart, so take them as one way to cut the map."
    finding += "".join(map(_about_overlay, facts.overlays))
    profiles = profile_table(result.tables["profiles"], "segment")
    described: list[Block] = [*_words(result), profiles]
    errors = (
        f"It has {counted(facts.features, 'feature')}. The quantization error is "
        f"{significant(line['quantization_error'])}, and the topographic error "
        f"{line['topographic_error']:.3f}."
    )
    blocks = [_segment_map(result), described[0], _oddest(result)]
    return Summary(finding, blocks, [*described[1:], Text(errors)])


def row_names(rows: pd.DataFrame) -> list[str]:
    """Of some lines of rows.csv: their first ids, or else their numbers from 1."""
    if rows.shape[1] == PLACE_COLUMNS:
        return [f"row {at + 1}" for at in rows.index]
    ids = rows.iloc[:, : min(rows.shape[1] - PLACE_COLUMNS, 2)].to_numpy()
    return [clipped(", ".join(map(str, own)), LONGEST_ID) for own in ids]


def spelled(feature: Feature | None, mean: float) -> str:
    if feature and feature.kind not in ("number", "amount", "option"):
        return feature.spell(round(mean))
    return rounded(f"{mean:.12f}")


def _about_overlay(overlay: OverlayFacts) -> str:
    name = quoted(overlay.name)
    if overlay.kind == "class":
        return f" The other rows of its neuron tell a row's {name} in {overlay.told:.0%} of cases."
    return (
        f" The other rows of a row's neuron explain {overlay.told:.0%} of the variance of {name}."
    )


def _segment_map(result: Result[MapFacts]) -> LabelMap:
    model = model_of(result)
    grid, rows = model.map.grid, result.tables["neurons"]["rows"].to_numpy()
    down, across = math.ceil(grid.rows / MOST_ROWS), math.ceil(grid.columns / MOST_COLUMNS)
    row, column = np.divmod(np.arange(grid.size), grid.columns)
    count = int(model.segments.max()) + 1
    votes = np.zeros((row[-1] // down + 1, column[-1] // across + 1, count))
    np.add.at(votes, (row // down, column // across, model.segments), rows)
    cells = [[int(own.argmax()) if own.any() else "." for own in line] for line in votes]
    note = f"A cell is {down}×{across} neurons. " * (down * across > 1) + "A dot has no rows."
    staggered = grid.topology == "hexagonal" and down == 1
    return LabelMap(
        "The segments on the map", cells, [*map(str, range(count))], staggered, note, True
    )


def _words(result: Result[MapFacts]) -> list[Table]:
    sizes = result.tables["neurons"].groupby("segment")["rows"].sum()
    rows = [
        [str(at), f"{sizes[at]:,}", ", ".join(words)]
        for at, words in enumerate(result.facts.segment_words)
    ]
    header = ["segment", "rows", "telling words"]
    return [Table("What sets each segment apart", header, rows, left=(0, 2))] if rows else []


def _oddest(result: Result[MapFacts]) -> Table:
    odd = result.facts.oddest
    rows = result.tables["rows"]
    lines, usual = rows.iloc[[each.row for each in odd]], rows.iloc[:, -2].median()
    cells = [
        [name, significant(distance), each.feature + f" = {rounded(each.value)}" * bool(each.value)]
        for name, distance, each in zip(row_names(lines), lines.iloc[:, -2], odd, strict=True)
    ]
    note = f"The distance is from the row's neuron, and its median is {significant(usual)}."
    return Table("The oddest rows", ["row", "distance", "most of all by"], cells, note, (0, 2))
