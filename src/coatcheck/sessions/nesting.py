"""A launch inside another. Two gateways in a row would mask the placeholders, so the inner one undoes the outer.

Each launch leaves a record in its private folder, and names it in a variable that the agent's tools inherit.
"""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from coatcheck.config.private_files import write_private

_VARIABLE = "COATCHECK_LAUNCH"
_EARLIER = "COATCHECK_EARLIER_"


@dataclass(frozen=True, slots=True)
class RoutedCommand:
    """An agent as a launch started it."""

    digest: str
    gateway_url: str

    @classmethod
    def of(cls, agent: str | None, arguments: Sequence[str], folder: Path, gateway_url: str = "") -> "RoutedCommand":
        return cls(_digest(json.dumps([agent, list(arguments), str(folder)])), gateway_url)


@dataclass(frozen=True, slots=True, repr=False)
class Surroundings:
    """What a launch starts from."""

    env: dict[str, str]
    """Without what an outer launch has set."""
    upstreams: dict[str, str]
    """Those that were chosen for the outer launch."""
    outer: RoutedCommand | None = None
    is_untouched: bool = False
    """Whether every variable that the outer launch set still has its value."""

    def is_routed(self, agent: str, arguments: Sequence[str], folder: Path) -> bool:
        """Whether this is the outer launch's own command, which has met a launcher behind `timeout` or the like."""
        digest = RoutedCommand.of(agent, arguments, folder).digest
        return self.is_untouched and self.outer is not None and self.outer.digest == digest

    def own_arguments(self, arguments: Sequence[str]) -> tuple[str, ...]:
        """Without the options that name the outer gateway, which a user's script may have passed on."""
        url = f"{self.outer.gateway_url}/s/" if self.outer else None
        values = {index for index, word in enumerate(arguments) if url and url in word and "=" in word}
        options = {index - 1 for index in values if index and arguments[index - 1].startswith("-")}
        dropped = options | {index + 1 for index in options}
        return tuple(word for index, word in enumerate(arguments) if index not in dropped)


def read_surroundings(env: Mapping[str, str]) -> Surroundings:
    try:
        outer = json.loads(Path(env[_VARIABLE]).read_bytes())
    except (KeyError, OSError, ValueError):
        return Surroundings(dict(env), {})
    untouched = {name for name, digest in outer["set"].items() if name in env and _digest(env[name]) == digest}
    kept = {name: value for name, value in env.items() if name not in untouched and not name.startswith(_EARLIER)}
    earlier = {name: env[_EARLIER + name] for name in untouched if _EARLIER + name in env}
    command = RoutedCommand(*outer["command"]) if outer.get("command") else None
    return Surroundings(kept | earlier, outer["upstreams"], command, untouched == outer["set"].keys())


def launch_environment(
    surroundings: Surroundings, changes: Mapping[str, str], private: Path, command: RoutedCommand | None = None
) -> dict[str, str]:
    """The program's environment, with a record of how to undo the changes. A value may hold a key, so none is filed."""
    earlier = {_EARLIER + name: surroundings.env[name] for name in changes if name in surroundings.env}
    record = {
        "set": {name: _digest(value) for name, value in changes.items()},
        "upstreams": surroundings.upstreams,
        "command": command and (command.digest, command.gateway_url),
    }
    write_private(private / "launch.json", json.dumps(record))
    return {**surroundings.env, **earlier, **changes, _VARIABLE: str(private / "launch.json")}


def _digest(value: str) -> str:
    return hashlib.sha256(os.fsencode(value)).hexdigest()
