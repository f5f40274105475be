"""Fields that a message cannot do without. They raise `ValueError`, for which the message is skipped and counted."""

import re

from coatcheck.agents.drivers.contract import Choice
from coatcheck.agents.transcripts.rows import records, string
from coatcheck.model.jsonio import Json

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MAX_ID_LENGTH = 4096


def identifier(value: Json) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= _MAX_ID_LENGTH:
        raise ValueError("not an id")
    return value


def rpc_id(value: Json) -> int | str:
    return value if type(value) is int else identifier(value)


def choices(options: Json) -> tuple[Choice, ...]:
    """Those of a question, in the shape that Claude Code and Codex share."""
    return tuple(Choice(string(each.get("label")), string(each.get("description"))) for each in records(options))


def version_in(text: Json) -> str | None:
    """Only the digits, so that diagnostics hold nothing else that an agent wrote."""
    found = re.search(r"\d{1,4}\.\d{1,4}\.\d{1,4}", text[:200]) if isinstance(text, str) else None
    return found[0] if found else None
