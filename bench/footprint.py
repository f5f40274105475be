"""Start-up time, and memory over a long day."""

import time
from statistics import median

from bench import subjects
from bench.conversations import Conversation, env_file
from coatcheck.gateway.memory import IDLE_SECONDS
from tests.support.cli import User

ROUNDS = 7
FILES = 100_000
TURNS = 2000
_FILES_PER_FOLDER = 20
_TURNS_PER_CONVERSATION = 100


def _seconds_to_launch(user: User) -> float:
    """The stand-in for Claude Code only prints the time."""
    agent = user.home / "claude"
    agent.write_text("#!/bin/sh\nexec date +%s.%N\n")
    agent.chmod(0o700)

    def once() -> float:
        began = time.time()
        return float(user.run("run", agent).stdout) - began

    return median(once() for _ in range(ROUNDS))


def _seconds_for_help(user: User) -> float:
    began = time.perf_counter()
    user.run("--help")
    return time.perf_counter() - began


def _start_up() -> None:
    with subjects.scratch_user() as user:
        (user.project / ".env").write_text(env_file())
        print(f"--help: {median(_seconds_for_help(user) for _ in range(ROUNDS)):.2f} s")
        print(f"Until the agent is launched: {_seconds_to_launch(user):.2f} s")
        for number in range(FILES):
            group = number // _FILES_PER_FOLDER
            folder = user.project / str(group // 100) / str(group)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.py").touch()
        print(f"The same among {FILES:,} files: {_seconds_to_launch(user):.2f} s")


def _memory() -> None:
    with subjects.no_gateway() as direct, subjects.coatcheck(direct, env_file()) as ours:
        ours.settle()
        sizes = {0: ours.megabytes()}
        for turn in range(TURNS):
            if turn % _TURNS_PER_CONVERSATION == 0:
                conversation = Conversation(50_000, turn)
            conversation.extend()
            ours.seconds_for(conversation.body(), conversation.session)
            if turn + 1 in (1, *range(0, TURNS + 1, TURNS // 4)):
                ours.settle()
                time.sleep(IDLE_SECONDS + 5)
                sizes[turn + 1] = ours.megabytes()
        print("Idle memory after turns:", ", ".join(f"{turns}: {size:.0f} MB" for turns, size in sizes.items()))


def main() -> None:
    _start_up()
    _memory()


if __name__ == "__main__":
    main()
