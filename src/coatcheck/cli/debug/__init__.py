"""`coatcheck debug`."""

from coatcheck.cli.common import new_app
from coatcheck.cli.debug import adapter, listings, overview, tracing

app = new_app("Look into one session. Start with `coatcheck debug summary ID`.")

for command in (
    overview.session,
    overview.summary,
    listings.messages,
    listings.events,
    listings.tools,
    listings.failures,
    listings.telemetry,
    tracing.trace,
    tracing.signals,
    adapter.adapter,
):
    app.command()(command)
