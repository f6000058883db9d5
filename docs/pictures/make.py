"""Make the README's pictures from real runs: `make pictures`."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME
from rich.text import Text

MAP = "mlsom train --config emotions.yaml --report --out result"
TABLE = "kflann select --dataset wine --search exhaustive"
COLUMNS = 80


def run(command: str, folder: str) -> str:
    """The command's output, as a terminal would get it."""
    program, *arguments = command.split()
    return subprocess.run(
        [Path(sys.executable).with_name(program), *arguments],
        cwd=folder,
        env=os.environ | {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": str(COLUMNS)},
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout


def terminal_picture(command: str, output: str) -> str:
    """An SVG of the command, its finding and its first table."""
    paragraphs = output.strip().split("\n\n")
    table = next(paragraph for paragraph in paragraphs if "──" in paragraph)
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(f"$ {command}\n{paragraphs[0]}\n\n{table}\n..."), end="\n\n")
    # rich's own template fetches its font from the web.
    template = re.sub(r"(?s)@font-face \{\{.*?\}\}|<!--.*?-->", "", CONSOLE_SVG_FORMAT)
    template = template.replace("Fira Code", "Menlo, Consolas, 'DejaVu Sans Mono'")
    svg = console.export_svg(title="", theme=DEFAULT_TERMINAL_THEME, code_format=template)
    return re.sub(r"\n\s*\n", "\n", svg)


def main(out: Path) -> None:
    with TemporaryDirectory() as folder:
        run(MAP, folder)
        shutil.copyfile(Path(folder, "result", "figures", "main-labels.png"), out / "map.png")
        (out / "table.svg").write_text(terminal_picture(TABLE, run(TABLE, folder)), "utf-8")


if __name__ == "__main__":
    main(Path(__file__).parent)
