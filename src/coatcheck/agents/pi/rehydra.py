"""The pi-rehydra extension's settings, and what they are in coatcheck's."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field, structs

from coatcheck.model.findings import OFF_BY_DEFAULT, Kind
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.profiles import Text
from coatcheck.model.settings import Fraction, Positive, TypeName

KEY = "rehydra"

Remark = Callable[[str, str], None]
"""Takes a field's name and what the user should know about it."""

_NO_EQUIVALENT = "has no equivalent in coatcheck"
_RENAMED_TYPES = {"GITHUB_USERNAME": Kind.VCS_IDENTITY.value}
_GLOB_OF = {".*": "*", ".+": "?*", ".": "?"}
_MISSING_TYPES = frozenset({"ACCOUNT_NUMBER", "TAX_ID", "DATE_OF_BIRTH"})


class _Table(Struct, frozen=True, rename="camel"):
    """A member of type `Any` is an option of rehydra's that coatcheck only reports."""


class _TagFormat(_Table, frozen=True):
    keyword: Text | None = None
    open: Any = None
    close: Any = None


class _Record(_Table, frozen=True):
    enabled: bool | None = None
    include_original: bool | None = None
    keep_days: Positive | None = None
    keep_bytes: Positive | None = None
    max_record_bytes: Positive | None = None
    dir: Any = None


class _Dashboard(_Table, frozen=True):
    enabled: bool | None = None


class _IdPattern(_Table, frozen=True):
    pattern: Text
    name: Text = "custom"
    type: TypeName = Kind.CASE_ID.value


class _Policy(_Table, frozen=True):
    enabled_types: tuple[TypeName, ...] | None = None
    regex_enabled_types: tuple[TypeName, ...] | None = None
    ner_enabled_types: tuple[TypeName, ...] | None = None
    type_priority: tuple[TypeName, ...] = ()
    allowlist_terms: tuple[Text, ...] = ()
    denylist_patterns: tuple[Text, ...] = ()
    custom_id_patterns: tuple[Text | _IdPattern, ...] = ()
    confidence_thresholds: dict[TypeName, Fraction] = field(default_factory=dict)
    reuse_ids: Any = field(default=None, name="reuseIdsForRepeatedPII")
    enable_leak_scan: Any = None
    enable_semantic_masking: Any = None


class _Ner(_Table, frozen=True):
    mode: Literal["disabled", "quantized", "standard", "custom"] = "disabled"
    model_path: Text | None = None
    thresholds: dict[TypeName, Fraction] = field(default_factory=dict)
    vocab_path: Any = None
    auto_download: Any = None


class _Secrets(_Table, frozen=True):
    enabled: bool = True
    env_files: tuple[Text, ...] = ()
    redact_values: tuple[Text, ...] = ()
    secret_key_patterns: tuple[Text, ...] = ()
    min_value_length: Positive | None = None


class _Anonymizer(_Table, frozen=True):
    mode: Literal["pseudonymize", "anonymize"] = "pseudonymize"
    ner: _Ner = _Ner()
    secrets: _Secrets = _Secrets()
    semantic: Any = None


class Rehydra(_Table, frozen=True):
    env_files: tuple[Text, ...] = ()
    redact_values: tuple[Text, ...] = ()
    min_value_length: Positive | None = None
    disable_types: tuple[TypeName, ...] | None = None
    locale: Text | None = None
    vcs_identities: bool | None = None
    allow_literal_tags_in: tuple[Text, ...] = ()
    tag_format: _TagFormat = _TagFormat()
    ner_failure: Literal["rules", "block"] | None = None
    record: _Record = _Record()
    dashboard: _Dashboard = _Dashboard()
    policy: _Policy = _Policy()
    anonymizer: _Anonymizer = _Anonymizer()

    def known_types(self) -> set[str]:
        return {*Kind, *_RENAMED_TYPES, *_MISSING_TYPES, *(pattern.type for pattern in self.id_patterns())}

    def allowed_types(self) -> dict[str, tuple[str, ...]]:
        """The lists of types to detect that are given, by field."""
        lists = {
            "policy.enabledTypes": self.policy.enabled_types,
            "policy.regexEnabledTypes": self.policy.regex_enabled_types,
            "policy.nerEnabledTypes": self.policy.ner_enabled_types,
        }
        return {name: types for name, types in lists.items() if types is not None}

    def named_types(self) -> Iterator[tuple[str, str]]:
        """Each type that is referred to, after its field."""
        lists = {"disableTypes": self.disable_types or (), "policy.typePriority": self.policy.type_priority}
        for name, types in (lists | self.allowed_types()).items():
            yield from ((f"{name}[{index}]", kind) for index, kind in enumerate(types))
        yield from ((f"policy.confidenceThresholds.{kind}", kind) for kind in self.policy.confidence_thresholds)
        yield from ((f"anonymizer.ner.thresholds.{kind}", kind) for kind in self.anonymizer.ner.thresholds)

    def id_patterns(self) -> list[_IdPattern]:
        return [_IdPattern(item) if isinstance(item, str) else item for item in self.policy.custom_id_patterns]

    def patterns(self) -> Iterator[tuple[str, str]]:
        """Each pattern that will be run, after its field."""
        for index, pattern in enumerate(self.policy.denylist_patterns):
            yield f"policy.denylistPatterns[{index}]", pattern
        for index, custom in enumerate(self.id_patterns()):
            yield f"policy.customIdPatterns[{index}]", custom.pattern


SHAPE = Rehydra


