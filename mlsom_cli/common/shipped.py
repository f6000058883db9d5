"""Where the configs and data sets that come with the package are."""

from pathlib import Path


def shipped_folder(name: str) -> Path:
    """`configs` or `datasets`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name
