"""Checking, backing up and copying the store."""

import os
import re
import tempfile
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from coatcheck.history import retention
from coatcheck.history.copying import Copied, copy_store
from coatcheck.history.recording import spooling
from coatcheck.history.scrubbing.due import finish_scrubbing
from coatcheck.history.scrubbing.scrubber import Scrubber
from coatcheck.history.stores import open_file, open_server, open_store
from coatcheck.model.errors import ConfigError, StoreError
from coatcheck.model.server_url import ServerUrl, parse_server_url
from coatcheck.model.settings import STORE_FILE
from coatcheck.project.workspace import Workspace
from coatcheck.store.check import check
from coatcheck.store.database import Store
from coatcheck.store.repositories import save_repositories
from coatcheck.store.sqlite import SqliteStore, is_foreign

LOCAL, SERVER = "local", "server"


class Checked(Struct):
    ok: bool
    problems: dict[str, list[str]]
    """For each part that was checked."""
    spooled: int
    """Items that wait on this machine."""


def check_all(workspace: Workspace) -> Checked:
    try:
        with closing(open_store(workspace)) as store:
            spooling.deliver_waiting(workspace, store)
            problems = check(store)
    except StoreError as error:
        problems = {"database": [str(error)]}
    problems["vault"] = workspace.check_vault()
    spooled = sum(len(spool.names()) for spool in spooling.every_spool(workspace))
    return Checked(not any(problems.values()), problems, spooled)


def back_up(workspace: Workspace, file: Path) -> None:
    """As a SQLite file, from either database. It appears whole or not at all."""
    if os.path.lexists(file):
        raise StoreError(f"{file} is there already, and a backup replaces nothing")
    try:
        with (
            closing(open_store(workspace)) as store,
            tempfile.TemporaryDirectory(dir=file.parent, prefix=".coatcheck-") as folder,
        ):
            draft = Path(folder) / STORE_FILE
            _bring_up_to_date(workspace, store)
            if isinstance(store, SqliteStore):
                draft.touch(mode=0o600)
                store.write_snapshot(draft)
            else:
                with closing(open_file(workspace, draft)) as target:
                    copy_store(store, target)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(file)
    except OSError as error:
        raise StoreError(f"cannot write {file}: {error.strerror}") from None


def copy(workspace: Workspace, source: str | None, target: str) -> Copied:
    """Without a source, from the store in use; or from the local one, if the target is the one in use."""
    in_use, to = _place(workspace, SERVER if workspace.settings.store.url else LOCAL), _place(workspace, target)
    origin = _place(workspace, source) if source else _place(workspace, LOCAL) if _same(in_use, to) else in_use
    if _same(origin, to):
        raise ConfigError("the source and the target are the same store")
    if isinstance(origin, Path) and not origin.is_file():
        raise StoreError(f"there is no store at {origin}")
    with closing(_open(workspace, origin)) as old, closing(_open(workspace, to)) as new:
        if _same(origin, in_use):
            spooling.deliver_waiting(workspace, old)
        if new.is_shared:
            # What this machine has learned since a text was stored must not leave with it.
            _scrub(workspace, old)
        copied = copy_store(old, new)
        if new.is_shared:
            save_repositories(new, workspace.project)
        else:
            # Nor may it come back with an old backup.
            _scrub(workspace, new)
        return copied


def _scrub(workspace: Workspace, store: Store) -> None:
    Scrubber(store, workspace).run(known_only=True)
    retention.reclaim(store)


def _bring_up_to_date(workspace: Workspace, store: Store) -> None:
    """No later scrub reaches a backup, so those that are scheduled come first."""
    spooling.deliver_waiting(workspace, store)
    finish_scrubbing(store, workspace, workspace.project)


def _place(workspace: Workspace, typed: str) -> Path | ServerUrl:
    if typed == SERVER:
        if not workspace.settings.store.url:
            raise ConfigError("no server is set: set store.url or COATCHECK_STORE_URL")
        return parse_server_url(workspace.settings.store.url)
    if typed == LOCAL:
        return (workspace.home / STORE_FILE).resolve()
    # What only looks like a URL may hold a password, and must not become a file's name.
    if "://" in typed or "password=" in typed or re.match("postgres(ql)?:", typed):
        return parse_server_url(typed, "a server")
    file = Path(typed).expanduser().resolve()
    if not file.exists() and not re.search("[./]", typed):
        raise ConfigError(f"{typed} is neither `{LOCAL}` nor `{SERVER}`. For a new file of that name, write ./{typed}")
    if is_foreign(file):
        raise StoreError(f"{file} is not a coatcheck store")
    return file


def _same(one: Path | ServerUrl, other: Path | ServerUrl) -> bool:
    return one.name == other.name if isinstance(one, ServerUrl) and isinstance(other, ServerUrl) else one == other


def _open(workspace: Workspace, place: Path | ServerUrl) -> Store:
    return open_file(workspace, place) if isinstance(place, Path) else open_server(workspace, place)
