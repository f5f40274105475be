"""The text of a launcher, and where launchers are kept."""

import os
import re
import shlex
import sys
from pathlib import Path

from coatcheck.agents.adapter import INFORMING_FLAGS, Adapter
from coatcheck.sessions.programs import find_program

RECORD = ".coatcheck-installed.json"
"""Lists what `install` changed. By it a launcher also knows a folder of launchers when it searches `PATH`."""

_TEMPLATE = Path(__file__).with_name("launcher.sh")


def launchers_folder(home: Path) -> Path:
    return home / "bin"


def own_command() -> Path:
    """Links are not followed: the one that an installer puts on `PATH` outlasts upgrades."""
    return Path(sys.argv[0]).absolute()


def launcher_text(adapter: Adapter, home: Path) -> str:
    agent = find_program(adapter.name)
    # An editor does not have the shell's variables, and must use the same vault.
    state = f'[ -n "${{COATCHECK_HOME-}}" ] || export COATCHECK_HOME={shlex.quote(str(home))}'
    fields = {
        "NAME": adapter.name,
        "RECORD": RECORD,
        "FOLDER": shlex.quote(str(agent.parent) if agent else ""),
        "LOCAL": _local_cases(adapter),
        "STATE": state if os.environ.keys() & {"COATCHECK_HOME", "XDG_DATA_HOME"} else "",
        "COATCHECK": shlex.quote(str(own_command())),
    }
    return re.sub("@([A-Z]+)@", lambda field: fields[field[1]], _TEMPLATE.read_text())


def _local_cases(adapter: Adapter) -> str:
    """The branches of a `case` on the first argument. Each succeeds if the arguments reach no model."""
    seconds: dict[str, list[str]] = {}
    for first, _, second in (command.partition(" ") for command in adapter.local_commands):
        seconds.setdefault(first, []).append(second or "*")
    cases = [
        f"  {first}) case ${{2-}} in {'|'.join(words)}) ;; *) false ;; esac ;;" for first, words in seconds.items()
    ]
    return "\n".join([f"  {'|'.join(INFORMING_FLAGS)}) [ $# = 1 ] ;;", *cases])
