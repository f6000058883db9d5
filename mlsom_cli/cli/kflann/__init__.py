"""The `kflann` program."""

from mlsom_cli.cli.kflann.commands import app

__all__ = ["app"]
