"""Finding a program on `PATH`, past the launchers that `coatcheck install` puts in front of the agents."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

LAUNCHER_HEADER = "#!/bin/sh\n# A launcher that `coatcheck install` wrote."


def find_program(name: str, path: str | None = None) -> Path | None:
    """As `shutil.which`. A launcher stands for the agent of its name, since it would start a second gateway."""
    found = shutil.which(name, path=path)
    if found and is_launcher(Path(found)):
        agent = Path(found).resolve().name
        folders = (os.environ.get("PATH", os.defpath) if path is None else path).split(os.pathsep)
        candidates = filter(None, (shutil.which(agent, path=folder) for folder in folders))
        found = next((each for each in candidates if not is_launcher(Path(each))), None)
    return Path(found).absolute() if found else None


def is_launcher(program: Path) -> bool:
    with suppress(OSError), program.open("rb") as file:
        return file.read(len(LAUNCHER_HEADER)) == LAUNCHER_HEADER.encode()
    return False
