"""What `run` and `serve` share.

These two are written with click itself. Typer loads pydantic to read any option, which would add a tenth to each
gateway's start-up time and memory.
"""

import signal
from typing import Any

import click

from coatcheck.cli.common import UPSTREAM_HELP

upstream_option = click.option("--upstream", metavar="NAME=URL", multiple=True, help=UPSTREAM_HELP)


class GatewayCommand(click.Command):
    """Ends on Ctrl-C as the other commands do."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
