"""The Python API."""

import logging
import os
from pathlib import Path
from typing import Self

from coatcheck.project.texts import Finding, Texts
from coatcheck.project.workspace import open_workspace

__all__ = ["Coatcheck", "Finding"]


class Coatcheck:
    """One project's secrets, with the same settings and vault as the command. Safe to share between threads.

    >>> with Coatcheck() as coatcheck:
    ...     masked = coatcheck.mask(text)
    ...     assert coatcheck.restore(masked) == text

    Failures raise `CoatcheckError`. Notices go to the logger `coatcheck`.
    """

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self._workspace = open_workspace(Path(folder), lambda notice: logging.getLogger("coatcheck").warning(notice))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._workspace.close()

    def scan(self, text: str) -> list[Finding]:
        """What `mask` would replace. Nothing is learned from the text."""
        return Texts(self._workspace).scan(text)

    def mask(self, text: str, *, session: str | None = None) -> str:
        """Replace secrets with placeholders that only this session can restore."""
        return Texts(self._workspace, session).mask([text])[0]

    def restore(self, text: str, *, session: str | None = None) -> str:
        """Put back the secrets of this session's placeholders. Any other placeholder stays."""
        return Texts(self._workspace, session).restore(text)
