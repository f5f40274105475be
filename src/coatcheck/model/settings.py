"""The configuration keys, with their defaults. docs/configuration.md explains each."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from coatcheck.model.limits import MIB

ToolPolicy = Literal["restore", "keep", "block"]
Positive = Annotated[int, Meta(gt=0)]
TypeName = Annotated[str, Meta(pattern="^[A-Z][A-Z0-9_]*$")]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class CustomPattern(_Table, frozen=True):
    pattern: str
    name: str = "custom"
    type: TypeName = "SECRET"


class NerSettings(_Table, frozen=True):
    enabled: bool = False
    model: str = "dslim/bert-base-NER"
    on_failure: Literal["rules", "block"] = "rules"


class VaultSettings(_Table, frozen=True):
    persist: bool = True


class StoreSettings(_Table, frozen=True):
    url: str | None = None


class HistorySettings(_Table, frozen=True):
    enabled: bool = True
    keep_days: Positive | None = None
    keep_bytes: Positive | None = None


class RecordSettings(_Table, frozen=True):
    enabled: bool = True
    include_original: bool = True
    keep_days: Positive = 7
    keep_bytes: Positive = 32 * MIB
    max_record_bytes: Positive = 4 * MIB


class DashboardSettings(_Table, frozen=True):
    enabled: bool = True


class Settings(_Table, frozen=True):
    """Lists add to the built-in behaviour, so that setting one key never turns off another protection."""

    env_files: tuple[str, ...] = ()
    secret_names: tuple[str, ...] = ()
    redact_values: tuple[str, ...] = ()
    min_value_length: Positive = 4
    enable_types: tuple[TypeName, ...] = ()
    disable_types: tuple[TypeName, ...] = ()
    locale: str | None = None
    vcs_identities: bool = False
    allow_terms: tuple[str, ...] = ()
    deny_patterns: tuple[str, ...] = ()
    custom_patterns: tuple[CustomPattern, ...] = ()
    thresholds: dict[TypeName, Annotated[float, Meta(ge=0, le=1)]] = field(default_factory=dict)
    type_priority: tuple[TypeName, ...] = ()
    placeholder_prefix: Annotated[str, Meta(pattern="^[A-Z][A-Z0-9]{1,15}$")] = "MASKED"
    one_way: bool = False
    allow_literal_in: tuple[str, ...] = ()
    tools: dict[str, ToolPolicy] = field(default_factory=dict)
    upstreams: dict[str, str] = field(default_factory=dict)
    ner: NerSettings = NerSettings()
    vault: VaultSettings = VaultSettings()
    store: StoreSettings = StoreSettings()
    history: HistorySettings = HistorySettings()
    record: RecordSettings = RecordSettings()
    dashboard: DashboardSettings = DashboardSettings()
