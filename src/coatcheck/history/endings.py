"""How a turn or a call ended, where its stored status does not tell: someone stopped or refused it, or it never ran.

This is worked out on reading, from the agent's own words, so it holds for whatever was recorded or imported.
"""

import re
from collections.abc import Mapping
from typing import Literal

from coatcheck.agents.registry import ADAPTERS
from coatcheck.history.views import StoredEntry
from coatcheck.model.entries import OVERTAKEN, STOPPED, ToolCallPart
from coatcheck.model.exchange import HUNG_UP

Ending = Literal["refused", "stopped", "never ran", "never finished"]
"""A call that `never finished` has no result and will get none. It may have run."""

Approvals = Mapping[tuple[int, str], str]
"""The latest status of each approval, by its turn and its call's id."""


def is_stop(adapter: str | None, error: str | None) -> bool:
    """Whether a turn with this error was stopped. In a terminal, the gateway sees only that the agent hangs up."""
    agent = ADAPTERS.get(adapter or "")
    return error in (STOPPED, HUNG_UP, OVERTAKEN) or _begins(error, agent.interruption if agent else None)


class Endings:
    """Of the calls of one session. Only a call of its `open_turn` may still get a result."""

    def __init__(self, adapter: str | None, approvals: Approvals, open_turn: int | None) -> None:
        self._agent, self._approvals, self._open_turn = ADAPTERS.get(adapter or ""), approvals, open_turn

    def of(self, entry: StoredEntry, call: ToolCallPart) -> Ending | None:
        """For a call or its result. None where the status says it all."""
        if call.status == "blocked":
            return None
        approval, said = self._approvals.get((entry.turn, call.id)), call.error or call.result
        if approval == "denied":
            return "refused"
        is_unanswered = approval in ("requested", "withdrawn")
        if self._agent and _begins(said, self._agent.refusal):
            return "never ran" if is_unanswered else "refused"
        if self._agent and _begins(said, self._agent.interruption):
            return "never ran" if is_unanswered else "stopped"
        if entry.error and call.status != "completed" and said is None:
            return "never ran"  # Its reply broke off.
        if call.status == "pending" and entry.turn != self._open_turn:
            return "never ran" if is_unanswered else "never finished"
        return None


def _begins(text: str | None, pattern: str | None) -> bool:
    return bool(text and pattern and re.match(pattern, text))
