"""The sandbox of Gemini CLI and of the agents that are built on it."""

import sys
from collections.abc import Mapping, Sequence

from coatcheck.agents.arguments import find_flag
from coatcheck.agents.settings_files import table
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import JsonObject


def refuse_container(
    title: str, variable: str, arguments: Sequence[str], env: Mapping[str, str], settings: JsonObject
) -> None:
    """A container cannot reach this machine's loopback, and is not given all that routes the agent."""
    sandbox = table(settings, "tools").get("sandbox")
    if isinstance(sandbox, dict):
        sandbox = sandbox.get("enabled") and sandbox.get("command", True)
    if find_flag(arguments, "--no-sandbox") or "--sandbox=false" in arguments:
        sandbox = False
    elif find_flag(arguments, "-s", "--sandbox"):
        sandbox = True
    kind = env.get(variable, "").strip().lower() or str(sandbox or False).lower()
    seatbelt = sys.platform == "darwin" and kind in ("1", "true", "sandbox-exec")
    if kind not in ("0", "false") and not seatbelt and not env.get("SANDBOX"):
        raise LaunchError(
            f"{title}'s sandbox (--sandbox, {variable} or tools.sandbox) is a container, "
            "whose requests would bypass the gateway"
        )
