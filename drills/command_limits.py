"""The commands' limits on files and texts."""

import json
import os
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from drills.caps import FAR_OVER, LARGE, MEMORY_BYTES, MIB, REFUSAL_CPU_SECONDS, prose
from drills.scene import scene
from drills.trial import Trial
from tests.agents.transcripts.writers import claude_rows, encode
from tests.support.cli import COATCHECK, User

_INPUT = "input.txt"


@dataclass(frozen=True)
class Limit:
    name: str
    stated: int
    wording: str
    prepare: Callable[[User, int], list[str]]
    """Makes an input of that size, and gives the command's arguments. The file `_INPUT` is standard input."""
    far_over: int = FAR_OVER
    refusal: int = 2
    """The exit code. It is 0 where the rest of the work goes on."""


def _write(path: Path, size: int, head: bytes = b"") -> str:
    """Past the largest limit the file is a hole, which takes no room."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.write_bytes(head + prose(min(size, LARGE + MIB) - len(head)))
    os.truncate(path, size)
    return str(path)


def _with_file(name: str, head: bytes, *arguments: str) -> Callable[[User, int], list[str]]:
    def prepare(user: User, size: int) -> list[str]:
        _write(user.folder / name, size, head)
        return list(arguments)

    return prepare


def _task_text(user: User, size: int) -> list[str]:
    _write(user.project / _INPUT, size)
    task = user.run("task", "create", "Drill", "--planner", "codex", "--implementer", "claude").stdout.strip()
    return ["task", "send", task, "-"]


def _profile(*selection: str) -> list[str]:
    return ["profile", "save", "drill", "--instance", "claude", *selection]


def _skill(user: User, files: int, size: int) -> list[str]:
    head = b"---\nname: skill\ndescription: A drill\n---\n"
    _write(user.project / "skill" / "SKILL.md", len(head), head)
    _write(user.project / "skill" / "data", size - len(head))
    for number in range(files - 2):
        (user.project / "skill" / str(number)).touch()
    return _profile("--skill", str(user.project / "skill"))


def _transcript(user: User, size: int) -> list[str]:
    *rows, last = map(encode, claude_rows(["Hello"]))
    head, _, tail = last.partition(b"done")
    before, path = b"\n".join([*rows, b""]), user.project / "session.jsonl"
    _write(path, len(before) + size - len(tail) - 1, before + head)
    with path.open("ab") as file:
        file.write(tail + b"\n")
    return ["history", "import", str(path)]


def _search(_: User, size: int) -> list[str]:
    return ["history", "search", json.dumps("x" * (size - 2))]


_IN_PROJECT = f"project/{_INPUT}"
LIMITS = (
    Limit("a file to scan", LARGE, "64 MiB", _with_file(_IN_PROJECT, b"", "scan", _INPUT)),
    Limit("the input of mask", LARGE, "64 MiB", _with_file(_IN_PROJECT, b"", "mask")),
    Limit("the input of restore", LARGE, "64 MiB", _with_file(_IN_PROJECT, b"", "restore")),
    Limit("config.toml", MIB, "1 MiB", _with_file("home/state/config.toml", b"# ", "mask")),
    Limit(".coatcheck.toml", MIB, "1 MiB", _with_file("project/.coatcheck.toml", b"# ", "mask")),
    Limit("a .env file", MIB, "1 MiB", _with_file("project/.env", b"# ", "mask"), refusal=0),
    Limit("a task's text", 64 * 1024, "64 KiB", _task_text),
    Limit(
        "a context file",
        MIB,
        "1,048,576 bytes",
        lambda user, size: _profile("--context", _write(user.project / "a", size)),
    ),
    Limit("a skill's size", LARGE, "64 MiB", lambda user, size: _skill(user, 2, size)),
    Limit("a skill's files", 2048, "2,048", lambda user, size: _skill(user, size, 100), far_over=5000),
    Limit("a transcript's line", LARGE, "64 MiB", _transcript, far_over=4 * LARGE, refusal=0),
    Limit("a search", 2000, "2,000", _search, far_over=100_000),
)


def run(trial: Trial, limit: Limit) -> None:
    code, said = _outcome(limit, limit.far_over, f"--cpu={REFUSAL_CPU_SECONDS}")
    trial.expect(code == limit.refusal and limit.wording in said, f"{limit.name}, far over: exit {code}, {said!r}")
    if not (trial.short and limit.stated == LARGE):
        code, said = _outcome(limit, limit.stated)
        trial.expect(code == 0 and limit.wording not in said, f"{limit.name}, at the limit: exit {code}, {said!r}")


def _outcome(limit: Limit, size: int, *caps: str) -> tuple[int, str]:
    with scene() as (user, _), ExitStack() as stack:
        (user.project / _INPUT).touch()
        command = ["prlimit", f"--data={MEMORY_BYTES}", *caps, COATCHECK, *limit.prepare(user, size)]
        stdin = stack.enter_context((user.project / _INPUT).open("rb"))
        done = subprocess.run(command, cwd=user.project, env=user.env, stdin=stdin, capture_output=True, timeout=600)
    return done.returncode, (done.stdout[-300:] + done.stderr[-500:]).decode(errors="replace")