def settings_path() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser() / "settings.json"


def translate(theirs: Rehydra, remark: Remark) -> JsonObject:
    """The same setup as a layer of coatcheck's settings."""
    policy, secrets = theirs.policy, theirs.anonymizer.secrets
    for name in _options_without_equivalent(theirs):
        remark(name, f"{_NO_EQUIVALENT} and is ignored")
    if not secrets.enabled:
        remark("anonymizer.secrets.enabled", f"{_NO_EQUIVALENT}: secrets are always masked")
    thresholds = policy.confidence_thresholds | theirs.anonymizer.ner.thresholds
    layer = {
        "env_files": [glob for given in (*theirs.env_files, *secrets.env_files) for glob in _file_globs(given)],
        "redact_values": [*theirs.redact_values, *secrets.redact_values],
        "min_value_length": min(filter(None, (theirs.min_value_length, secrets.min_value_length)), default=None),
        "secret_names": list(_secret_names(secrets.secret_key_patterns, remark)),
        "locale": theirs.locale,
        "vcs_identities": theirs.vcs_identities,
        "allow_terms": list(policy.allowlist_terms),
        "deny_patterns": list(policy.denylist_patterns),
        "custom_patterns": [structs.asdict(each) | {"type": _our_type(each.type)} for each in theirs.id_patterns()],
        "thresholds": {_our_type(kind): threshold for kind, threshold in thresholds.items()},
        # rehydra lists the highest priority last.
        "type_priority": [_our_type(kind) for kind in reversed(policy.type_priority)],
        "placeholder_prefix": _prefix(theirs.tag_format.keyword, remark),
        "one_way": theirs.anonymizer.mode == "anonymize",
        "allow_literal_in": list(theirs.allow_literal_tags_in),
        "ner": _given(_ner(theirs.anonymizer.ner, remark) | {"on_failure": theirs.ner_failure}),
        "record": _given(structs.asdict(theirs.record) | {"dir": None}),
        "dashboard": _given(structs.asdict(theirs.dashboard)),
    }
    return _given(layer) | _types(theirs, remark)


def _given(table: JsonObject) -> JsonObject:
    return {key: value for key, value in table.items() if value is not None}


def _options_without_equivalent(table: _Table) -> Iterator[str]:
    for member in structs.fields(table):
        value = getattr(table, member.name)
        if member.type is Any and value is not None:
            yield member.encode_name
        elif isinstance(value, _Table):
            yield from (f"{member.encode_name}.{name}" for name in _options_without_equivalent(value))


def _our_type(kind: str) -> str:
    return _RENAMED_TYPES.get(kind, kind)


def _types(theirs: Rehydra, remark: Remark) -> JsonObject:
    missing = _MISSING_TYPES - {pattern.type for pattern in theirs.id_patterns()}
    for name, kind in theirs.named_types():
        if kind in missing:
            remark(name, f"names the type {kind}, which {_NO_EQUIVALENT}")
    # Their list replaces the default one, so a type that it omits is on.
    enabled: set[str] = set() if theirs.disable_types is None else {kind.value for kind in OFF_BY_DEFAULT}
    for name, kinds in theirs.allowed_types().items():
        enabled.update(map(_our_type, kinds))
        remark(name, "turns its types on, but no others off: list those in disableTypes")
    disabled = set(map(_our_type, theirs.disable_types or ()))
    return {"enable_types": sorted(enabled - disabled - missing), "disable_types": sorted(disabled - missing)}


def _file_globs(glob: str) -> list[str]:
    """Their globs may begin with ./ and have {braces}, and those of gitignore may not."""
    if braces := re.search(r"\{([^{}]*,[^{}]*)\}", glob):
        before, after = glob[: braces.start()], glob[braces.end() :]
        return [expanded for choice in braces[1].split(",") for expanded in _file_globs(before + choice + after)]
    return [re.sub(r"^(!?)\./", r"\1", glob)]


def _secret_names(patterns: Iterable[str], remark: Remark) -> Iterator[str]:
    for index, pattern in enumerate(patterns):
        choices = [re.fullmatch(r"(\^?)((?:[\w-]|\\[.-]|\.[*+]?)+)(\$?)", choice) for choice in pattern.split("|")]
        if not all(choices):
            remark(f"anonymizer.secrets.secretKeyPatterns[{index}]", f"{_NO_EQUIVALENT}: put a glob in secret_names")
            continue
        for start, body, end in (choice.groups() for choice in choices if choice):
            glob = re.sub(r"\\?\.[*+]?|\\-", lambda part: _GLOB_OF.get(part[0], part[0][1:]), body)
            yield ("" if start else "*") + glob + ("" if end else "*")


def _prefix(keyword: str | None, remark: Remark) -> str | None:
    if keyword is None:
        return None
    if re.fullmatch(r"[A-Za-z][A-Za-z0-9]{1,15}", keyword):
        return keyword.upper()
    remark("tagFormat.keyword", "is ignored: a placeholder's prefix is 2 to 16 letters or digits")
    return None


def _ner(ner: _Ner, remark: Remark) -> JsonObject:
    custom = ner.mode == "custom" and ner.model_path
    folder = Path(ner.model_path or "").expanduser()
    if custom and any(folder.glob("*.safetensors")):
        return {"enabled": True, "model": str(folder)}
    if ner.model_path:
        remark("anonymizer.ner.modelPath", f"{_NO_EQUIVALENT}, unless it is a custom transformers model's folder")
    return {"enabled": ner.mode != "disabled"}
