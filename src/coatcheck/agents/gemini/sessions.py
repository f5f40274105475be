"""Knowing a Gemini CLI session's id before it starts, since an API key's requests do not carry it."""

import json
import uuid
from dataclasses import dataclass
from pathlib import Path

from coatcheck.agents.arguments import find_flag, option_value
from coatcheck.agents.contract import Invocation
from coatcheck.agents.gemini.settings import config_folder
from coatcheck.agents.settings_files import read_json, table

_COMMANDS = ("mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma")
_WITHOUT_ONE_SESSION = ("--session-file", "--acp", "--experimental-acp", "--list-sessions", "--delete-session")


@dataclass(frozen=True, slots=True)
class _Saved:
    id: str
    started: str
    changed: float


def choose_session(invocation: Invocation) -> tuple[str | None, tuple[str, ...]]:
    """The id, if it can be known, and the arguments that make Gemini CLI use it."""
    arguments = invocation.arguments
    if given := option_value(arguments, "--session-id"):
        return given.strip(), ()
    if (resumed := option_value(arguments, "-r", "--resume")) is not None:
        return _resolve(invocation, resumed.strip()), ()
    if find_flag(arguments, *_WITHOUT_ONE_SESSION) or any(word in _COMMANDS for word in arguments[:1]):
        return None, ()
    new = str(uuid.uuid4())
    return new, ("--session-id", new)


def _resolve(invocation: Invocation, wanted: str) -> str | None:
    if wanted.isdecimal():
        by_age = sorted(_saved_sessions(invocation), key=lambda saved: saved.started)
        return by_age[int(wanted) - 1].id if 0 < int(wanted) <= len(by_age) else None
    if wanted in ("", "latest") or wanted.startswith("-"):
        latest = max(_saved_sessions(invocation), key=lambda saved: saved.changed, default=None)
        return latest.id if latest else None
    return wanted


def _saved_sessions(invocation: Invocation) -> list[_Saved]:
    folder = config_folder(invocation)
    name = table(read_json(folder / "projects.json"), "projects").get(str(invocation.folder))
    paths = (folder / "tmp" / str(name) / "chats").glob("session-*.jsonl") if name else ()
    found = sorted(filter(None, map(_read_saved, paths)), key=lambda saved: saved.changed)
    return list({saved.id: saved for saved in found}.values())


def _read_saved(path: Path) -> _Saved | None:
    """Gemini CLI does not offer a session in which nothing was said."""
    try:
        with path.open("rb") as file:
            rows = map(json.loads, file)
            header = next(rows)
            if header.get("kind") != "subagent" and any(row.get("type") in ("user", "gemini") for row in rows):
                return _Saved(header["sessionId"], header["startTime"], path.stat().st_mtime)
    except (OSError, ValueError, LookupError, AttributeError, StopIteration):
        pass
    return None
