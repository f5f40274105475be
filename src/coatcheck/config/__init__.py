"""Settings, from three layers: another tool's options, the user's config.toml and the project's .coatcheck.toml."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from coatcheck.config.foreign_layer import read_foreign_layer
from coatcheck.config.meanings import check_meanings
from coatcheck.config.project_layer import additions
from coatcheck.config.source import Source
from coatcheck.config.validation import check_shape
from coatcheck.model.findings import Kind
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.sessions import Project
from coatcheck.model.settings import Settings

USER_FILE = "config.toml"
PROJECT_FILE = ".coatcheck.toml"


@dataclass(frozen=True, slots=True, repr=False)
class LoadedSettings:
    settings: Settings
    project_values: tuple[str, ...] = ()
    """The project file's `redact_values`. A stranger may have listed them, so weak and short ones are checked."""


def state_folder() -> Path:
    if chosen := os.environ.get("COATCHECK_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("coatcheck")


def load_settings(project: Project, notify: Callable[[str], None]) -> LoadedSettings:
    """Raises `ConfigError`, which names the file and the field."""
    user_file, project_file = Source(state_folder() / USER_FILE), Source(project.root / PROJECT_FILE)
    merged = read_foreign_layer(notify)
    merged = _merge(merged, _read_layer(user_file, merged))
    added = additions(_read_layer(project_file, merged), merged, project_file)
    project_values = tuple(dict.fromkeys(added.pop("redact_values", ())))
    merged = _merge(merged, added)
    if url := os.environ.get("COATCHECK_STORE_URL", "").strip():
        merged = _merge(merged, {"store": {"url": url}})
    settings = msgspec.convert(merged, Settings)
    if not settings.ner.enabled and {Kind.PERSON, Kind.ORG, Kind.LOCATION} & set(settings.enable_types):
        notify("PERSON, ORG and LOCATION are found only with ner.enabled = true")
    return LoadedSettings(settings, project_values)


def _read_layer(source: Source, earlier: JsonObject) -> JsonObject:
    layer = source.read_toml()
    check_shape(layer, Settings, source)
    patterns = (*earlier.get("custom_patterns", ()), *layer.get("custom_patterns", ()))
    check_meanings(layer, {*Kind, *(pattern.get("type", Kind.SECRET) for pattern in patterns)}, source)
    return layer


def _merge(earlier: JsonObject, later: JsonObject) -> JsonObject:
    """Lists add up, tables merge key by key, and otherwise the later layer wins."""
    merged = dict(earlier)
    for key, opposite in (("enable_types", "disable_types"), ("disable_types", "enable_types")):
        merged[opposite] = [name for name in merged.get(opposite, ()) if name not in later.get(key, ())]
    for key, value in later.items():
        if isinstance(value, dict):
            merged[key] = merged.get(key, {}) | value
        elif key == "type_priority":
            merged[key] = list(dict.fromkeys([*value, *merged.get(key, ())]))
        elif isinstance(value, list):
            merged[key] = [*merged.get(key, ()), *value]
        else:
            merged[key] = value
    return merged
