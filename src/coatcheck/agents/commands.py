"""Telling which agent a command line starts, however its program is named."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from coatcheck.agents.registry import ADAPTERS
from coatcheck.model.errors import LaunchError

# These pass on their environment, and the arguments that follow the program's name.
_RUNNERS = ("npx", "bunx", "pnpx", "pnpm", "yarn", "node", "bun", "nice", "nohup", "time", "timeout", "caffeinate")
_OPAQUE_RUNNERS = ("env", "sudo", "npm")


@dataclass(frozen=True, slots=True)
class AgentCommand:
    """A command line, split where the agent's own arguments begin. `agent` is None for any other program."""

    agent: str | None
    program: tuple[str, ...]
    """The words up to the agent's name, such as `npx -y @openai/codex`."""
    arguments: tuple[str, ...]

    @property
    def other_folder(self) -> Path | None:
        """Where the arguments tell the agent to work. The secrets that it will meet are that project's."""
        named = ADAPTERS[self.agent].other_folder(self.arguments) if self.agent else None
        return Path(named) if named and Path(named).is_dir() else None


def parse_command(words: Sequence[str], executable: Path) -> AgentCommand:
    agent, end = agent_named(words[0]) or agent_named(str(executable.resolve())), 1
    runner = Path(words[0]).name
    if not agent and runner in _RUNNERS + _OPAQUE_RUNNERS:
        agent, end = _find_agent(words)
        if agent and runner in _OPAQUE_RUNNERS:
            raise LaunchError(
                f"`{runner}` can change {agent}'s variables or arguments, so that it would bypass the gateway. "
                f"Put `{runner}` before `coatcheck`, or name {agent} directly"
            )
    return AgentCommand(agent, tuple(words[:end]), tuple(words[end:]))


def _find_agent(words: Sequence[str]) -> tuple[str | None, int]:
    for index, word in enumerate(words[1:], start=1):
        if word.endswith((".js", ".mjs", ".cjs", ".ts")) or word.startswith(("/", "./")):
            return (agent, index + 1) if (agent := agent_named(word)) else (None, 1)
        is_package_option = word.startswith("-") or words[index - 1] in ("-p", "--package")
        if not is_package_option and (agent := agent_named(word)):
            return agent, index + 1
    return None, 1


def agent_named(word: str) -> str | None:
    name = Path(word).name.removesuffix(".exe")
    if name in ADAPTERS:
        return name
    return next((agent for agent, adapter in ADAPTERS.items() if re.search(adapter.installed_at, word)), None)
