"""Recognising, in a later request, a tool call that was restored or blocked."""

import json
import re
from collections.abc import Sequence

from coatcheck.masking.knowledge import Knowledge, Scope
from coatcheck.masking.ledger import ChangedCall, Ledger
from coatcheck.model.exchange import ToolCall

BLOCKED_TOOL = "coatcheck_blocked_"
_BLOCKED_NAME = re.compile(f"{BLOCKED_TOOL}[a-z2-7]+")


def fingerprint(ledger: Ledger, call: ToolCall) -> str:
    """Agents write the arguments back with their own spacing and order of keys."""
    return ledger.digest("call", json.dumps(call.arguments, sort_keys=True))


def originals(knowledge: Knowledge, session: Scope, calls: Sequence[ToolCall]) -> list[ChangedCall | None]:
    """For each of a request's calls, what the model wrote, if that was something else."""
    ledger = knowledge.ledger
    blockers = [_blocking_name(call) for call in calls]
    # Where the provider gave no id, the agent makes one up, and the content alone identifies the call.
    recalled = ledger.recall_calls({"", *(call.id for call in calls), *filter(None, blockers)}) if calls else []
    blocked = {each.match: each for each in recalled if each.reason}
    restored = {(each.original.id, each.match): each for each in recalled if not each.reason}
    ids = {call_id for call_id, _ in restored}

    matches: list[ChangedCall | None] = []
    for call, blocker in zip(calls, blockers, strict=True):
        if blocker in blocked:
            matches.append(blocked[blocker])
        elif call.id in ids or "" in ids:
            content = fingerprint(ledger, call)
            matches.append(restored.get((call.id, content)) or restored.get(("", content)))
        else:
            matches.append(None)

    # A forked session inherits calls. It has just shown that it holds their values, so it may use their placeholders.
    inherited = {each for match in matches if match for each in match.placeholder_ids if each not in session.issued}
    knowledge.issue(ledger.placeholders(inherited) if inherited else (), session)
    return matches


def _blocking_name(call: ToolCall) -> str:
    if call.name.startswith(BLOCKED_TOOL):
        return call.name
    # An agent may replay a call to an unknown tool under a name of its own, with that tool's name as an argument.
    tool = call.arguments.get("tool") if isinstance(call.arguments, dict) else None
    return tool if isinstance(tool, str) and _BLOCKED_NAME.fullmatch(tool) else ""
