from dataclasses import asdict
from typing import Annotated

import typer

from coatcheck.cli.common import (
    JsonFlag,
    UpstreamOption,
    new_app,
    notice,
    parse_upstreams,
    print_json,
    print_table,
    printable,
)
from coatcheck.sessions.always_on.checkup import AgentReport, Checkup, check_up

app = new_app()


@app.command()
def doctor(
    upstream: UpstreamOption = None,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if an agent's plain name is not protected.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show which agents are protected, what each would route, the team's server and the secret files.

    No value is shown.
    """
    checkup = check_up(parse_upstreams(upstream), notice)
    if as_json:
        fields = asdict(checkup)
        extensions = {f"{agent}_extension": folder for agent, folder in fields.pop("extensions").items()}
        print_json(fields | extensions)
    else:
        _show(checkup)
    if check and (unprotected := [agent.name for agent in checkup.agents if agent.path and not agent.protected]):
        notice(f"not protected: {', '.join(unprotected)}")
        raise typer.Exit(1)


def _show(checkup: Checkup) -> None:
    print(printable(f"Project: {checkup.project}\nState:   {checkup.state}"))
    if server := checkup.server:
        print(printable(f"Server:  {server.problem or f'{server.name} answers'}"))
    print()
    print_table(("AGENT", "PROGRAM", "ROUTES"), ((a.name, a.path or "not found", _routes(a)) for a in checkup.agents))
    if found := [agent for agent in checkup.agents if agent.path]:
        print()
        verdicts = ((a.name, f"{'protected' if a.protected else 'NOT protected:'} {a.protection}") for a in found)
        print_table(("AGENT", "ITS PLAIN NAME IS"), verdicts)
    print()
    if checkup.env_files:
        rows = ((file.path, file.secrets, file.problem) for file in checkup.env_files)
        print_table(("SECRET FILE", "SECRETS", "PROBLEM"), rows)
    else:
        print("No secret files.")


def _routes(agent: AgentReport) -> str:
    if agent.refusal:
        return f"refused: {agent.refusal}"
    return ", ".join(
        f"{route.name} -> {route.upstream}" if route.upstream else "any provider -> its own address"
        for route in agent.routes
    )
