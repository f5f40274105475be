"""The folder that a shell is in after the `cd`s of its earlier calls, for a shell tool that keeps it."""

import re
from functools import lru_cache
from pathlib import Path

from coatcheck.masking.destinations.conversation import Conversation
from coatcheck.masking.destinations.surroundings import Surroundings
from coatcheck.masking.syntax import Holes, read_script
from coatcheck.masking.syntax.holes import RUN_TIME, without_markers
from coatcheck.masking.syntax.steps import Command, Script

# The tools named `bash`, `shell`, `exec_command` and `run_shell_command` start each call afresh.
_KEEPS_FOLDER = "Bash"
_CD = re.compile(r"\b(?:cd|pushd|popd)\b")
_WAS_RESET = "Shell cwd was reset to "
# The tool takes note of the folder only after a command that has succeeded.
_DID_NOT_SUCCEED = re.compile(
    r"Exit code \d|coatcheck blocked|<tool_use_error>|Command (?:running in background|timed out|did not complete)"
    r"|The user doesn't want to proceed|Permission (?:to use|for this)"
)
_MOST_MOVES = 40


def kept_folder(tool: str, conversation: Conversation, surroundings: Surroundings) -> Path:
    """After a `cd` that cannot be followed, it is taken to be back where it started."""
    folder = surroundings.folder
    # A sub-agent's shell is put back after each call.
    if tool != _KEEPS_FOLDER or conversation.is_sub_agent:
        return folder
    for target in reversed(_latest_moves(conversation)):
        # A `cd` into a folder that does not exist has failed, even if its command went on.
        if surroundings.is_folder(moved := surroundings.resolve(target, folder)):
            folder = moved
    return folder


def _latest_moves(conversation: Conversation) -> list[str]:
    """The targets since the shell was last in a known folder, newest first."""
    moves: list[str] = []
    for command, result in conversation.latest_commands(_KEEPS_FOLDER):
        if _WAS_RESET in result or len(moves) > _MOST_MOVES:
            break
        for target in (
            reversed(_moves_of(command)) if _CD.search(command) and not _DID_NOT_SUCCEED.match(result) else ()
        ):
            if target is None:
                return moves
            moves.append(target)
            if target.startswith(("/", "~")):
                return moves
    return moves


@lru_cache(maxsize=128)
def _moves_of(command: str) -> tuple[str | None, ...]:
    """None for a target that cannot be told."""
    holes = Holes()
    scripts = (step for step in read_script(without_markers(command), holes) if isinstance(step, Script))
    commands = [each for script in scripts for each in script.commands]
    substituted = holes.substituted_commands()
    own = (each for each in commands if each not in substituted and not _is_in_subshell(each))
    return tuple(_target(each) for each in own if _CD.fullmatch(each.program) and not each.wrappers)


def _is_in_subshell(command: Command) -> bool:
    group = command.group
    return command.pipe is not None or (group is not None and (group.opener == "(" or _is_in_subshell(group)))


def _target(command: Command) -> str | None:
    target = command.argv[-1] if command.argv[1:] else "-"
    return None if command.program == "popd" or target == "-" or RUN_TIME.search(target) else target
