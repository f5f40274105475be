"""`debug adapter`."""

from typing import Annotated

import typer

from coatcheck.cli.common import JsonFlag, notice, print_json
from coatcheck.cli.reading import say
from coatcheck.model import jsonio
from coatcheck.model.errors import NotFoundError
from coatcheck.sessions.programs import find_program

_LABELS = {"isolated": "profiles select", "inherited": "or with --inherit"}


def adapter(name: Annotated[str, typer.Argument(metavar="NAME")], as_json: JsonFlag = False) -> None:
    """What an agent's adapter can do, and how its protocol last fared."""
    from pathlib import Path

    from coatcheck.agents.registry import ADAPTERS, AGENT_NAMES
    from coatcheck.config import load_settings, state_folder
    from coatcheck.project.location import find_project
    from coatcheck.sessions.driven.diagnostics import last_diagnostics
    from coatcheck.sessions.profiles.setups import instances

    if name not in AGENT_NAMES:
        raise NotFoundError(f"the adapters are {', '.join(AGENT_NAMES)}")
    known = instances(load_settings(find_project(Path.cwd()), notice).settings)
    capabilities = ADAPTERS[name].load_resources().CAPABILITIES
    facts = {
        "adapter": name,
        "path": find_program(name),
        "instances": [key for key, instance in known.items() if instance.adapter == name],
        **{key: getattr(capabilities, key) for key in ("protocol", "isolated", "inherited", "cannot_exclude")},
    }
    last = last_diagnostics(state_folder(), name)
    if as_json:
        print_json({**facts, "last_generation": last})
        return
    for key, value in facts.items():
        label = _LABELS.get(key, key.replace("_", " "))
        say(f"{label:<18}{'; '.join(value) if isinstance(value, list | tuple) else value or '-'}")
    say("\nLast generation" if last else "\nIt has not been driven yet.", bold=bool(last))
    for key, value in (last or {}).items():
        say(f"{key.replace('_', ' '):<17} {value if isinstance(value, str) else jsonio.dumps_text(value)}")
