"""Detection as a black box, with no vault, setting or variable to help it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol
from unittest.mock import patch

from coatcheck import Finding
from coatcheck.project.texts import Texts
from coatcheck.project.workspace import open_workspace


class Scan(Protocol):
    def __call__(self, text: str, producer: str = "") -> list[Finding]: ...


@contextmanager
def isolated_scan() -> Iterator[Scan]:
    with TemporaryDirectory() as folder:
        home, project = Path(folder, "home"), Path(folder, "project")
        home.mkdir()
        project.mkdir()
        environment = {"HOME": str(home), "COATCHECK_HOME": str(home / "state")}
        with patch.dict(os.environ, environment, clear=True), open_workspace(project) as workspace:
            yield Texts(workspace).scan
