"""What every command starts from: the project, its settings and the vault."""

import os
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from coatcheck.config import LoadedSettings, load_settings, state_folder
from coatcheck.detect.values import is_weak
from coatcheck.model.errors import ConfigError
from coatcheck.model.findings import Kind, Secret, Spelling
from coatcheck.model.server_url import parse_server_url
from coatcheck.model.sessions import Project
from coatcheck.project.identity import ProjectRegistry
from coatcheck.project.location import find_project
from coatcheck.project.protection import OWN_TOKEN, Protection
from coatcheck.project.storage import StorageMasker
from coatcheck.vault.audit_log import open_exposures
from coatcheck.vault.check import check_vault
from coatcheck.vault.database import Database
from coatcheck.vault.key import KEY_VARIABLE
from coatcheck.vault.project_vault import ProjectVault
from coatcheck.vault.relabelling import mend_labels, relabelled_projects


def _to_stderr(message: str) -> None:
    print(f"coatcheck: {message}", file=sys.stderr, flush=True)


class Workspace:
    """The open vault, with the protection of the user's project, and of any other on demand."""

    def __init__(
        self, project: Project, environment: Mapping[str, str], notify: Callable[[str], None], *, watch: bool = True
    ) -> None:
        loaded = load_settings(project, notify)
        self.settings = loaded.settings
        self.home = state_folder()
        self.notify = notify
        self._environment = environment
        key = environment.get(KEY_VARIABLE)
        self._vault = (
            Database.open(self.home / "vault", key) if self.settings.vault.persist else Database.in_memory(key)
        )
        mend_labels(self._vault)
        self.projects = ProjectRegistry(self._vault)
        self.project, notices = self.projects.start_in(project)
        for notice in notices:
            notify(notice)
        self._own_secrets = [_own("COATCHECK_KEY", self._vault.key_text), _own("COATCHECK_TOKEN", self.lasting_token)]
        self._own_secrets += _store_password(self.settings.store.url)
        self._listeners: list[Callable[[Project], None]] = []
        self._lock = threading.Lock()
        self.protection = self._protect(self.project, loaded)
        self._protections = {self.project: self.protection}
        self._served = [self.project]
        if watch:
            self.protection.sources.files.start_watching()
        else:
            self.protection.sources.files.search_once()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for protection in self._protections.values():
            protection.sources.files.close()
            protection.media.close()
        self._vault.close()

    @property
    def lasting_token(self) -> str:
        """The same for as long as the vault's key is."""
        return self.sign("gateway token")

    def sign(self, *parts: str) -> str:
        return self._vault.key.digest("signature", *parts)

    def storage_masker(self, project: Project, scope: str) -> StorageMasker:
        return StorageMasker(self.protection_of(project), scope)

    def reveal(self, project: Project, masked: str) -> str:
        return self.protection_of(project).reveal(masked)

    def relabelled_projects(self) -> set[str]:
        """The ids of the projects whose stored text may hold a label with a piece of a secret in it."""
        return relabelled_projects(self._vault)

    def open_exposures(self) -> dict[str, int]:
        """How many exposures are not dealt with, by their project's id. It reads no project's files."""
        return open_exposures(self._vault)

    def check_vault(self) -> list[str]:
        """The problems of the whole vault."""
        return check_vault(self._vault)

    def on_learned(self, callback: Callable[[Project], None]) -> None:
        self._listeners.append(callback)

    def protect(self, label: str, value: str) -> None:
        """Mask one of our own tokens, which an agent's shell can print."""
        with self._lock:
            self._own_secrets.append(_own(label, value))
            for protection in self._protections.values():
                protection.add_unstored(self._own_secrets[-1])

    def work_in(self, found: Project) -> Project:
        """Opens a further project as the first was opened: its files are watched, and broken settings are an error."""
        with self._lock:
            if (known := self.projects.identify(found)) in self._protections:
                return known
            loaded = load_settings(found, self.notify)
            project, notices = self.projects.start_in(found)
            for notice in notices:
                self.notify(notice)
            self._protections[project] = self._protect(project, loaded)
            self._protections[project].sources.files.start_watching()
            self._served.append(project)
            return project

    def served_projects(self) -> list[Project]:
        """Its own, and each that it has been told to work in."""
        return list(self._served)

    def protection_of(self, project: Project) -> Protection:
        with self._lock:
            if project not in self._protections:
                protection = self._protect(self.projects.identify(project), self._settings_of(project))
                protection.sources.files.search_once()
                self._protections[project] = protection
            return self._protections[project]

    def _settings_of(self, project: Project) -> LoadedSettings:
        """What another project's history holds was masked when it was stored, so a broken file there stops nothing."""
        try:
            return load_settings(project, lambda _: None)
        except ConfigError as error:
            self.notify(f"going on without that project's settings: {error}")
            return load_settings(Project(self.home, self.home), lambda _: None)

    def _protect(self, project: Project, loaded: LoadedSettings) -> Protection:
        vault = ProjectVault(self._vault, project.id)
        protection = Protection(project, loaded, vault, self._environment, self.notify, partial(self._learned, project))
        for spelling in self._own_secrets:
            protection.add_unstored(spelling)
        return protection

    def _learned(self, project: Project) -> None:
        for listener in self._listeners:
            listener(project)


def open_workspace(
    folder: Path | None = None, notify: Callable[[str], None] = _to_stderr, *, watch: bool = True
) -> Workspace:
    """Without `watch`, the search for secret files is bounded and made once, as it is for every other project."""
    return Workspace(find_project(folder or Path.cwd()), dict(os.environ), notify, watch=watch)


def _store_password(url: str | None) -> list[Spelling]:
    # A wrong URL is reported by whatever opens the store, and must not stop masking.
    with suppress(ConfigError):
        if url and (password := parse_server_url(url).password):
            weak = is_weak(password)
            return [Spelling(password, Secret(password, "COATCHECK_STORE_PASSWORD", Kind.SECRET, OWN_TOKEN, weak))]
    return []


def _own(label: str, value: str) -> Spelling:
    return Spelling(value, Secret(value, label, Kind.SECRET, OWN_TOKEN))
