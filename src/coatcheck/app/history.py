"""Wiring history and records to a workspace."""

from coatcheck.app.workspace import Workspace
from coatcheck.model.errors import ConfigError
from coatcheck.store.database import Store


def open_store(workspace: Workspace) -> Store:
    if workspace.settings.store.url:
        raise ConfigError("store.url is set, but this version keeps history only in its own SQLite file")
    return Store(workspace.home)
