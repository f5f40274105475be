"""`coatcheck demo`."""

import os
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from coatcheck.cli.common import JsonFlag, new_app, notice, print_json
from coatcheck.cli.demo.exchange import PROMPT, DemoStep, run_exchange, scratch_workspace
from coatcheck.cli.ui import show_viewer

app = new_app()

_PIPED_WIDTH = 140


@app.command()
def demo(
    ui: Annotated[bool, typer.Option("--ui", help="Then open the viewer on this exchange.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run one real exchange through the gateway, with made-up secrets and a scripted model.

    It needs no key and no network, and leaves nothing behind.
    """
    console = Console()
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    # The scratch workspace replaces the environment, and a browser needs the real one.
    browser_env = dict(os.environ)
    with scratch_workspace() as workspace:
        steps, summary = run_exchange(workspace)
        if as_json:
            print_json(steps)
        else:
            console.print(_side_by_side(steps))
        for line in summary:
            notice(line)
        if ui:
            show_viewer(workspace, 0, browser_env, as_json=as_json)
        else:
            notice("`coatcheck demo --ui` shows this exchange in the browser")
    notice("now try it on your own project: coatcheck run claude")


def _side_by_side(steps: list[DemoStep]) -> Table:
    table = Table(title=f"“{PROMPT}”", box=box.ROUNDED, show_lines=True)
    table.add_column("", style="bold", no_wrap=True)
    table.add_column("What the provider saw", overflow="fold")
    table.add_column("What the tools and you got", overflow="fold")
    for step in steps:
        seen = Text(step.provider)
        seen.highlight_regex(r"MASKED_\w+", "bold green")
        table.add_row(step.title, seen, Text(step.local))
    return table
