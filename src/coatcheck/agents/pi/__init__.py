"""Pi."""

from coatcheck.agents.adapter import Adapter
from coatcheck.agents.pi import identity

ADAPTER = Adapter(
    name="pi",
    title="Pi",
    installed_at=r"@[\w-]+/pi-coding-agent\b",
    identity=identity,
    driver="driver:PiDriver",
    reader="transcript:PiReader",
    refusal=(r"The user did not approve this call"),
    interruption=r"((Request was|Request|Operation|Command) )?aborted\.?$",
    local_commands=("install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"),
    extension="installation:",
    foreign_settings="rehydra:",
)
