"""The command line: one module per command, imported only when it runs."""

from coatcheck.cli.root import main

__all__ = ["main"]
