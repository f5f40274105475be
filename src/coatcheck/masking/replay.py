"""Recognising, in a later request, a tool call that was restored or blocked."""

import json
from collections.abc import Sequence

from coatcheck.masking.blocking import BLOCKED_NAME, BLOCKED_TOOL
from coatcheck.masking.knowledge import Knowledge, Scope
from coatcheck.masking.vault_access import ChangedCall, VaultAccess
from coatcheck.model.exchange import ToolCall


def fingerprint(vault: VaultAccess, call: ToolCall) -> str:
    """Agents write the arguments back with their own spacing and order of keys."""
    return vault.digest("call", json.dumps(call.arguments, sort_keys=True))


def originals(knowledge: Knowledge, session: Scope, calls: Sequence[ToolCall]) -> list[ChangedCall | None]:
    """For each of a request's calls, what the model wrote, if that was something else."""
    vault = knowledge.vault
    blockers = [_blocking_name(call) for call in calls]
    # Where the provider gave no id, the agent makes one up, and the content alone identifies the call.
    keys = vault.remembered({"", *(call.id for call in calls), *blockers}) if calls else set()
    candidates = []
    for call, blocker in zip(calls, blockers, strict=True):
        ids = [each for each in (call.id, "") if each in keys]
        content = fingerprint(vault, call) if ids else ""
        candidates.append([(blocker, blocker)] if blocker else [(each, content) for each in ids])
    recalled = {
        (each.match if each.reason else each.original.id, each.match): each
        for each in vault.recall_calls({key for options in candidates for key in options})
    }
    matches = [next(filter(None, map(recalled.get, options)), None) for options in candidates]

    # A forked session inherits calls. It has just shown that it holds their values, so it may use their placeholders.
    inherited = {each for match in matches if match for each in match.placeholder_ids if each not in session.issued}
    knowledge.issue(vault.placeholders(inherited) if inherited else (), session)
    return matches


def result_key(vault: VaultAccess, session: Scope, call_id: str) -> str:
    return vault.digest("result", f"{session.name}\0{call_id}")


def blocked_by_id(vault: VaultAccess, session: Scope, call_id: str) -> ChangedCall | None:
    """Where the provider keeps the conversation, a result arrives without its call."""
    key = result_key(vault, session, call_id)
    return next(iter(vault.recall_calls([(key, key)])), None)


def _blocking_name(call: ToolCall) -> str:
    if call.name.startswith(BLOCKED_TOOL):
        return call.name
    # An agent may replay a call to an unknown tool under a name of its own, with that tool's name as an argument.
    tool = call.arguments.get("tool") if isinstance(call.arguments, dict) else None
    return tool if isinstance(tool, str) and BLOCKED_NAME.fullmatch(tool) else ""
