"""The list of adapters."""

from coatcheck.agents import claude, codex, copilot, gemini, opencode, pi, program, qwen
from coatcheck.agents.adapter import Adapter
from coatcheck.agents.contract import Gateway, Invocation, Launch
from coatcheck.agents.requests import Headers
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Caller

# A request or a file of unknown origin is offered to them in this order. Pi and opencode borrow the headers of Claude
# Code and Codex under a subscription login, and Claude Code's transcripts have no header to be recognised by.
_IN_ORDER = (pi, opencode, copilot, qwen, gemini, codex, claude)

ADAPTERS: dict[str, Adapter] = {folder.ADAPTER.name: folder.ADAPTER for folder in _IN_ORDER}
AGENT_NAMES = tuple(sorted(ADAPTERS))


def prepare_launch(agent: str | None, invocation: Invocation, gateway: Gateway) -> Launch:
    """With no `agent`, for any other program."""
    if agent is None:
        return program.prepare(invocation, gateway)
    if ADAPTERS[agent].is_local(invocation.arguments):
        return Launch(invocation.arguments)
    return ADAPTERS[agent].prepare(invocation, gateway)


def identify(headers: Headers, body: Json, path: str, adapter: str | None) -> Caller | None:
    """Header names are in lower case. `adapter` is the launch's; without one the headers tell the agent."""
    found = ADAPTERS.get(adapter or "") or next(
        (each for each in ADAPTERS.values() if each.identity.recognises(headers)), None
    )
    return found.identity.identify(headers, body, path) if found else None
