"""Reading the agents' own settings. A file that cannot be read may hide a route, so it stops the launch."""

import json
import plistlib
import re
import tomllib
from collections.abc import Callable
from pathlib import Path

from coatcheck.model.errors import LaunchError, describe
from coatcheck.model.jsonio import Json, JsonObject

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_MANAGED_PREFERENCES = Path("/Library/Managed Preferences")


def read_json(path: Path) -> JsonObject:
    """Comments are allowed. A missing or empty file holds no settings."""
    return _read(path, "JSON", lambda data: parse_json(data.decode("utf-8-sig")))


def read_toml(path: Path) -> JsonObject:
    return _read(path, "TOML", lambda data: tomllib.loads(data.decode("utf-8-sig")))


def read_managed_preferences(domain: str, user: str) -> dict[Path, JsonObject]:
    """What device management sets on macOS, for the machine and for the user."""
    paths = (_MANAGED_PREFERENCES / f"{domain}.plist", _MANAGED_PREFERENCES / user / f"{domain}.plist")
    return {path: _read(path, "property list", plistlib.loads) for path in paths}


def parse_json(text: str) -> Json:
    return json.loads(_STRING_OR_COMMENT.sub(r"\1", text).strip() or "{}")


def table(settings: Json, *keys: str) -> JsonObject:
    """The table under the keys; empty where there is none."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, dict) else {}


def merged(*layers: JsonObject) -> JsonObject:
    """Later layers win, key by key at every depth."""
    result: JsonObject = {}
    for layer in layers:
        for key, value in layer.items():
            result[key] = merged(table(result, key), value) if isinstance(value, dict) else value
    return result


def _read(path: Path, format_name: str, parse: Callable[[bytes], Json]) -> JsonObject:
    try:
        settings = parse(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise LaunchError(f"cannot read {path}: {describe(error)}") from None
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise LaunchError(f"{path} is not a valid {format_name} file of settings")
    return settings
