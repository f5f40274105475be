"""`coatcheck serve`."""

import click

from coatcheck.cli.common import StopSignal, notice, parse_upstreams, print_json
from coatcheck.cli.gateway_options import GatewayCommand, upstream_option
from coatcheck.gateway.hosting import host_gateway
from coatcheck.history.recording.sinks import is_recording, load_recorder
from coatcheck.project.workspace import open_workspace
from coatcheck.viewer.viewing import Viewer

DEFAULT_PORT = 8719


@click.command(cls=GatewayCommand, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 picks a free port."
)
@upstream_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def app(port: int, upstream: tuple[str, ...], as_json: bool) -> None:
    """Serve the gateway for editors and SDKs, with the secrets of the project in this folder.

    Give your client one of the base URLs that it prints. They stay the same after a restart.
    """
    stopping = StopSignal()
    with open_workspace(notify=notice) as workspace:
        with host_gateway(workspace, parse_upstreams(upstream), lasting_port=port, viewer=Viewer) as gateway:
            workspace.protection.refresh()
            gateway.server.wait_until_ready()
            if is_recording(workspace.settings):
                load_recorder()
            viewer = gateway.viewer and gateway.viewer.url
            if as_json:
                print_json({"upstreams": gateway.bases, "viewer": viewer})
            else:
                addresses = [*gateway.bases.items(), ("viewer", viewer)]
                print("\n".join(f"{name:<10} {url}" for name, url in addresses if url), flush=True)
                notice("serving until Ctrl-C. OpenAI clients take the base URL with /v1 added.")
            stopping.wait()
        for line in gateway.summary(expects_requests=False):
            notice(line)
