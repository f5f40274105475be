"""Whether typing an agent's own name starts it behind the gateway."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from coatcheck.agents.registry import ADAPTERS
from coatcheck.config import state_folder
from coatcheck.sessions.always_on.launchers import launchers_folder
from coatcheck.sessions.always_on.shells import Meaning, meanings_in_new_shells, names_other_program
from coatcheck.sessions.programs import is_launcher

_BYPASS = re.compile(r"COATCHECK_BYPASS\W+1\b")


class PlainName(NamedTuple):
    """The verdict on one agent."""

    is_protected: bool
    reason: str


def check_plain_names(agents: Sequence[str], env: Mapping[str, str]) -> dict[str, PlainName]:
    """Only a new shell knows the user's aliases, and whether the start-up line is still reached."""
    folder = launchers_folder(state_folder())
    path = env.get("PATH", "").split(os.pathsep)
    with_launcher = [name for name in agents if (folder / name).exists()]
    fresh = {**env, "PATH": os.pathsep.join(each for each in path if each != str(folder))}
    meanings = meanings_in_new_shells(with_launcher, fresh) if with_launcher else {}
    verdicts = {}
    for name in agents:
        answers = meanings.get(name, [])
        verdict = min((_by_launcher(name, folder, each, path) for each in answers), default=None)
        verdict = verdict or _by_launcher(name, folder, None, path)
        if env.get("COATCHECK_BYPASS") == "1" or any(_BYPASS.search(each.description) for each in answers):
            verdicts[name] = PlainName(False, "the environment, an alias or a function sets COATCHECK_BYPASS=1")
        else:
            verdicts[name] = verdict if verdict.is_protected else _by_extension(name, env) or verdict
    return verdicts


def installed_extensions(env: Mapping[str, str]) -> dict[str, Path | None]:
    folders = {}
    for name, adapter in ADAPTERS.items():
        if extension := adapter.load_extension():
            folder = extension.extension_folder(env)
            folders[name] = folder if extension.is_installed(folder) else None
    return folders


def _by_launcher(name: str, folder: Path, meaning: Meaning | None, path: list[str]) -> PlainName:
    if not (folder / name).exists():
        return PlainName(False, f"run `coatcheck install {name}`")
    here = shutil.which(name, path=os.pathsep.join(path)) or ""
    in_new_shell, description = meaning or (here, "")
    if names_other_program(description.replace(in_new_shell, ""), name):
        return PlainName(False, "an alias or a function of that name leads past the launcher")
    if not is_launcher(Path(in_new_shell)):
        return PlainName(
            False, "a new shell finds the agent first: move the start-up line to the end, or install again"
        )
    if is_launcher(Path(here)):
        return PlainName(True, "by its launcher")
    if str(folder) in path:
        return PlainName(False, f"{here} comes before the launcher on this PATH")
    return PlainName(True, "by its launcher, in a new shell")


def _by_extension(name: str, env: Mapping[str, str]) -> PlainName | None:
    extension = ADAPTERS[name].load_extension()
    if not (extension and extension.is_installed(folder := extension.extension_folder(env))):
        return None
    if extension.is_outdated(folder):
        return PlainName(False, f"its extension is outdated: run `coatcheck install {name}`")
    return PlainName(True, "by its extension")
