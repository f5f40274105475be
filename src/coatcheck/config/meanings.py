"""The checks that a value's shape does not settle: types, patterns, globs, the locale and URLs."""

import re
from collections.abc import Iterable, Set
from urllib.parse import urlsplit

from coatcheck.config.source import Source, join
from coatcheck.config.validation import suggestion
from coatcheck.masking.destinations.permits import host_pattern
from coatcheck.model.jsonio import JsonObject


def check_meanings(layer: JsonObject, types: Set[str], source: Source) -> None:
    """`types` are the built-in ones and those that custom patterns name."""
    for key in ("enable_types", "disable_types", "type_priority"):
        for index, name in enumerate(layer.get(key, ())):
            check_type(name, types, source, f"{key}[{index}]")
    for name in layer.get("thresholds", ()):
        check_type(name, types, source, join("thresholds", name))
    for index, name in enumerate(layer.get("disable_types", ())):
        if name in layer.get("enable_types", ()):
            raise source.error(f"disable_types[{index}]", "is also in enable_types")
    for index, pattern in enumerate(layer.get("deny_patterns", ())):
        check_pattern(pattern, source, f"deny_patterns[{index}]")
    for index, custom in enumerate(layer.get("custom_patterns", ())):
        check_pattern(custom["pattern"], source, f"custom_patterns[{index}].pattern")
    for index, glob in enumerate(layer.get("env_files", ())):
        check_glob(glob, source, f"env_files[{index}]")
    for index, permit in enumerate(layer.get("permits", ())):
        _check_permit(permit, source, f"permits[{index}]")
    if "locale" in layer:
        check_locale(layer["locale"], source, "locale")
    for name, url in layer.get("upstreams", {}).items():
        if not _is_base_url(url):
            raise source.error(join("upstreams", name), "must be an http or https URL, such as https://host/v1")
    if not _is_base_url(layer.get("otlp", {}).get("endpoint", "http://unset")):
        raise source.error("otlp.endpoint", "must be an http or https URL, such as http://localhost:4318")


def check_type(name: str, types: Iterable[str], source: Source, field: str) -> None:
    if name not in types:
        hint = suggestion(name, types) or f"; the types are {', '.join(sorted(types))}"
        raise source.error(field, f"is not a known type{hint}")


def check_pattern(pattern: str, source: Source, field: str) -> None:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        matches_nothing = re2.compile(pattern, options).search("")
    except (re2.error, UnicodeError):
        raise source.error(field, "is not a valid RE2 pattern (RE2 has no lookaround or backreferences)") from None
    if matches_nothing:
        raise source.error(field, "matches an empty text. Make it need a character, as with + in place of *")


def check_glob(glob: str, source: Source, field: str) -> None:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([glob])
        valid = glob.isprintable()
    except (ValueError, re.error):
        valid = False
    if not valid:
        raise source.error(field, "is not a valid glob")


def check_locale(locale: str, source: Source, field: str) -> None:
    from coatcheck.detect.personal.regions import region_of

    if region_of(locale) is None:
        raise source.error(field, "must name a country, as de-DE, en_GB or FR do")


def _check_permit(permit: JsonObject, source: Source, field: str) -> None:
    if not any(map(permit.get, ("hosts", "files", "tools"))):
        raise source.error(field, "needs hosts, files or tools")
    for index, host in enumerate(permit.get("hosts", ())):
        if host_pattern(host) != host.lower():
            problem = "must be a host with no scheme, port or path, such as ci.example.net or *.example.net"
            raise source.error(f"{field}.hosts[{index}]", problem)
    for index, glob in enumerate(permit.get("files", ())):
        check_glob(glob, source, f"{field}.files[{index}]")


def _is_base_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        plain = url.isprintable() and " " not in url and not parts.fragment
        return plain and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
