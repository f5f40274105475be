"""Running git in a repository that an agent has written to, with none of the programs that its settings name."""

import os
import secrets
import subprocess
import threading
from pathlib import Path

from coatcheck.model.errors import CoatcheckError, describe
from coatcheck.model.limits import KIB, MIB

_SECONDS = 20
_PASSED_VARIABLES = ("PATH", "HOME", "XDG_CONFIG_HOME")
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would fetch what it lacks, through whichever command its remote names.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}


class GitError(CoatcheckError):
    """Git's own words are left out, since they may quote content."""


class Git:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._settings = {"core.fsmonitor": "", "core.hooksPath": os.devnull}

    def disarm_filters(self) -> None:
        """Even `status` runs a file's filter. No option turns them all off, so each is emptied by name."""
        names = self.run("config", "--null", "--name-only", "--get-regexp", r"^filter\.", most=MIB, fine=(0, 1))
        if len(names) > MIB:
            raise GitError("the repository's settings are too large")
        self._settings |= {os.fsdecode(name): "" for name in names.split(b"\0") if name}
        # Git takes settings from the environment only since 2.31.
        probe = self._settings["coatcheck.probe"] = secrets.token_hex(8)
        if self.run("config", "--get", "coatcheck.probe", most=MIB, fine=(0, 1)).strip() != probe.encode():
            raise GitError("the diff needs git 2.31 or later")

    def commit(self, name: str) -> str | None:
        found = self.run("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", most=KIB, fine=(0, 1))
        return found.decode().strip() or None

    def run(self, *arguments: str, most: int, fine: tuple[int, ...] = (0,), seconds: float = _SECONDS) -> bytes:
        """Its output, of which one byte more than `most` is read."""
        env = {name: os.environ[name] for name in _PASSED_VARIABLES if name in os.environ} | _VARIABLES
        env["GIT_CONFIG_COUNT"] = str(len(self._settings))
        for number, (key, value) in enumerate(self._settings.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        quiet, command = subprocess.DEVNULL, ("git", "-C", str(self._folder), *arguments)
        try:
            process = subprocess.Popen(command, env=env, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet)
        except OSError as error:
            raise GitError(f"git cannot be started: {describe(error)}") from None
        timer = threading.Timer(seconds, process.kill)
        timer.start()
        with process:
            output = process.stdout.read(most + 1) if process.stdout else b""
            if len(output) > most:
                process.kill()
        timer.cancel()
        if process.returncode not in fine and len(output) <= most:
            name = next(word for word in arguments if not word.startswith("-"))
            raise GitError(f"`git {name}` failed or took too long. `git status` in the task's folder may say why")
        return output
