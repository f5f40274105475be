"""Where a project's certain secrets come from: its secret files, the environment and the user's lists."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from coatcheck.config import PROJECT_FILE, USER_FILE, LoadedSettings, load_settings
from coatcheck.detect.detector import Detector
from coatcheck.detect.files import Held, HeldSecrets, SecretReader
from coatcheck.detect.known.weak import WeakValues
from coatcheck.detect.values import is_weak
from coatcheck.masking.knowledge import CONFIGURED
from coatcheck.model.errors import ConfigError
from coatcheck.model.findings import Kind, Secret, Spelling
from coatcheck.model.sessions import Project
from coatcheck.project.identity import ProjectRegistry
from coatcheck.project.secret_files.file import Role
from coatcheck.project.secret_files.search import own_parents
from coatcheck.project.secret_files.watch import SecretFiles
from coatcheck.vault.contents import Contents
from coatcheck.vault.project_vault import ProjectVault

_ADDED = "vault add"
_PROJECT_FILE_RULE = "project-file"


@dataclass(frozen=True, slots=True)
class SecretSource:
    """One place that holds a secret, such as `.env:3`, `~/.pgpass:1`, `environment`, `config.toml` or `vault add`."""

    name: str
    """A file's is its path from the project, or else from the home folder."""
    path: Path | None = None
    """That of a secret file."""
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.name}:{self.line}" if self.line else self.name


class NewSecrets(NamedTuple):
    """What the sources have come to hold."""

    own: list[Spelling]
    """The project's, which the vault keeps."""
    foreign: list[Spelling]
    """The user's or an enclosing project's, which enter the vault only once they are masked."""


