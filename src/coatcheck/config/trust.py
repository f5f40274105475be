"""Which projects' files the user has accepted: for each project, with its worktrees, a digest of the content."""

import hashlib
from pathlib import Path

from coatcheck.model.sessions import Project, stable_id

TRUSTED_FOLDER = "trusted"


class TrustedFiles:
    """The project files that the user has trusted, each for as long as its content stays the same."""

    def __init__(self, state_folder: Path) -> None:
        self._folder = state_folder / TRUSTED_FOLDER

    def trusts(self, project: Project, content: bytes) -> bool:
        try:
            return self._record_of(project).read_bytes() == _digest(content)
        except FileNotFoundError:
            return False

    def trust(self, project: Project, content: bytes) -> None:
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._record_of(project).touch(mode=0o600)
        self._record_of(project).write_bytes(_digest(content))

    def revoke(self, project: Project) -> bool:
        """Whether any content of its file was trusted."""
        was_trusted = self._record_of(project).exists()
        self._record_of(project).unlink(missing_ok=True)
        return was_trusted

    def _record_of(self, project: Project) -> Path:
        return self._folder / stable_id("trusted", str(project.path))


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
