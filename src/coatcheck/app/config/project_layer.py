"""A project's file may come from a stranger's repository, so it can only add protection."""

from pathlib import PurePosixPath
from typing import get_args

from coatcheck.app.config.source import Source, join
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.settings import ToolPolicy

_LISTS = ("env_files", "secret_names", "redact_values", "enable_types", "deny_patterns", "custom_patterns")
_SWITCHES = ("vcs_identities", "one_way")
_STRICTNESS = get_args(ToolPolicy)
_REASON = "a project's file can only add protection. Set it in your own config.toml"


def additions(layer: JsonObject, user: JsonObject, source: Source) -> JsonObject:
    """What the project's file adds to the user's settings."""
    for key, value in layer.items():
        if key in _SWITCHES:
            if not value:
                raise source.error(key, f"cannot be turned off here: {_REASON}")
        elif key not in (*_LISTS, "tools"):
            field = join(key, next(iter(value))) if isinstance(value, dict) and value else key
            raise source.error(field, f"is not allowed here: {_REASON}")
    for index, glob in enumerate(layer.get("env_files", ())):
        if glob.lstrip().startswith("!"):
            raise source.error(f"env_files[{index}]", f"cannot leave files out here: {_REASON}")
        if glob.lstrip().startswith(("/", "~")) or ".." in PurePosixPath(glob.strip().replace("\\", "")).parts:
            raise source.error(f"env_files[{index}]", "must be a relative path that stays inside the project")
    return layer | {"tools": _stricter_tools(layer.get("tools", {}), user.get("tools", {}), source)}


def _stricter_tools(tools: dict[str, str], user: dict[str, str], source: Source) -> dict[str, str]:
    for glob, policy in tools.items():
        if policy == "restore":
            raise source.error(join("tools", glob), f'must be "keep" or "block" here: {_REASON}')
    return {glob: max(policy, user.get(glob, policy), key=_STRICTNESS.index) for glob, policy in tools.items()}
