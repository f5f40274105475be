"""Running the installed command as a user would, in a cleared environment."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

COATCHECK = str(Path(sys.executable).with_name("coatcheck"))


def require(available, reason):
    """Skip a test whose real part is not installed. In CI that is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@dataclass
class User:
    """A person with an empty home and one project folder."""

    folder: Path
    extra_env: dict = field(default_factory=dict)

    def __post_init__(self):
        self.home, self.project = self.folder / "home", self.folder / "project"
        self.state = self.home / "state"
        self.home.mkdir(parents=True, exist_ok=True)
        self.project.mkdir(exist_ok=True)

    @property
    def env(self):
        path = f"{Path(COATCHECK).parent}:/usr/local/bin:/usr/bin:/bin"
        return {"PATH": path, "HOME": str(self.home), "COATCHECK_HOME": str(self.state), **self.extra_env}

    def configure(self, toml):
        self.state.mkdir(mode=0o700, exist_ok=True)
        (self.state / "config.toml").write_text(toml)

    def run(self, *arguments, stdin=""):
        """Text in gives text out, and bytes give bytes."""
        return subprocess.run(
            [COATCHECK, *map(str, arguments)],
            cwd=self.project,
            env=self.env,
            input=stdin,
            capture_output=True,
            text=isinstance(stdin, str),
            timeout=120,
        )
