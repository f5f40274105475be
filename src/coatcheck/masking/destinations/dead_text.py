"""A placeholder that another session left in a note. It is masked as a literal, so a program gets only its text."""

import re

from coatcheck.masking.blocking import Refusal
from coatcheck.masking.destinations.cargo import FromPlaceholder
from coatcheck.masking.destinations.rules import PROSE
from coatcheck.masking.destinations.surroundings import Surroundings
from coatcheck.masking.destinations.trace import Flow
from coatcheck.masking.knowledge import Knowledge, Scope
from coatcheck.masking.placeholders import LITERAL
from coatcheck.masking.policy import allows_literals_in
from coatcheck.model.destinations import BlockCause, CallBlock

# These look for the placeholder or remove it, so its text is what they need.
_SEARCHES = re.compile("[ef]?grep|rg|ag|git|g?sed|perl|awk|find")


def left_by_another_session(
    flow: Flow, knowledge: Knowledge, session: Scope, surroundings: Surroundings
) -> Refusal | None:
    if not isinstance(flow.cargo, FromPlaceholder) or flow.cargo.spelling.secret.kind != LITERAL:
        return None
    found = knowledge.grammar.exact.fullmatch(flow.cargo.spelling.text)
    if not found or allows_literals_in(flow.tool, knowledge.settings) or not _needs_value(flow, found[0], surroundings):
        return None
    for meant in knowledge.vault.placeholders([found["id"]]):
        if knowledge.vault.sessions_issued(meant.id) != {session.name}:
            reason = (
                f"`{flow.argument}` holds a placeholder for {meant.label} that another session left behind. Here it is "
                "only text, so the program would not get the value. Read the value from its file or environment "
                "variable instead."
            )
            return Refusal(CallBlock(BlockCause.OTHER_SESSION, flow.argument, label=meant.label), reason)
    return None


def _needs_value(flow: Flow, text: str, surroundings: Surroundings) -> bool:
    if flow.path:
        is_note = flow.path.suffix.lower() in PROSE or text in (surroundings.read_text(flow.path) or "")
        return flow.is_by_command and not is_note
    kind, name = flow.destination.kind, flow.destination.name
    return kind == "host" or (kind == "program" and not _SEARCHES.fullmatch(name))
