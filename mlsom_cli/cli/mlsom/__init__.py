"""The `mlsom` program."""

from mlsom_cli.cli.mlsom.commands import app

__all__ = ["app"]
