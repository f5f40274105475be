"""Which store a workspace uses, and who it is there."""

import getpass
import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from coatcheck.config.private_files import make_private_folders, wait_for_lock, write_private
from coatcheck.history.moves import follow_moves
from coatcheck.model.errors import StoreError
from coatcheck.model.server_url import ServerUrl, parse_server_url
from coatcheck.model.settings import STORE_FILE
from coatcheck.model.text import storable
from coatcheck.project.workspace import Workspace
from coatcheck.store.database import Store
from coatcheck.store.owners import Owner
from coatcheck.store.repositories import save_repositories
from coatcheck.store.sqlite import SqliteStore


def open_store(workspace: Workspace) -> Store:
    if url := workspace.settings.store.url:
        store = open_server(workspace, parse_server_url(url))
        follow_moves(workspace, store)
        save_repositories(store, workspace.project)
        return store
    file = open_file(workspace, workspace.home / STORE_FILE)
    follow_moves(workspace, file)
    return file


def open_file(workspace: Workspace, path: Path) -> SqliteStore:
    return SqliteStore(path, *_names(workspace))


def open_server(workspace: Workspace, url: ServerUrl) -> Store:
    from coatcheck.store.postgres import PostgresStore

    return PostgresStore(url, Owner(_owner_id(workspace.home), *_names(workspace)))


def _names(workspace: Workspace) -> tuple[str, str]:
    chosen = workspace.settings.store
    return storable(chosen.user or _login()), storable(chosen.machine or socket.gethostname())


def _login() -> str:
    # A container may run under a number that has no name.
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return str(os.getuid())


def _owner_id(home: Path) -> str:
    """Random, since names are neither unique nor lasting."""
    file = home / "owner"
    try:
        make_private_folders(home)
        with wait_for_lock(home):
            if not (file.exists() and file.read_text().strip()):
                write_private(file, secrets.token_hex(8) + "\n")
            return file.read_text().strip()
    except OSError as error:
        raise StoreError(f"cannot use {file}: {error.strerror}") from None
