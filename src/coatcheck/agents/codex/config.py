"""Codex's layers of configuration. A project's own file cannot name a provider, so it is not read."""

import base64
import tomllib
from pathlib import Path

from coatcheck.agents.arguments import find_flag, find_options, option_value
from coatcheck.agents.contract import Invocation
from coatcheck.agents.settings_files import merged, read_managed_preferences, read_toml, table
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import JsonObject

SYSTEM_FOLDER = Path("/etc/codex")
CONFIG_FLAGS = ("-c", "--config")


def home_folder(invocation: Invocation) -> Path:
    return Path(invocation.env.get("CODEX_HOME") or invocation.home / ".codex")


def user_config(invocation: Invocation) -> JsonObject:
    arguments = invocation.arguments
    home = home_folder(invocation)
    files = [read_toml(SYSTEM_FOLDER / "config.toml")]
    if not find_flag(arguments, "--ignore-user-config"):
        files.append(read_toml(home / "config.toml"))
    profile = option_value(arguments, "-p", "--profile")
    if profile:
        files.append(read_toml(home / f"{profile}.config.toml"))
    flags = [_parse_override(option.value) for option in find_options(arguments, *CONFIG_FLAGS)]
    config = merged(*files, *flags)
    # Earlier releases keep profiles in the main file.
    return merged(config, table(config, "profiles", profile or str(config.get("profile"))), *flags)


def managed_config(invocation: Invocation) -> dict[Path, JsonObject]:
    """An administrator's, by file. It beats `-c`."""
    layers = {
        path: read_toml(path) for path in (SYSTEM_FOLDER / "managed_config.toml", SYSTEM_FOLDER / "requirements.toml")
    }
    for path, preferences in read_managed_preferences("com.openai.codex", invocation.env.get("USER", "")).items():
        texts = (preferences.get(key, "") for key in ("config_toml_base64", "requirements_toml_base64"))
        layers[path] = merged(*(tomllib.loads(base64.b64decode(text).decode()) for text in texts))
    return layers


def active_provider(arguments: tuple[str, ...], config: JsonObject) -> str:
    if not find_flag(arguments, "--oss"):
        return str(config.get("model_provider", "openai"))
    provider = option_value(arguments, "--local-provider") or config.get("oss_provider")
    if not provider:
        raise LaunchError("with --oss, add --local-provider ollama or lmstudio, so that the gateway knows its upstream")
    return str(provider)


def _parse_override(override: str) -> JsonObject:
    """As Codex reads `-c a.b=value`: the value is TOML, or else plain text."""
    path, _, text = override.partition("=")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text.strip().strip("\"'")
    for key in reversed(path.strip().split(".")):
        value = {key: value}
    return table(value)
