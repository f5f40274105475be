"""Settings, from three layers: another tool's options, the user's config.toml and the project's .coatcheck.toml."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from coatcheck.config.foreign_layer import foreign_files, read_foreign_layer
from coatcheck.config.meanings import check_meanings
from coatcheck.config.project_layer import NEEDING_TRUST, additions
from coatcheck.config.source import Source
from coatcheck.config.trust import TRUSTED_FOLDER, TrustedFiles
from coatcheck.config.validation import check_shape
from coatcheck.model.errors import NotFoundError
from coatcheck.model.findings import Kind
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.sessions import Project
from coatcheck.model.settings import Settings

USER_FILE = "config.toml"
PROJECT_FILE = ".coatcheck.toml"


@dataclass(frozen=True, slots=True, repr=False)
class LoadedSettings:
    """The settings of all layers together, with the values that a project's own file lists."""

    settings: Settings
    project_values: tuple[str, ...] = ()
    """An untrusted project's `redact_values`. They may be a stranger's, so weak and short ones are checked."""
    trusted_values: tuple[str, ...] = ()
    """Those of the settings' `redact_values` that come from a trusted project's file."""


def state_folder() -> Path:
    if chosen := os.environ.get("COATCHECK_HOME"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("coatcheck")


def load_settings(project: Project, notify: Callable[[str], None]) -> LoadedSettings:
    """Raises `ConfigError`, which names the file and the field."""
    merged = _users_layers(notify)
    project_file = Source(project.root / PROJECT_FILE)
    content = project_file.read()
    added = additions(_layer(project_file, content, merged), merged, project_file)
    project_values: tuple[str, ...] = ()
    if content and not TrustedFiles(state_folder()).trusts(project, content):
        project_values = tuple(dict.fromkeys(added.pop("redact_values", ())))
        if ignored := [key for key in NEEDING_TRUST if added.pop(key, None)]:
            advice = "ignored, since this file is new or has changed. Read it, then run `coatcheck trust`"
            notify(project_file.about(" and ".join(ignored), advice))
    merged = _merge(merged, added)
    if url := os.environ.get("COATCHECK_STORE_URL", "").strip():
        merged = _merge(merged, {"store": {"url": url}})
    settings = msgspec.convert(merged, Settings)
    if not settings.ner.enabled and {Kind.PERSON, Kind.ORG, Kind.LOCATION} & set(settings.enable_types):
        notify("PERSON, ORG and LOCATION are found only with ner.enabled = true")
    return LoadedSettings(settings, project_values, tuple(added.get("redact_values", ())))


def configuration_files(root: Path) -> dict[Path, str]:
    """The files and folders that decide what is protected. Another program's file comes with our key in it."""
    own = (root / PROJECT_FILE, *(state_folder() / name for name in (USER_FILE, TRUSTED_FOLDER, "vault")))
    return dict.fromkeys(own, "") | foreign_files()


def trust_project_file(project: Project) -> Settings:
    """Accept the project's file as it stands, unless it has a mistake. Returns what it sets."""
    project_file = Source(project.root / PROJECT_FILE)
    content = project_file.read()
    if not project_file.path.exists():
        raise NotFoundError(f"there is no {PROJECT_FILE} in {project.root}")
    earlier = _users_layers(lambda _: None)
    added = additions(_layer(project_file, content, earlier), earlier, project_file)
    TrustedFiles(state_folder()).trust(project, content)
    return msgspec.convert(added, Settings)


def _users_layers(notify: Callable[[str], None]) -> JsonObject:
    user_file, foreign = Source(state_folder() / USER_FILE), read_foreign_layer(notify)
    return _merge(foreign, _layer(user_file, user_file.read(), foreign))


def _layer(source: Source, content: bytes, earlier: JsonObject) -> JsonObject:
    layer = source.parse_toml(content)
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
