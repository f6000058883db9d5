"""The summary of `mlsom explain`."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.wording import counted, significant
from mlsom_cli.data.encoders.bags import BAG_KINDS
from mlsom_cli.data.encoders.matrix import NUMERIC
from mlsom_cli.experiments.mlsom.explain import Explanation
from mlsom_cli.methods.maps import Place
from mlsom_cli.report.blocks import Block, Summary, Table, Text
from mlsom_cli.report.mlsom.phrases import score
from mlsom_cli.report.mlsom.units import as_read, decode, feature_of, in_units

FEWEST_LABELS = 8
RUNNERS_UP = 3
VOTES_IN_A_LINE = 3
SHOWN_FEATURES = 6
SHOWN_REASONS = 4
MOST_EXPLAINED = 12  # labels
LEAST_EFFECT = 0.05  # on the logarithm of the odds
LEAST_GAP = 0.2  # standard deviations
UNUSUAL_FROM = 99  # per cent of the training rows that lie nearer


def summarize_explanation(found: Explanation) -> Summary:
    percentile = found.model.novelty.percentile(found.model.novelty.distance(found.encoded))
    blocks: list[Block] = [Text(_opening(found)), _labels(found), _reasons(found)]
    if found.place:
        blocks.append(_neurons(found, found.place))
    if any(feature.kind not in BAG_KINDS for feature in found.model.encoding.features):
        blocks += [_features(found), Text(" ".join(_distance(found, percentile)))]
    return Summary(_finding(found, percentile), blocks)


def _opening(found: Explanation) -> str:
    ids = ", ".join(f"{name} {value}" for name, value in found.row.ids.items())
    text = f"Row {found.row.number:,}{f' ({ids})' if ids else ''}, by {found.model.method}."
    return text if found.place else f"{text} This method has no map, so there is no winner to show."


def _ranked(found: Explanation) -> Ints:
    """The labels that the row is given, and then the others; each by falling score."""
    scores = np.zeros(len(found.labels)) if found.scores is None else found.scores
    return np.lexsort((-scores, ~found.labels))


def _votes(place: Place, label: int) -> str:
    tally, voters = place.view.tally, place.neurons[: place.voters]
    return f"{tally.positives[voters, label].sum():,} of {tally.rows[voters].sum():,}"


def _labels(found: Explanation) -> Table:
    place, given = found.place, int(found.labels.sum())
    shown = _ranked(found)[: max(given + RUNNERS_UP, FEWEST_LABELS)]
    columns = {
        "label": [found.model.label_names[label] for label in shown],
        "predicted": ["yes" if found.labels[label] else "no" for label in shown],
    }
    notes = [f"Labels are picked by {found.rule}."] if found.rule else []
    if found.scores is None:
        notes.append(f"{found.model.method} gives no scores.")
    else:
        columns["score"] = [score(found.scores[label]) for label in shown]
    if place:
        columns["rows here"] = [_votes(place, label) for label in shown]
        notes.append(_about_votes(place))
    if place and place.agreeing is not None:
        members = len(found.model.classifier.members)
        columns["maps"] = [f"{place.agreeing[label]} of {members}" for label in shown]
    if rest := len(found.labels) - len(shown):
        notes.append(f"Not shown, and not predicted: {counted(rest, 'label')}.")
    rows = list(zip(*columns.values(), strict=True))
    strong = {(row, column) for row in range(given) for column in range(len(columns))}
    return Table("Labels", list(columns), rows, " ".join(notes), (0, 1), strong)


def _reasons(found: Explanation) -> Block:
    """For the labels that are given, and the best of the others."""
    names, effects = found.reasons.names, found.reasons.effects

    def strongest(sizes: Floats) -> str:
        order = np.argsort(-sizes, kind="stable")[:SHOWN_REASONS]
        least = max(LEAST_EFFECT, np.abs(sizes).max(initial=0) / 10)
        return ", ".join(names[at] for at in order if sizes[at] >= least)

    shown = _ranked(found)[: min(found.labels.sum() + RUNNERS_UP, MOST_EXPLAINED)]
    rows = [
        [found.model.label_names[n], strongest(effects[:, n]), strongest(-effects[:, n])]
        for n in shown
    ]
    if not any(pro or con for _, pro, con in rows):
        return Text("No one word or value of this row moves its scores.")
    note = "Strongest first. The model was asked again without each word or value, one at a time."
    return Table("What speaks for and against", ["label", "for", "against"], rows, note, (0, 1, 2))


def _about_votes(place: Place) -> str:
    if not place.view.is_member:
        return "A score is the share of the voting training rows that have the label."
    return (
        "The score blends all the maps and a linear trend, so it is not a plain share. Rows here: "
        "the training rows with the label, on the one map below. Maps: those on which at least "
        "half of the winner's rows have it."
    )


def _neurons(found: Explanation, place: Place) -> Table:
    tally, rows = place.view.tally, []
    ranked = _ranked(found)
    for at, neuron in enumerate(place.neurons):
        counts = tally.positives[neuron]
        leading = ranked[np.argsort(-counts[ranked], kind="stable")[:VOTES_IN_A_LINE]]
        votes = [f"{found.model.label_names[n]} ({counts[n]:,})" for n in leading if counts[n]]
        role = "neighbour" if at else "winner"
        rows.append([role, _position(place, neuron), f"{tally.rows[neuron]:,}", ", ".join(votes)])
    notes = ["A place is the map's row and column, from the top left."]
    if place.voters < len(place.neurons):
        notes.append("In this model the winner alone votes.")
    if place.passed_over is not None:
        notes.append(
            f"The nearest neuron, at {_position(place, place.passed_over)}, has no labelled rows "
            "to vote, so the nearest one that has some takes its place."
        )
    title = f"The winner and its neighbours on the {place.view.name}"
    header = ["neuron", "place", "rows", "most votes"]
    return Table(title, header, rows, " ".join(notes), left=(0, 1, 3))


def _position(place: Place, neuron: int) -> str:
    row, column = divmod(neuron, place.view.map.grid.columns)
    return f"{row + 1},{column + 1}"


def _features(found: Explanation) -> Block:
    """Those in which the winner, or without a map the row itself, is least like the average."""
    model, place = found.model, found.place
    typical = place.view.prototypes[place.neurons[0]] if place else found.encoded
    gaps = _in_deviations(found, typical - model.novelty.mean)
    own = found.encoded - model.novelty.mean
    # Only what this row shares: a category that it has, or a number on the same side of the mean.
    shared = (gaps * own > 0) & (
        (model.encoding.levels == NUMERIC) | (model.encoding.opposites != NUMERIC) | (own > 0)
    )
    shared &= np.isfinite(found.row.values[model.encoding.sources])
    shown = _largest(found, np.where(shared, np.abs(gaps) - LEAST_GAP, 0), SHOWN_FEATURES)
    subject = "this part of the map" if place else "this row"
    if not shown:
        return Text(f"No feature sets {subject} apart from the average training row.")
    names, cells = model.encoding.names, found.row.values[model.encoding.sources]
    columns = {
        "feature": [names[at] for at in shown],
        "this row": [as_read(feature_of(model.encoding, at), cells[at]) for at in shown],
    }
    if place:
        columns["winner"] = [in_units(model, at, typical[at]) for at in shown]
    columns["all rows"] = [in_units(model, at, model.novelty.mean[at]) for at in shown]
    columns["gap"] = [f"{gaps[at]:+,.1f} sd" for at in shown]
    note = (
        f"The gap is from the mean of all training rows to {'the winner' if place else 'this row'}"
        ", in their standard deviations. It shows what is distinctive, not what caused the labels."
    )
    rows = list(zip(*columns.values(), strict=True))
    return Table(f"What sets {subject} apart", list(columns), rows, note)


def _in_deviations(found: Explanation, gaps: Floats) -> Floats:
    """Of the training rows. A constant column gives 0."""
    novelty = found.model.novelty
    return gaps / np.where(novelty.highest > novelty.lowest, novelty.deviation, np.inf)


def _largest(found: Explanation, sizes: Floats, most: int) -> list[int]:
    """The columns of the largest sizes above 0, with at most one column of each feature."""
    chosen: dict[int, int] = {}
    for column in np.argsort(-sizes, kind="stable"):
        if len(chosen) == most or sizes[column] <= 0:
            break
        chosen.setdefault(found.model.encoding.sources[column], int(column))
    return list(chosen.values())


def _distance(found: Explanation, percentile: int) -> Iterator[str]:
    novelty = found.model.novelty
    median, largest = map(significant, novelty.percentiles[[50, -1]])
    yield (
        f"Its distance from the nearest group of training rows is "
        f"{significant(novelty.distance(found.encoded))}, as the model scales the features. For "
        f"the {counted(novelty.rows, 'training row')} themselves the median is {median} and the "
        f"largest {largest}."
    )
    if percentile < UNUSUAL_FROM:
        yield f"So this row is not far: {100 - percentile}% of them lie as far out or farther."
    if outside := _outside_range(found):
        yield f"Outside their range: {_some(outside, '; ')}."
    features = zip(found.model.encoding.features, found.row.values, strict=True)
    if missing := [feature.name for feature, value in features if not np.isfinite(value)]:
        yield (
            f"Missing or unreadable, and so filled from the training rows, which "
            f"makes the row look more usual: {_some(missing)}."
        )


def _outside_range(found: Explanation) -> list[str]:
    """The numeric cells beyond the training rows' own, the farthest first."""
    encoding, novelty = found.model.encoding, found.model.novelty
    cells = found.row.values[encoding.sources]
    beyond = found.encoded - found.encoded.clip(novelty.lowest, novelty.highest)
    sizes = np.abs(_in_deviations(found, beyond))
    # Scaling wipes out a column that was constant in training, so look at the cell itself.
    changed = (novelty.highest == novelty.lowest) & np.isfinite(cells) & (cells != encoding.fill)
    sizes = np.where(encoding.levels == NUMERIC, sizes + changed, 0)
    phrases = []
    for at in _largest(found, sizes, len(sizes)):
        ends = (decode(encoding, at, end[at]) for end in (novelty.lowest, novelty.highest))
        feature = feature_of(encoding, at)
        span = " to ".join(dict.fromkeys(as_read(feature, end) for end in ends))
        phrases.append(f"{feature.name} is {as_read(feature, cells[at])} (in training, {span})")
    return phrases


def _some(words: Sequence[str], between: str = ", ", most: int = 3) -> str:
    rest = [f"and {len(words) - most:,} more"] if len(words) > most else []
    return between.join([*words[:most], *rest])


def _finding(found: Explanation, percentile: int) -> str:
    ranked, names = _ranked(found), found.model.label_names
    given = [names[label] for label in ranked if found.labels[label]]
    text = f"Row {found.row.number:,} is given {_some(given, most=6) or 'no label'}."
    if found.place:
        text += f" {_votes(found.place, ranked[0])} rows here have {names[ranked[0]]}."
    if np.isfinite(found.row.values).mean() < 0.5:
        return f"{text} Most of the row's features are missing, so do not rely on this."
    if percentile == 100:
        return f"{text} The row lies far from all training data, so do not rely on this."
    if percentile >= UNUSUAL_FROM:
        return (
            f"{text} The row lies farther out than {percentile}% of the training rows: take care."
        )
    return text
