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
from coatcheck.sessions.always_on.checkup import AgentReport, check_up

app = new_app()


@app.command()
def doctor(upstream: UpstreamOption = None, as_json: JsonFlag = False) -> None:
    """Show the agents found, what `run` would route for each, and the .env files. No value is shown."""
    checkup = check_up(parse_upstreams(upstream), notice)
    if as_json:
        print_json(checkup)
        return
    print(printable(f"Project: {checkup.project}\nState:   {checkup.state}"))
    print(printable(f"Pi's extension: {checkup.pi_extension or 'not installed'}\n"))
    print_table(("AGENT", "PROGRAM", "ROUTES"), ((a.name, a.path or "not found", _routes(a)) for a in checkup.agents))
    print()
    if checkup.env_files:
        rows = ((file.path, file.secrets, file.problem) for file in checkup.env_files)
        print_table((".ENV FILE", "SECRETS", "PROBLEM"), rows)
    else:
        print("No .env files.")


def _routes(agent: AgentReport) -> str:
    if agent.refusal:
        return f"refused: {agent.refusal}"
    return ", ".join(
        f"{route.name} -> {route.upstream}" if route.upstream else "any provider -> its own address"
        for route in agent.routes
    )
