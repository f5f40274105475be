"""`coatcheck ui`."""

import os
import subprocess
import sys
from collections.abc import Mapping
from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, StopSignal, new_app, notice, print_json
from coatcheck.project.workspace import Workspace, open_workspace
from coatcheck.viewer.viewing import host_viewer

app = new_app()


@app.command()
def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not start a browser.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Open the viewer: what the provider saw, and every session.

    Whoever has the address that it prints can reveal secrets and start agents. It is new at each start.
    """
    with open_workspace(notify=notice) as workspace:
        show_viewer(workspace, port, None if no_open else os.environ, as_json=as_json)


def show_viewer(workspace: Workspace, port: int, browser_env: Mapping[str, str] | None, *, as_json: bool) -> None:
    """Returns when the user stops it."""
    stopping = StopSignal()
    with host_viewer(workspace, port) as url:
        if as_json:
            print_json({"viewer": url})
        else:
            print(url, flush=True)
            notice("the viewer is open until Ctrl-C")
        if browser_env is not None:
            # In a process of its own, a browser cannot take this terminal, write to our output, or end with Ctrl-C.
            quiet = subprocess.DEVNULL
            command = (sys.executable, "-I", "-m", "webbrowser", "-t", url)
            subprocess.Popen(command, env=browser_env, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        stopping.wait()
