"""The lowest layer: what the user has set up for another masking tool, in an agent's own settings."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from coatcheck.agents.adapter import ForeignSettings
from coatcheck.agents.registry import ADAPTERS
from coatcheck.config.meanings import check_locale, check_pattern, check_type
from coatcheck.config.source import Source
from coatcheck.config.validation import check_shape
from coatcheck.model.jsonio import JsonObject


def read_foreign_layer(notify: Callable[[str], None]) -> JsonObject:
    layer: JsonObject = {}
    for adapter in ADAPTERS.values():
        if tool := adapter.load_foreign_settings():
            layer |= _read(tool, notify)
    return layer


def foreign_files() -> dict[Path, str]:
    """The settings files of other programs, each with the key that is read from it."""
    tools = filter(None, (adapter.load_foreign_settings() for adapter in ADAPTERS.values()))
    return {tool.settings_path(): tool.KEY for tool in tools}


def _read(tool: ForeignSettings, notify: Callable[[str], None]) -> JsonObject:
    source = Source(tool.settings_path())
    data = source.read_json_member(tool.KEY, notify)
    if data is None:
        return {}
    check_shape(data, tool.SHAPE, source, tool.KEY)
    theirs = msgspec.convert(data, tool.SHAPE)
    types = theirs.known_types()
    for field, name in theirs.named_types():
        check_type(name, types, source, f"{tool.KEY}.{field}")
    for field, pattern in theirs.patterns():
        check_pattern(pattern, source, f"{tool.KEY}.{field}")
    if theirs.locale:
        check_locale(theirs.locale, source, f"{tool.KEY}.locale")
    return tool.translate(theirs, lambda field, remark: notify(source.about(f"{tool.KEY}.{field}", remark)))
