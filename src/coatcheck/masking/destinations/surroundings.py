"""What judging a destination needs to know of the project and the machine. `project` provides it."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Protocol

from coatcheck.model.destinations import Permit
from coatcheck.model.findings import Secret


class Mentions(Protocol):
    """A lasting set of statements about who named a host."""

    def add(self, mentions: Collection[tuple[str, ...]]) -> None: ...

    def __contains__(self, mention: tuple[str, ...]) -> bool: ...


class Surroundings(Protocol):
    """Any method may read files or start git. The paths that they take and return are resolved."""

    @property
    def folder(self) -> Path:
        """Where the agent's tools start."""

    @property
    def mentions(self) -> Mentions: ...

    def resolve(self, written: str, folder: Path) -> Path:
        """The file that a call means, with `~` and links followed."""

    def matching(self, pattern: Path) -> list[Path]:
        """The files that a shell's wildcards stand for, or else the pattern itself."""

    def name_of(self, path: Path) -> str:
        """Its path from the project, or else from the home folder."""

    def is_folder(self, path: Path) -> bool: ...

    def read_text(self, path: Path) -> str | None: ...

    def variables(self) -> Mapping[Path | None, Mapping[str, str]]:
        """Those of each secret file, and under None those of the environment."""

    def is_secret_file(self, path: Path) -> bool: ...

    def is_configuration(self, path: Path, new_text: str = "") -> bool:
        """Whether a change to it could change what coatcheck protects."""

    def files_holding(self, secret: Secret) -> list[Path | None]:
        """The secret files that hold it, and None if the environment does."""

    def secrets_in(self, text: str, session: str) -> list[Secret]:
        """The known values and shaped tokens in a text."""

    def would_commit(self, path: Path, new_ignore_lists: Mapping[Path, str]) -> bool:
        """Whether git would, once these lines have been added to these `.gitignore` files."""

    def is_committed(self, texts: Collection[str], beside: Path, likely: Iterable[Path]) -> bool:
        """Whether the repository that `beside` is in holds one of the texts, in its last commit or its next."""

    def permits(self, secret_id: str, label: str) -> list[Permit]: ...
