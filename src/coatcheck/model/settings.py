"""The configuration keys, with their defaults. docs/configuration.md explains each."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from coatcheck.model.destinations import Permit
from coatcheck.model.limits import MIB
from coatcheck.model.profiles import Instance, Text

STORE_FILE = "store.db"
"""The local store, in the state folder."""
OWN_VARIABLES = ("COATCHECK_KEY", "COATCHECK_STORE_URL")
"""They hold credentials, so no agent inherits them."""

ToolPolicy = Literal["restore", "keep", "block"]

# A description completes the message "KEY must be ...".
Positive = Annotated[int, Meta(gt=0, lt=2**63 - 1, description="a whole number above 0")]
Fraction = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
TypeName = Annotated[str, Meta(pattern=r"^[A-Z][A-Z0-9_]{0,39}\Z", description="a type in capitals, such as EMAIL")]
Prefix = Annotated[
    str, Meta(pattern=r"^[A-Z][A-Z0-9]{1,15}\Z", description="2 to 16 capitals or digits, beginning with a capital")
]
UpstreamName = Annotated[
    str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*\Z", description="a plain name, such as openai")
]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class CustomPattern(_Table, frozen=True):
    pattern: Text
    name: Text = "custom"
    type: TypeName = "SECRET"


class PermitEntry(_Table, frozen=True):
    secret: Text
    """A label or an id, as `vault list` shows them."""
    hosts: tuple[Text, ...] = ()
    files: tuple[Text, ...] = ()
    tools: tuple[Text, ...] = ()

    def as_permits(self) -> list[Permit]:
        return [
            *(Permit("host", host.lower()) for host in self.hosts),
            *(Permit("file", glob.removeprefix("./")) for glob in self.files),
            *(Permit("tool", glob) for glob in self.tools),
        ]


class NerSettings(_Table, frozen=True):
    enabled: bool = False
    model: Text = "dslim/bert-base-NER"
    on_failure: Literal["rules", "block"] = "rules"


class VaultSettings(_Table, frozen=True):
    persist: bool = True


class StoreSettings(_Table, frozen=True):
    url: Text | None = None
    user: Text | None = None
    machine: Text | None = None


class OtlpSettings(_Table, frozen=True):
    endpoint: Text | None = None
    include_messages: bool = False


class HistorySettings(_Table, frozen=True):
    """The `[history]` table."""

    enabled: bool = True
    keep_days: Positive | None = None
    keep_bytes: Positive | None = None


class RecordSettings(_Table, frozen=True):
    """The `[record]` table."""

    enabled: bool = True
    include_original: bool = True
    keep_days: Positive = 7
    keep_bytes: Positive = 32 * MIB
    max_record_bytes: Positive = 4 * MIB


class DashboardSettings(_Table, frozen=True):
    enabled: bool = True


class TaskSettings(_Table, frozen=True):
    """The settings of tasks: when one needs attention, and how many rounds it may take."""

    attention_minutes: Annotated[float, Meta(gt=0, description="a number above 0")] = 30
    max_rounds: Positive = 10


class Settings(_Table, frozen=True):
    """Lists add to the built-in behaviour, so that setting one key never turns off another protection."""

    env_files: tuple[Text, ...] = ()
    secret_names: tuple[Text, ...] = ()
    redact_values: tuple[Text, ...] = ()
    min_value_length: Positive = 4
    enable_types: tuple[TypeName, ...] = ()
    disable_types: tuple[TypeName, ...] = ()
    locale: str | None = None
    vcs_identities: bool = False
    allow_terms: tuple[Text, ...] = ()
    deny_patterns: tuple[Text, ...] = ()
    custom_patterns: tuple[CustomPattern, ...] = ()
    thresholds: dict[TypeName, Fraction] = field(default_factory=dict)
    type_priority: tuple[TypeName, ...] = ()
    placeholder_prefix: Prefix = "MASKED"
    one_way: bool = False
    media: Literal["mask", "block", "pass"] = "mask"
    restore_anywhere: bool = False
    permits: tuple[PermitEntry, ...] = ()
    allow_literal_in: tuple[Text, ...] = ()
    tools: dict[Text, ToolPolicy] = field(default_factory=dict)
    status_line: bool = True
    upstreams: dict[UpstreamName, str] = field(default_factory=dict)
    instances: dict[UpstreamName, Instance] = field(default_factory=dict)
    ner: NerSettings = NerSettings()
    vault: VaultSettings = VaultSettings()
    store: StoreSettings = StoreSettings()
    otlp: OtlpSettings = OtlpSettings()
    history: HistorySettings = HistorySettings()
    record: RecordSettings = RecordSettings()
    dashboard: DashboardSettings = DashboardSettings()
    tasks: TaskSettings = TaskSettings()
