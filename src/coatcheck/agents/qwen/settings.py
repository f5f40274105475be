"""Qwen Code's settings."""

import sys
from pathlib import Path

from coatcheck.agents.contract import Invocation
from coatcheck.agents.settings_files import merged, read_json
from coatcheck.model.jsonio import JsonObject

SYSTEM_VARIABLE = "QWEN_CODE_SYSTEM_SETTINGS_PATH"

_SYSTEM_FOLDER = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"


def home_folder(invocation: Invocation) -> Path:
    chosen = invocation.env.get("QWEN_HOME")
    return invocation.folder / Path(chosen).expanduser() if chosen else invocation.home / ".qwen"


def system_path(invocation: Invocation) -> Path:
    return Path(invocation.env.get(SYSTEM_VARIABLE) or f"{_SYSTEM_FOLDER}/settings.json")


def read_settings(invocation: Invocation, *, with_project: bool) -> JsonObject:
    project = [invocation.folder / ".qwen" / "settings.json"] if with_project else []
    return merged(*map(read_json, (home_folder(invocation) / "settings.json", *project, system_path(invocation))))
