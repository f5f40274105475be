"""Gemini CLI's settings and `.env` file. A folder's own count only once the user trusts the folder."""

import sys
from dataclasses import dataclass
from pathlib import Path

from dotenv import dotenv_values

from coatcheck.agents.arguments import find_flag
from coatcheck.agents.contract import Invocation
from coatcheck.agents.settings_files import merged, read_json, table
from coatcheck.model.jsonio import JsonObject

_SYSTEM_FOLDER = "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
_READ_WHEN_UNTRUSTED = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION")


@dataclass(frozen=True, slots=True)
class GeminiConfig:
    """What Gemini CLI would start with."""

    settings: JsonObject
    env: dict[str, str]
    """The process's variables over those of the `.env` file."""
    once_trusted: JsonObject
    """The settings after the user has said yes to the folder, which restarts Gemini CLI under the same gateway."""


def config_folder(invocation: Invocation) -> Path:
    return Path(invocation.env.get("GEMINI_CLI_HOME") or invocation.home) / ".gemini"


def read_config(invocation: Invocation) -> GeminiConfig:
    system_path = Path(invocation.env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{_SYSTEM_FOLDER}/settings.json")
    defaults_path = invocation.env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system_path.with_name(
        "system-defaults.json"
    )
    user = merged(read_json(Path(defaults_path)), read_json(config_folder(invocation) / "settings.json"))
    system = read_json(system_path)
    once_trusted = merged(user, read_json(invocation.folder / ".gemini" / "settings.json"), system)
    trusted = _trusts_folder(invocation, merged(user, system))
    settings = once_trusted if trusted else merged(user, system)
    return GeminiConfig(settings, {**_env_file(invocation, settings, trusted), **invocation.env}, once_trusted)


def _trusts_folder(invocation: Invocation, settings: JsonObject) -> bool:
    stated = invocation.env.get("GEMINI_CLI_TRUST_WORKSPACE")
    if stated == "false" or invocation.env.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    unasked = table(settings, "security", "folderTrust").get("enabled") is False
    if stated == "true" or unasked or find_flag(invocation.arguments, "--skip-trust"):
        return True
    path = invocation.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or config_folder(invocation) / "trustedFolders.json"
    rules = [
        (len(rule), level)
        for rule, level in read_json(Path(path)).items()
        if invocation.folder.is_relative_to((Path(rule).parent if level == "TRUST_PARENT" else Path(rule)).resolve())
    ]
    return bool(rules) and max(rules)[1] in ("TRUST_FOLDER", "TRUST_PARENT")


def _env_file(invocation: Invocation, settings: JsonObject, trusted: bool) -> dict[str, str]:
    """Only the nearest file is read."""
    home = config_folder(invocation).parent
    skips_plain = table(settings, "advanced").get("ignoreLocalEnv") or find_flag(invocation.arguments, "--ignore-env")
    paths = []
    for folder in (invocation.folder, *invocation.folder.parents, home):
        paths += [folder / ".gemini" / ".env"] if trusted else []
        paths += [folder / ".env"] if folder == home or not skips_plain else []
    try:
        values = dotenv_values(next((path for path in paths if path.is_file()), ""), interpolate=False)
    except (OSError, ValueError):
        return {}  # As Gemini CLI does.
    return {name: value for name, value in values.items() if value and (trusted or name in _READ_WHEN_UNTRUSTED)}
