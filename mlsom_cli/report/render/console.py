"""Results go to stdout and notes to stderr. Nothing is read as markup."""

import re
import sys
import textwrap
from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.columns import Columns
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from mlsom_cli.report.blocks import Block, LabelMap, Summary, Table, Text
from mlsom_cli.report.drawing.palette import tint

PROSE_WIDTH = 100
LEAST_NAMED_CELL = 11  # characters; a narrower cell of a map has only its label's letter
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def note(message: str) -> None:
    """One line, unwrapped, so that the paths and commands in it can be copied."""
    print(_printable(message), file=sys.stderr)


def show_summary(summary: Summary, details: bool = False) -> None:
    show([Text(summary.finding), *summary.blocks, *(summary.details if details else ())])


def show(blocks: Iterable[Block]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for at, block in enumerate(blocks):
        if at:
            console.line()
        if isinstance(block, Table):
            _show_table(console, block)
        elif isinstance(block, LabelMap):
            _show_label_map(console, block)
        else:
            _show_prose(console, block.text)


def _show_prose(console: Console, text: str, style: str = "") -> None:
    width = min(console.width, PROSE_WIDTH)
    for paragraph in _printable(text).splitlines():
        lines = textwrap.fill(paragraph, width, break_long_words=False, break_on_hyphens=False)
        console.print(RichText(lines, style), soft_wrap=True)


def _show_table(console: Console, table: Table) -> None:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for at, name in enumerate(table.header):
        words = at in table.left
        justify = "left" if words else "right"
        grid.add_column(RichText(_printable(name)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row, cells in enumerate(table.rows):
        grid.add_row(
            *(
                RichText(_printable(cell), "bold" if (row, column) in table.strong else "")
                for column, cell in enumerate(cells)
            )
        )
    _show_prose(console, table.title, "bold")
    if console.is_terminal:
        console.print(grid)
    else:  # a pipe has no width, and the next program wants each row on one line
        for line in console.render_lines(grid, console.options.update_width(100_000), pad=False):
            print("".join(segment.text for segment in line).rstrip(), file=console.file)
    _show_prose(console, table.note, "dim")


def _show_label_map(console: Console, label_map: LabelMap) -> None:
    """Cells bear their names if these fit, and otherwise letters that a key explains."""
    names = [_one_line(name) for name in label_map.names]
    columns = len(label_map.cells[0]) + label_map.staggered / 2
    room = int(min(console.width, PROSE_WIDTH) / columns)  # with the gap to the next cell
    longest = max(map(cell_len, names), default=1)
    keyed = longest >= room and not label_map.plain
    size, gap = (2, "") if label_map.plain else (min(longest + 2, room - 1), " ")
    if keyed and room > LEAST_NAMED_CELL:
        names = [f"{label_map.letter(at)} {name}" for at, name in enumerate(names)]
    elif keyed:
        names = [label_map.letter(at) for at in range(len(names))]
        size, gap = 3 if room >= 3 else 2, ""

    tiles = {
        cell: _tile(cell if isinstance(cell, str) else names[cell], cell, size)
        for cell in set().union(*label_map.cells)
    }
    _show_prose(console, label_map.title, "bold")
    for at, cells in enumerate(label_map.cells):
        indent = " " * ((size + len(gap)) // 2 * (label_map.staggered and at % 2))
        line = RichText(gap).join(tiles[cell] for cell in cells)
        console.print(RichText(indent) + line, soft_wrap=True)
    if keyed:
        key = enumerate(label_map.key.items())
        entries = [_tile(letter, at, 3) + f" {_one_line(name)}" for at, (letter, name) in key]
        console.print(Columns(entries, padding=(0, 2)))
    _show_prose(console, label_map.note, "dim")


def _tile(text: str, cell: int | str, size: int) -> RichText:
    tile = RichText(text, overflow="ellipsis" if _printable("…") == "…" else "crop")
    tile.align("center", size)
    tile.stylize("dim" if isinstance(cell, str) else f"#000000 on {tint(cell)}")
    return tile


def _one_line(name: str) -> str:
    return " ".join(_printable(name).split())


def _printable(text: str) -> str:
    """Without the control characters by which a column's name could command the terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub(" ", text).encode(encoding, "replace").decode(encoding)
