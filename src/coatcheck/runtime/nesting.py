"""A `coatcheck run` inside another goes straight to the provider: two gateways in a row would mask the masks."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from coatcheck.runtime.private_folder import write_private

_VARIABLE = "COATCHECK_LAUNCH"


@dataclass(frozen=True, slots=True, repr=False)
class Surroundings:
    env: dict[str, str]
    """Without what an outer launch has set."""
    upstreams: dict[str, str]
    """Those that were chosen for the outer launch."""


def read_surroundings(env: Mapping[str, str]) -> Surroundings:
    try:
        outer = json.loads(Path(env[_VARIABLE]).read_bytes())
    except (KeyError, OSError, ValueError):
        return Surroundings(dict(env), {})
    untouched = {name for name, value in outer["set"].items() if env.get(name) == value}
    kept = {name: value for name, value in env.items() if name not in untouched}
    earlier = {name: value for name, value in outer["earlier"].items() if name in untouched}
    return Surroundings(kept | earlier, outer["upstreams"])


def launch_environment(surroundings: Surroundings, changes: Mapping[str, str], private: Path) -> dict[str, str]:
    """The program's environment, with a note of how to undo the changes."""
    earlier = {name: surroundings.env[name] for name in changes if name in surroundings.env}
    note = private / "launch.json"
    write_private(note, json.dumps({"set": dict(changes), "earlier": earlier, "upstreams": surroundings.upstreams}))
    return {**surroundings.env, **changes, _VARIABLE: str(note)}
