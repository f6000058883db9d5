"""Colours that stay apart under the common kinds of colour blindness.

Colour is never the only cue: a series also has its marker, and a neuron its label's name.
"""

from typing import Any

Look = dict[str, Any]  # how matplotlib is to draw a line, a marker or a text

# Okabe and Ito's, for lines and points on white. Their yellow is too faint for that.
BLUE, ORANGE, GREEN = "#0072b2", "#e69f00", "#009e73"
RED, SKY, PINK = "#d55e00", "#56b4e9", "#cc79a7"
INK, GREY, FAINT, RULE = "#1c2430", "#5b6573", "#aab2bd", "#e4e7eb"
STRIPE = "#f4f6f8"
SERIES = (BLUE, ORANGE, GREEN, PINK, INK, SKY, RED)
MARKERS = "os^Dv<>Ph*X"

# Paul Tol's light scheme, made to lie under black text.
TINTS = ("#77aadd", "#ee8866", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#bbcc33", "#aaaa00")
OTHER_TINT = "#dddddd"


def series(number: int) -> Look:
    """A colour and a marker. The two cycles differ in length, so that 77 series differ."""
    return {"color": SERIES[number % len(SERIES)], "marker": MARKERS[number % len(MARKERS)]}


def tint(number: int) -> str:
    return TINTS[number] if number < len(TINTS) else OTHER_TINT
