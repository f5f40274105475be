"""Detection as a black box, with no vault, setting or variable to help it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from coatcheck import Coatcheck, Finding

Scan = Callable[[str], list[Finding]]


@contextmanager
def isolated_scan() -> Iterator[Scan]:
    with TemporaryDirectory() as folder:
        home, project = Path(folder, "home"), Path(folder, "project")
        home.mkdir()
        project.mkdir()
        environment = {"HOME": str(home), "COATCHECK_HOME": str(home / "state")}
        with patch.dict(os.environ, environment, clear=True), Coatcheck(project) as coatcheck:
            yield coatcheck.scan
