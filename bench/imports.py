"""Importing transcripts, masking and indexing included, beside agentsview, which masks nothing.

The transcripts are Claude Code's, with the standard library's source as their text and a secret in every session.
Run it with `python -m bench.imports`.
"""

import json
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from multiprocessing import get_context
from pathlib import Path

from bench.history import passages
from bench.subjects import MB, PEERS, scratch_user
from tests.agents.transcripts.writers import at
from tests.support.cli import COATCHECK, User
from tests.support.secrets import random_text

SESSIONS, SESSION_MB = 50, 2
HUGE_FILE_MB, HUGE_LINE_MB = 400, 30
TARGET_RATIO, TARGET_MB, TARGET_HUGE_MB = 1.5, 200, 400
SECRET = random_text("imports", 24)

_SHORT, _LONG = passages(300), passages(6000)


def rows_of_turn(turn: int, output: str) -> Iterator[dict]:
    """Claude Code writes a tool's output twice: for the model, and for its own display."""

    def reply(step: str, block: dict) -> dict:
        usage = {"input_tokens": 1000, "output_tokens": 100}
        message = {"id": f"msg_{turn}{step}", "role": "assistant", "model": "m", "content": [block], "usage": usage}
        return {"type": "assistant", "message": message}

    call = f"toolu_{random_text(str(turn), 24)}"
    command = f"python3 - <<'EOF'\n{next(_SHORT)}\nEOF"
    result = {"type": "tool_result", "tool_use_id": call, "content": output}
    shown = {"stdout": output[:30_000], "stderr": ""}
    yield {"type": "user", "message": {"role": "user", "content": next(_SHORT)}}
    yield reply("a", {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}})
    yield {"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": shown}
    yield reply("b", {"type": "text", "text": next(_SHORT)})


def write_session(user: User, megabytes: int, longest_line_mb: int = 0) -> None:
    session, parent, turn = str(uuid.uuid4()), None, 0
    path = user.home / ".claude" / "projects" / "-project" / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        while file.tell() < megabytes * MB:
            turn += 1
            output = next(_LONG) + f"\nDB_PASSWORD={SECRET}\n" * (turn == 3)
            if turn == 5 and longest_line_mb:
                # One emoji makes Python spend four bytes on each character of a text.
                output = "🎉" + "".join(next(_LONG) for _ in range(longest_line_mb * MB // len(output)))
            for row in rows_of_turn(turn, output):
                place = {"sessionId": session, "cwd": str(user.project), "timestamp": at(turn), "parentUuid": parent}
                parent = str(uuid.uuid4())
                file.write(json.dumps({**row, **place, "uuid": parent}, ensure_ascii=False) + "\n")


def measure(user: User, *command: str) -> tuple[float, float]:
    """Prints and returns the seconds and the peak megabytes."""
    began, env = time.perf_counter(), {**user.env, "AGENTSVIEW_NO_DAEMON": "1"}
    with subprocess.Popen(
        command, cwd=user.project, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    seconds, peak = time.perf_counter() - began, used.ru_maxrss * 1024 / MB
    print(f"  {Path(command[0]).name}: {seconds:.1f} s ({used.ru_utime + used.ru_stime:.1f} s of CPU), {peak:.0f} MB")
    return seconds, peak


def import_all(user: User, sessions: int) -> tuple[float, float]:
    (user.project / ".env").write_text(f"DB_PASSWORD={SECRET}\n")
    figures = measure(user, COATCHECK, "history", "import")
    matches = json.loads(user.run("history", "search", "MASKED_DB_PASSWORD_", "--limit=999", "--json").stdout)
    if len({match["session_id"] for match in matches}) != sessions:
        sys.exit("not every session was imported and masked")
    return figures


def many_sessions() -> bool:
    print(f"{SESSIONS * SESSION_MB} MB in {SESSIONS} sessions (targets: {TARGET_RATIO} times the time, {TARGET_MB} MB)")
    with scratch_user() as user:
        for _ in range(SESSIONS):
            write_session(user, SESSION_MB)
        peer_seconds, _ = measure(user, str(PEERS / "agentsview"), "sync")
        seconds, peak = import_all(user, SESSIONS)
        print(f"  {seconds / peer_seconds:.2f} times agentsview's time. Again, with nothing new:")
        measure(user, COATCHECK, "history", "import")
    return seconds <= TARGET_RATIO * peer_seconds and peak < TARGET_MB


def huge_session() -> bool:
    print(f"One file of {HUGE_FILE_MB} MB with a line of {HUGE_LINE_MB} MB (target: {TARGET_HUGE_MB} MB)")
    with scratch_user() as user:
        # Linux counts a parent's peak memory towards that of its child, so this process must stay small.
        writer = get_context("fork").Process(target=write_session, args=(user, HUGE_FILE_MB, HUGE_LINE_MB))
        writer.start()
        writer.join()
        return import_all(user, 1)[1] < TARGET_HUGE_MB


if __name__ == "__main__":
    sys.exit(0 if all([many_sessions(), huge_session()]) else "a target was missed")
