"""A `coatcheck run` inside another goes straight to the provider: two gateways in a row would mask the masks."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from coatcheck.config.private_files import write_private

_VARIABLE = "COATCHECK_LAUNCH"
_EARLIER = "COATCHECK_EARLIER_"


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
    untouched = {name for name, digest in outer["set"].items() if name in env and _digest(env[name]) == digest}
    kept = {name: value for name, value in env.items() if name not in untouched and not name.startswith(_EARLIER)}
    earlier = {name: env[_EARLIER + name] for name in untouched if _EARLIER + name in env}
    return Surroundings(kept | earlier, outer["upstreams"])


def launch_environment(surroundings: Surroundings, changes: Mapping[str, str], private: Path) -> dict[str, str]:
    """The program's environment, with a note of how to undo the changes. A value may hold a key, so none is filed."""
    earlier = {_EARLIER + name: surroundings.env[name] for name in changes if name in surroundings.env}
    digests = {name: _digest(value) for name, value in changes.items()}
    note = private / "launch.json"
    write_private(note, json.dumps({"set": digests, "upstreams": surroundings.upstreams}))
    return {**surroundings.env, **earlier, **changes, _VARIABLE: str(note)}


def _digest(value: str) -> str:
    return hashlib.sha256(os.fsencode(value)).hexdigest()
