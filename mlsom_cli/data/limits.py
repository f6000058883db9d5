"""How large a table may be."""

from mlsom_cli.errors import InputError

MAX_CELLS = 250_000_000  # 2 GB as float64
MAX_COLUMNS = 200_000
MAX_ROWS = 20_000_000


def check_size(rows: int, columns: int, what: str, remedy: str) -> None:
    """Refuse a table that is too large to hold, before it is made."""
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{what} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. {remedy}"
        )
    if rows > MAX_ROWS:
        raise InputError(f"{what} has {rows:,} rows, and the limit is {MAX_ROWS:,}. {remedy}")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{what} has {rows:,} rows × {columns:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells ({MAX_CELLS * 8e-9:.0f} GB in memory). {remedy}"
        )


def check_stored(cells: int, what: str, remedy: str) -> None:
    """Of a sparse table or a text, only the cells or the words that are there count."""
    if cells > MAX_CELLS:
        raise InputError(f"{what} has more than {MAX_CELLS:,} stored cells or words. {remedy}")
