"""Telling a team's server which repository each of the user's projects is, since its path differs between machines."""

import re
from contextlib import suppress
from pathlib import Path

from coatcheck.model.errors import StoreError
from coatcheck.model.sessions import Project, stable_id
from coatcheck.model.text import storable
from coatcheck.store import checkouts
from coatcheck.store.database import Store

_REMOTE = re.compile(r'^[ \t]*\[remote "([^"\n]*)"\].*\n(?:(?![ \t]*\[).*\n)*?[ \t]*url[ \t]*=(.*)', re.MULTILINE)
_LOGIN_AND_HOST = re.compile(r"\A(?:[\w+]+://[^/]*|[^/]*:)")


def save_repositories(store: Store, project: Project) -> None:
    """This project's, which may have changed, and those of folders that came by an import, a copy or the spool."""
    # A role that may only read must still be able to. Without its repository, a project is known by its path.
    with suppress(StoreError):
        with store.reading() as db:
            saved = checkouts.repositories(db)
            paths = checkouts.in_use(db) - saved.keys() | {storable(str(project.path))}
        found = {path: repository_id(Path(path)) for path in paths}
        if not found.items() <= saved.items():
            with store.writing() as db:
                checkouts.save(db, found)


def repository_id(path: Path) -> str | None:
    """From the remote's path alone: people reach one host by different protocols, logins and aliases."""
    remotes: dict[str, str] = {}
    with suppress(OSError):
        # The project of a bare repository's worktree is the repository itself.
        config = path / "config" if (path / "HEAD").is_file() else path / ".git/config"
        remotes = dict(_REMOTE.findall(config.read_text(errors="replace"))) if config.is_file() else {}
    # Where each person has a fork, that is `origin`, and what they share is `upstream`.
    url = remotes.get("upstream") or remotes.get("origin") or next(iter(remotes.values()), "")
    name = _LOGIN_AND_HOST.sub("", url.strip().strip('"')).lower().strip("/").removesuffix(".git").rstrip("/")
    return stable_id("repository", name) if name else None
