"""Claude Code's layers of settings. Their `env` tables beat the process's own variables."""

import json
from pathlib import Path

from coatcheck.agents.arguments import find_flag, option_value
from coatcheck.agents.contract import Invocation
from coatcheck.agents.settings_files import merged, parse_json, read_json, read_managed_preferences, table
from coatcheck.model.errors import LaunchError
from coatcheck.model.jsonio import Json, JsonObject

MANAGED_FOLDERS = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))


def variables(settings: JsonObject) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else json.dumps(value) for name, value in table(settings, "env").items()
    }


def flag_settings(invocation: Invocation) -> JsonObject:
    """The user's own `--settings`, which is JSON or a file's name."""
    value = option_value(invocation.arguments, "--settings")
    if value is None:
        return {}
    if value.lstrip().startswith("{"):
        try:
            return table(parse_json(value))
        except ValueError:
            raise LaunchError("the value of --settings is not valid JSON") from None
    path = invocation.folder / value
    if path.parent.parent == invocation.private.parent:
        return {}  # An earlier launch's, from the resume command that Claude Code prints at exit.
    if not path.exists():
        raise LaunchError(f"the --settings file {path} does not exist")
    return read_json(path)


def user_settings(invocation: Invocation) -> JsonObject:
    return read_json(_config_folder(invocation) / "settings.json") if _loads(invocation, "user") else {}


def user_variables(invocation: Invocation) -> dict[str, str]:
    return {**invocation.env, **variables(_state(invocation)), **variables(user_settings(invocation))}


def project_variables(invocation: Invocation) -> dict[str, str]:
    return variables(_project_settings(invocation))


def chosen(invocation: Invocation, key: str, *, with_project: bool) -> Json:
    """One setting, from the highest layer that has it."""
    layers = [
        user_settings(invocation),
        _project_settings(invocation) if with_project else {},
        flag_settings(invocation),
    ]
    return merged(*layers, *_managed_settings(invocation).values()).get(key)


def is_on(value: str | None) -> bool:
    return (value or "").strip().lower() in ("1", "true", "yes", "on")


def _project_settings(invocation: Invocation) -> JsonObject:
    names = (("project", "settings.json"), ("local", "settings.local.json"))
    return merged(
        *(read_json(invocation.folder / ".claude" / name) for source, name in names if _loads(invocation, source))
    )


def managed_variables(invocation: Invocation) -> dict[Path, dict[str, str]]:
    """An administrator's, by file. They beat `--settings` too."""
    return {path: variables(layer) for path, layer in _managed_settings(invocation).items()}


def _managed_settings(invocation: Invocation) -> dict[Path, JsonObject]:
    paths = [_config_folder(invocation) / "remote-settings.json"]
    for folder in MANAGED_FOLDERS:
        paths += [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/[!.]*.json"))]
    settings = {path: read_json(path) for path in paths}
    return settings | read_managed_preferences("com.anthropic.claudecode", invocation.env.get("USER", ""))


def trusts_folder(invocation: Invocation) -> bool:
    """Claude Code asks about a folder only when it is interactive."""
    if find_flag(invocation.arguments, "-p", "--print") or not invocation.on_terminal:
        return True
    projects = table(_state(invocation), "projects")
    folders = (invocation.folder, *invocation.folder.parents)
    return any(table(projects, str(folder)).get("hasTrustDialogAccepted") for folder in folders)


def _loads(invocation: Invocation, source: str) -> bool:
    sources = option_value(invocation.arguments, "--setting-sources")
    return sources is None or source in map(str.strip, sources.split(","))


def _config_folder(invocation: Invocation) -> Path:
    return Path(invocation.env.get("CLAUDE_CONFIG_DIR") or invocation.home / ".claude")


def _state(invocation: Invocation) -> JsonObject:
    try:
        return read_json(Path(invocation.env.get("CLAUDE_CONFIG_DIR") or invocation.home) / ".claude.json")
    except LaunchError:
        return {}  # Claude Code rewrites this file all the time, and repairs it by itself.