class Sources:
    """One project's sources. One thread at a time may call `changes`, and any may call the rest."""

    def __init__(
        self,
        project: Project,
        loaded: LoadedSettings,
        vault: ProjectVault,
        environment: Mapping[str, str],
        detector: Detector,
        notify: Callable[[str], None],
    ) -> None:
        self._root, self._loaded, self._vault, self._notify = project.root, loaded, vault, notify
        self._environment = environment
        self.weak_values = WeakValues(project.path)
        self._reader = SecretReader(detector, loaded.settings, self.weak_values)
        self.files = SecretFiles(project.root, loaded.settings.env_files, environment, self._reader, notify)
        self._parents = own_parents(project.root)
        self._in_environment: HeldSecrets | None = None
        self._in_lists: dict[str, dict[SecretSource, None]] = {}
        self._in_files: dict[str, dict[SecretSource, None]] = {}
        self._added: tuple[int, set[str]] = (-1, set())
        self._given: set[tuple[Spelling, bool]] = set()
        self._revision = -1

    def changes(self) -> NewSecrets:
        """What is new since the last call. The first call waits for the search for files."""
        # What can fail comes first: nothing may be lost between reading a file and handing over its secrets.
        revision = self._vault.revision()
        own: list[Held] = []
        foreign = self._added_to_parents() if revision != self._revision else []
        changed, self._revision = self.files.changes(), revision
        for file in changed:
            (foreign if file.role is Role.FOREIGN else own).extend(file.secrets.held)
        if changed:
            self._index_files()
        if not self._in_environment:
            self._in_environment = self._reader.read_environment(self._environment)
            own += self._configured()
            foreign += [*self._in_environment.held, *self._configured_in_parents()]
        return NewSecrets(self._new(own, is_own=True), self._new(foreign, is_own=False))

    def of(self, value: str) -> list[SecretSource]:
        """Where the value stood at the last `changes`. Empty for one that was only found in a conversation."""
        found = [*self._in_files.get(value, ()), *self._in_lists.get(value, ())]
        if self._in_environment and any(each.spelling.secret.value == value for each in self._in_environment.held):
            found.append(SecretSource("environment"))
        if (revision := self._vault.revision()) != self._added[0]:
            self._added = revision, {secret.value for secret in Contents(self._vault).listed()}
        return [*found, SecretSource(_ADDED)] if value in self._added[1] else found

    def variables(self) -> dict[Path | None, Mapping[str, str]]:
        """All that each secret file sets, secret or not, and under None the environment."""
        return {None: self._environment} | {Path(file.path): file.secrets.variables for file in self.files.existing()}

    def is_secret_file(self, path: Path) -> bool:
        """By its name, or by the user's `env_files`. It need not exist."""
        return self.files.is_secret_file(str(path))

    def _index_files(self) -> None:
        index: dict[str, dict[SecretSource, None]] = {}
        for file in sorted(self.files.existing(), key=lambda file: (file.role is Role.FOREIGN, file.path)):
            name, path = self.files.shown(file.path), Path(file.path)
            for each in file.secrets.held:
                index.setdefault(each.spelling.secret.value, {})[SecretSource(name, path, each.line)] = None
        self._in_files = index

    def _new(self, held: list[Held], *, is_own: bool) -> list[Spelling]:
        """Each value is named after the first variable that it is the whole of, not after a URL that holds it too."""
        named: dict[str, Secret] = {}
        for each in sorted(held, key=lambda each: (bool(each.spelling.secret.reading_of), not each.is_whole)):
            secret = each.spelling.secret
            if (first := named.setdefault(secret.value, secret)).weak and not secret.weak:
                named[first.value] = secret
        spellings = (Spelling(s.text, named[s.secret.value], s.encoding) for s in (each.spelling for each in held))
        new = [spelling for spelling in dict.fromkeys(spellings) if (spelling, is_own) not in self._given]
        self._given.update((spelling, is_own) for spelling in new)
        return new

    def _configured(self) -> list[Held]:
        values = [each for each in self._loaded.settings.redact_values if each not in self._loaded.trusted_values]
        by_user = [Secret(value, Kind.SECRET, Kind.SECRET, CONFIGURED) for value in values]
        return self._listed(USER_FILE, by_user) + self._in_project_file(self._root, self._loaded, CONFIGURED)

    def _configured_in_parents(self) -> list[Held]:
        held = []
        for folder in self._parents:
            if (folder / PROJECT_FILE).is_file():
                try:
                    loaded = load_settings(Project(folder, folder), lambda _: None)
                    held += self._in_project_file(folder, loaded, _PROJECT_FILE_RULE)
                except ConfigError as error:
                    self._notify(f"going on without the values that an enclosing project lists: {error}")
        return held

    def _added_to_parents(self) -> list[Held]:
        held, projects = [], ProjectRegistry(self._vault.database)
        for folder in self._parents:
            if (project_id := projects.id_at(folder)) not in (None, self._vault.project_id):
                secrets = Contents(ProjectVault(self._vault.database, str(project_id))).listed()
                held += self._listed(f"{_ADDED} in {self.files.shown(str(folder))}", secrets)
        return held

    def _in_project_file(self, folder: Path, loaded: LoadedSettings, rule_if_trusted: str) -> list[Held]:
        """Until it is trusted, the file may be a stranger's, who must not be able to blank out words."""
        long_enough = [value for value in loaded.project_values if len(value) >= loaded.settings.min_value_length]
        secrets = [Secret(each, Kind.SECRET, Kind.SECRET, _PROJECT_FILE_RULE, is_weak(each)) for each in long_enough]
        secrets += [Secret(each, Kind.SECRET, Kind.SECRET, rule_if_trusted) for each in loaded.trusted_values]
        return self._listed(self.files.shown(str(folder / PROJECT_FILE)), secrets)

    def _listed(self, name: str, secrets: list[Secret]) -> list[Held]:
        for secret in secrets:
            self._in_lists.setdefault(secret.value, {})[SecretSource(name)] = None
        return [Held(Spelling(secret.value, secret), 0, is_whole=True) for secret in secrets if secret.value]
