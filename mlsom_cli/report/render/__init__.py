"""Blocks and figures on the console, on a page, and as Markdown and LaTeX."""
