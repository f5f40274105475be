"""The lowest layer: what a user of the pi-rehydra extension has set up already."""

from collections.abc import Callable

import msgspec

from coatcheck.agents.pi import rehydra
from coatcheck.config.meanings import check_locale, check_pattern, check_type
from coatcheck.config.source import Source
from coatcheck.config.validation import check_shape
from coatcheck.model.jsonio import JsonObject


def read_pi_layer(notify: Callable[[str], None]) -> JsonObject:
    source = Source(rehydra.settings_path())
    data = source.read_json_member(rehydra.KEY)
    if data is None:
        return {}
    check_shape(data, rehydra.Rehydra, source, rehydra.KEY)
    theirs = msgspec.convert(data, rehydra.Rehydra)
    types = theirs.known_types()
    for field, name in theirs.named_types():
        check_type(name, types, source, f"{rehydra.KEY}.{field}")
    for field, pattern in theirs.patterns():
        check_pattern(pattern, source, f"{rehydra.KEY}.{field}")
    if theirs.locale:
        check_locale(theirs.locale, source, f"{rehydra.KEY}.locale")
    return rehydra.translate(theirs, lambda field, remark: notify(source.about(f"{rehydra.KEY}.{field}", remark)))
