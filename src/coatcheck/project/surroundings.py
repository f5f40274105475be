"""The project's files, repositories and vault, as the judging of destinations asks about them."""

import copy
import glob
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from coatcheck.config import PROJECT_FILE, configuration_files
from coatcheck.masking.destinations.permits import file_name
from coatcheck.masking.masker import Masker, Mode, Passage, Use
from coatcheck.model.destinations import Permit
from coatcheck.model.findings import Secret
from coatcheck.project.committed_values import CommittedValues, read_file
from coatcheck.project.git_queries import GitQueries, working_tree_of
from coatcheck.project.permits import Permits
from coatcheck.project.sources import Sources
from coatcheck.vault.destinations import StoredMentions

_MOST_MATCHES = 200
_MOST_WILD_LEVELS = 2


class ProjectSurroundings:
    """See `masking.destinations.surroundings.Surroundings`. Any thread may use it."""

    def __init__(
        self,
        root: Path,
        sources: Sources,
        permits: Permits,
        mentions: StoredMentions,
        masker: Callable[[str, Use], Masker],
    ) -> None:
        self._root, self._sources, self._permits, self._masker = root, sources, permits, masker
        self.mentions = mentions
        self._environment = sources.variables()[None]
        self._home = Path(os.path.realpath(self._environment.get("HOME") or Path.home()))
        started_in = Path(os.path.realpath(os.curdir))
        self.folder = started_in if started_in.is_relative_to(root) else root
        self._session_folders: dict[str, Path] = {}
        self._repositories: dict[Path, CommittedValues] = {}
        self._seen: set[int] = set()

    def place_session(self, scope: str, folder: Path) -> None:
        """For an agent that works in another folder than this process, such as a task's worktree."""
        self._session_folders[scope] = Path(os.path.realpath(folder))

    def of_session(self, scope: str) -> Self:
        placed = copy.copy(self)
        placed.folder = self._session_folders.get(scope, self.folder)
        return placed

    def unseen(self, session: str, texts: Iterable[str]) -> list[str]:
        """The texts that this process has not met in the session yet. Each request repeats the earlier ones."""
        new = [text for text in texts if hash((session, text)) not in self._seen]
        self._seen.update(hash((session, text)) for text in new)
        return new

    def expect(self, texts: Iterable[str]) -> None:
        """Prepare for a call that writes one of these into the project."""
        if repository := self._repository_of(self._root / PROJECT_FILE):
            repository.expect(texts)

    def resolve(self, written: str, folder: Path) -> Path:
        path = self._home / written[2:] if written == "~" or written.startswith("~/") else folder / written
        try:
            return Path(os.path.realpath(path))
        except ValueError:
            # No file can have that name, so the call will fail by itself.
            return folder / ascii(written)

    def matching(self, pattern: Path) -> list[Path]:
        if sum("*" in part or "?" in part for part in pattern.parts) > _MOST_WILD_LEVELS:
            return [pattern]
        found = islice(glob.iglob(str(pattern)), _MOST_MATCHES)  # noqa: PTH207
        return [Path(os.path.realpath(path)) for path in found] or [pattern]

    def name_of(self, path: Path) -> str:
        return file_name(path, self._root, self._home)

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(path)  # noqa: PTH112

    def read_text(self, path: Path) -> str | None:
        content = read_file(path)
        return None if content is None else content.decode(errors="replace")

    def variables(self) -> Mapping[Path | None, Mapping[str, str]]:
        return self._sources.variables()

    def is_secret_file(self, path: Path) -> bool:
        return self._sources.is_secret_file(path)

    def is_configuration(self, path: Path, new_text: str = "") -> bool:
        if path.name.lower() == PROJECT_FILE:
            return True
        for own, key in self._configuration.items():
            if f"{path}/".startswith(own):
                return not key or key in new_text or key in (self.read_text(path) or "")
        return False

    def files_holding(self, secret: Secret) -> list[Path | None]:
        sources = self._sources.of(secret.value)
        return list(dict.fromkeys(each.path for each in sources if each.path or each.name == "environment"))

    def secrets_in(self, text: str, session: str) -> list[Secret]:
        found = self._masker(session, Use.SCAN).locate([Passage(text, Mode.DECLARATION)])
        return [occurrence.spelling.secret for occurrence in found.get(0, ())]

    def would_commit(self, path: Path, new_ignore_lists: Mapping[Path, str]) -> bool:
        repository = self._repository_of(path)
        return repository is not None and repository.would_commit(path, new_ignore_lists)

    def is_committed(self, texts: Collection[str], beside: Path, likely: Iterable[Path]) -> bool:
        repository = self._repository_of(beside)
        return repository is not None and repository.holds(texts, likely)

    def permits(self, secret_id: str, label: str) -> list[Permit]:
        return self._permits.granted(secret_id, label)

    @cached_property
    def _configuration(self) -> dict[str, str]:
        return {f"{os.path.realpath(path)}/": key for path, key in configuration_files(self._root).items()}

    def _repository_of(self, path: Path) -> CommittedValues | None:
        if not (tree := working_tree_of(path)):
            return None
        return self._repositories.setdefault(tree, CommittedValues(GitQueries(tree, self._environment)))
