"""The two Typer apps, their shared options and their console output."""
