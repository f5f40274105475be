"""The gateway's status in Claude Code, which has one status line: ours goes below the user's own."""

import shlex
from pathlib import Path

from coatcheck.model.jsonio import Json, JsonObject, member

_SECONDS_BETWEEN_RUNS = 1
# The user's own command may be slow. Claude Code also runs it after each message.
_SECONDS_BETWEEN_SHARED_RUNS = 10


def status_line(status_file: Path, own: Json) -> JsonObject:
    """The `statusLine` setting. `own` is the user's."""
    ours, theirs = f"cat {shlex.quote(str(status_file))}", member(own)
    if not theirs.get("command"):
        return {"type": "command", "command": ours, "refreshInterval": _SECONDS_BETWEEN_RUNS}
    # awk ends their last line, if they have not.
    command = f"(eval {shlex.quote(str(theirs['command']))}) | awk 1; {ours}"
    return {"refreshInterval": _SECONDS_BETWEEN_SHARED_RUNS, **theirs, "command": command}
