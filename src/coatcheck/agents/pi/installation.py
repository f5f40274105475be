"""The extension that makes plain `pi` start its own gateway."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from coatcheck.agents.pi.launch import agent_folder
from coatcheck.model.errors import LaunchError

_SOURCES = Path(__file__).parent.parent
# Copies, so that they still load, and block, after coatcheck itself has been moved or removed.
_SCRIPTS = ("relay.js", "status.js", "pi/extension.js", "pi/gateway.js")
_MARK = "// Written by `coatcheck install pi`. `coatcheck uninstall pi` removes this folder.\n"


def extension_folder(env: Mapping[str, str]) -> Path:
    return agent_folder(env) / "extensions" / "coatcheck"


def is_installed(folder: Path) -> bool:
    entry = folder / "index.js"
    return entry.is_file() and entry.read_bytes().startswith(_MARK.encode())


def is_outdated(folder: Path) -> bool:
    """Whether it starts its gateway in a way that this coatcheck does not have."""
    return b'"sidecar", "pi"]' not in (folder / "index.js").read_bytes()


def install(folder: Path, coatcheck: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not is_installed(folder):
        raise LaunchError(f"{folder} holds an extension that coatcheck did not write. Move it away first")
    (folder / "pi").mkdir(parents=True, exist_ok=True)
    (folder / "index.js").write_text(
        f'{_MARK}import protect from "./pi/extension.js";\n\n'
        f"export default (pi) => protect(pi, {json.dumps([str(coatcheck), 'sidecar', 'pi'])});\n"
    )
    for script in _SCRIPTS:
        shutil.copyfile(_SOURCES / script, folder / script)


def uninstall(folder: Path) -> bool:
    """False if there was nothing of ours to remove."""
    if not is_installed(folder):
        return False
    shutil.rmtree(folder)
    return True
