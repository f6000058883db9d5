"""The figure for a table of `profile_clusters`."""

import math

import pandas as pd
from matplotlib.colors import LinearSegmentedColormap

from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.canvas import INNER, MARGIN, Canvas, Picture
from mlsom_cli.report.drawing.lettering import SMALL
from mlsom_cli.report.drawing.palette import GREY, STRIPE, TINTS
from mlsom_cli.report.drawing.row_charts import name_rows
from mlsom_cli.report.profiles import MOST_CLUSTERS, rounded, traits

MOST_FEATURES = 24
_EFFECTS = LinearSegmentedColormap.from_list("effects", [TINTS[0], "white", TINTS[1]])


def profile_picture(profiles: pd.DataFrame, noun: str = "cluster") -> Picture:
    """A column for each cluster, and a row for each feature that sets one apart."""
    sizes = profiles.groupby("cluster")["rows"].first()
    clusters = sorted(sizes.nlargest(MOST_CLUSTERS).index)
    lines = profiles[profiles["cluster"].isin(clusters)]
    names = list(traits(lines, MOST_FEATURES // len(clusters))["name"].unique())
    shown = lines[lines["name"].isin(names)].to_dict("records")

    canvas, top = Canvas(), MARGIN + 30
    taken, pitch = name_rows(canvas, MARGIN, top, names, 150)
    step = min((INNER - taken) / (len(clusters) + 1), 96)

    def cell(column: int, y: float, text: str, color: object = None, **look: object) -> None:
        x = MARGIN + taken + column * step
        if color:
            canvas.line([x, x + step - 1], [y, y], color=color, lw=pitch - 1, solid_capstyle="butt")
        fitted = lettering.shorten(text, step - 3, SMALL)
        canvas.text(x + step / 2, y, fitted, SMALL, ha="center", **look)

    heads = {str(cluster): sizes[cluster] for cluster in clusters} | {"all": sizes.sum()}
    for column, (head, size) in enumerate(heads.items()):
        cell(column, top - 21, head, weight="bold")
        cell(column, top - 9, f"{size:,}")
    canvas.text(MARGIN + taken - 8, top - 21, noun, ha="right", weight="bold")
    canvas.text(MARGIN + taken - 8, top - 9, "rows", ha="right", color=GREY)
    for line in shown:
        y = top + (names.index(line["name"]) + 0.5) * pitch
        text = rounded(line["value"])
        text += "" if math.isnan(line["share"]) or step < 60 else f" ({line['share']:.0f}%)"
        cell(clusters.index(line["cluster"]), y, text, _EFFECTS((line["effect_size"] + 1) / 2))
    for name, overall in {
        line["name"]: line["overall"] for line in shown if line["overall"]
    }.items():
        cell(len(clusters), top + (names.index(name) + 0.5) * pitch, rounded(overall), STRIPE)
    ends = "lower, or rarer", "higher, or commoner"
    canvas.color_bar(MARGIN + taken, canvas.bottom + 12, 220, _EFFECTS, *ends)
    caption = (
        f"Each {noun}'s median or commonest value, in the file's units. The colour is the effect "
        "size, against the other rows."
    )
    if len(sizes) > len(clusters):
        caption += f" These are the largest {len(clusters)} of {len(sizes)}."
    return Picture("profiles", f"What sets each {noun} apart", caption, canvas)
