"""`coatcheck sidecar`."""

from coatcheck.cli.common import new_app, notice
from coatcheck.sessions.always_on.sidecar import serve_sidecar

app = new_app()


@app.command()
def sidecar(agent: str) -> None:
    """Serve the gateway for the extension that `coatcheck install` gave AGENT. Only that extension runs this."""
    serve_sidecar(agent, notice)
