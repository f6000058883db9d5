"""A table as CSV, with Markdown and LaTeX copies, ready for a paper."""

import re
from pathlib import Path

import pandas as pd

from mlsom_cli.report.blocks import Table
from mlsom_cli.storage.outputs import write_output
from mlsom_cli.storage.tables import csv_bytes

SUFFIXES = (".csv", ".md", ".tex")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "−": "$-$",
        "✓": r"$\surd$",
        "·": r"$\cdot$",
        "ρ": r"$\rho$",
        "σ": r"$\sigma$",
        "η": r"$\eta$",
        "₀": "$_0$",
    }
)


def export_table(stem: Path, numbers: pd.DataFrame, table: Table) -> None:
    """Write STEM.csv from the numbers, and STEM.md and STEM.tex from the table for reading."""
    contents = csv_bytes(numbers), markdown(table).encode(), latex(table).encode()
    for suffix, content in zip(SUFFIXES, contents, strict=True):
        write_output(stem.with_name(stem.name + suffix), [content])


def markdown(table: Table) -> str:
    rule = [":--" if at in table.left else "--:" for at in range(len(table.header))]
    rows = [
        [
            f"**{_markdown(cell)}**" if (row, column) in table.strong else _markdown(cell)
            for column, cell in enumerate(cells)
        ]
        for row, cells in enumerate(table.rows)
    ]
    lines = [f"| {' | '.join(cells)} |" for cells in ([*map(_markdown, table.header)], rule, *rows)]
    parts = [f"**{_markdown(table.title)}**", "\n".join(lines), _markdown(table.note)]
    return "\n\n".join(filter(None, parts)) + "\n"


def latex(table: Table) -> str:
    """Needs no package."""
    alignment = "".join("l" if at in table.left else "r" for at in range(len(table.header)))
    rows = [
        [
            rf"\textbf{{{_latex(cell)}}}" if (row, column) in table.strong else _latex(cell)
            for column, cell in enumerate(cells)
        ]
        for row, cells in enumerate(table.rows)
    ]
    header, *body = [" & ".join(cells) + r" \\" for cells in ([*map(_latex, table.header)], *rows)]
    caption = _latex(f"{table.title}. {table.note}".strip())
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
    lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *body]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", r"\end{table}", ""])


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<|$&]", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)
