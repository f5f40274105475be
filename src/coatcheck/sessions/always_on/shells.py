"""bash, zsh and fish: their start-up files, the line that goes there, and what a name means in a new shell."""

import os
import pwd
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from coatcheck.agents.commands import agent_named

_MARK = "# added by `coatcheck install`"

_SHELLS = ("bash", "zsh", "fish")
_SECONDS_TO_START = 15
_SEPARATOR = "--coatcheck--"

# Version managers put their own folder first whenever they switch, so once at start-up is not enough.
_POSIX_SCRIPT = """\
# Keeps coatcheck's launchers first on PATH.
_coatcheck_path() {{
  set -- "$?"
  case $PATH in {folder}:*) ;; *) export PATH={folder}:"$PATH" ;; esac
  return "$1"
}}
if [ -n "${{ZSH_VERSION-}}" ]; then
  autoload -Uz add-zsh-hook && add-zsh-hook precmd _coatcheck_path && add-zsh-hook chpwd _coatcheck_path
elif [ -n "${{BASH_VERSION-}}" ]; then
  case ${{PROMPT_COMMAND-}} in *_coatcheck_path*) ;; *) PROMPT_COMMAND="${{PROMPT_COMMAND-}}
_coatcheck_path" ;; esac
fi
_coatcheck_path
"""
_FISH_SCRIPT = """\
# Keeps coatcheck's launchers first on PATH.
function _coatcheck_path --on-variable PATH
    test "$PATH[1]" = {folder}; or set -gx PATH {folder} $PATH
end
_coatcheck_path
"""


class Meaning(NamedTuple):
    """What a name means in one shell."""

    path: str
    description: str = ""
    """The shell's own words, which give an alias or a function in full, and the value of `COATCHECK_BYPASS`."""


def path_scripts(launchers: Path) -> dict[Path, str]:
    """The scripts that the start-up lines load, by path."""
    return {
        launchers / ".path.sh": _POSIX_SCRIPT.format(folder=shlex.quote(str(launchers))),
        launchers / ".path.fish": _FISH_SCRIPT.format(folder=_fish_quote(str(launchers))),
    }


def startup_lines(launchers: Path, env: Mapping[str, str]) -> dict[Path, str]:
    """The line for each start-up file of the user's own shell, and of any other shell that they have set up."""
    own = Path(user_shell(env)).name
    files = [
        file
        for shell, files in _startup_files(env).items()
        for file in files
        if shell == own or files[0].exists() or file.exists() or (shell == "bash" and own not in _SHELLS)
    ]
    return {file: startup_line(launchers, file) for file in files}


def user_shell(env: Mapping[str, str]) -> str:
    with suppress(KeyError):
        return env.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell
    return "bash"


def names_other_program(definition: str, agent: str) -> bool:
    """Whether an alias or a function runs the agent by a path or a package's name, and so past its launcher."""
    return any(word != agent and agent_named(word) == agent for word in re.split(r"""[\s'"`=;]+""", definition))


def meanings_in_new_shells(names: Sequence[str], env: Mapping[str, str]) -> dict[str, list[Meaning]]:
    """A shell that does not answer adds none. bash is asked twice, since at login it reads other files."""
    shell = user_shell(env) if Path(user_shell(env)).name in _SHELLS else "bash"
    describe = "which" if Path(shell).name == "zsh" else "type"
    bypass = "echo COATCHECK_BYPASS=$COATCHECK_BYPASS"
    script = "".join(
        f"echo '{_SEPARATOR}{name}'; /bin/sh -c 'command -v {name} || echo; {bypass}'; {describe} {name}; "
        for name in names
    )
    meanings: dict[str, list[Meaning]] = {}
    for flags in ("-ic", "-lic") if Path(shell).name == "bash" else ("-ic",):
        for answer in _output_of([shell, flags, script], env).split(_SEPARATOR)[1:]:
            name, path, description = f"{answer}\n\n".split("\n", 2)
            meanings.setdefault(name, []).append(Meaning(path, description))
    return meanings


def _output_of(command: list[str], env: Mapping[str, str]) -> str:
    try:
        # In a session of its own, or an interactive shell would take the terminal.
        return subprocess.run(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS_TO_START,
            start_new_session=True,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _zsh_folder(env: Mapping[str, str]) -> Path:
    """zsh is asked, since `ZDOTDIR` is mostly set in a `.zshenv`, and need not be exported."""
    zsh = user_shell(env) if Path(user_shell(env)).name == "zsh" else shutil.which("zsh", path=env.get("PATH"))
    output = _output_of([zsh, "-c", f'print -rn -- "{_SEPARATOR}${{ZDOTDIR-}}{_SEPARATOR}"'], env) if zsh else ""
    answers = output.split(_SEPARATOR)[1:-1]
    return Path((answers[0] if answers else env.get("ZDOTDIR")) or Path.home())


def _startup_files(env: Mapping[str, str]) -> dict[str, list[Path]]:
    home = Path.home()
    # A login shell, as on macOS or over ssh, reads the first of these in place of .bashrc.
    logins = (home / name for name in (".bash_profile", ".bash_login"))
    return {
        "bash": [home / ".bashrc", next((file for file in logins if file.exists()), home / ".profile")],
        "zsh": [_zsh_folder(env) / ".zshrc"],
        "fish": [Path(env.get("XDG_CONFIG_HOME") or home / ".config") / "fish" / "config.fish"],
    }


def startup_line(launchers: Path, file: Path) -> str:
    """It does no harm on another machine that shares the file."""
    is_fish = file.suffix == ".fish"
    script, quote = (launchers / ".path.fish", _fish_quote) if is_fish else (launchers / ".path.sh", shlex.quote)
    in_home = script.is_relative_to(Path.home())
    path = f'"$HOME"/{quote(str(script.relative_to(Path.home())))}' if in_home else quote(str(script))
    line = f"test ! -r {path}; or source {path}" if is_fish else f"[ ! -r {path} ] || . {path}"
    return f"{line}  {_MARK}"


def _fish_quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
