"""Results go to stdout and notes to stderr. Nothing is read as markup."""

import re
import sys
import textwrap
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from mlsom_cli.report.blocks import Block, Summary, Table, Text

PROSE_WIDTH = 100
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def note(message: str) -> None:
    """One line, unwrapped, so that the paths and commands in it can be copied."""
    print(_printable(message), file=sys.stderr)


def show_summary(summary: Summary) -> None:
    show([*summary.blocks, Text(summary.finding)])


def show(blocks: Iterable[Block]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for at, block in enumerate(blocks):
        if at:
            console.line()
        if isinstance(block, Table):
            _show_table(console, block)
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
    # A pipe has no width, and the next program wants each row on one line.
    wide = console if console.is_terminal else Console(width=100_000, file=console.file)
    wide.print(grid)
    _show_prose(console, table.note, "dim")


def _printable(text: str) -> str:
    """Without the control characters by which a column's name could command the terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub(" ", text).encode(encoding, "replace").decode(encoding)
