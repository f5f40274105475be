"""What detection reports."""

from dataclasses import dataclass, replace
from enum import StrEnum
from urllib.parse import unquote


class Kind(StrEnum):
    """The type of a secret or of personal data, in order of default priority."""

    PRIVATE_KEY = "PRIVATE_KEY"
    AWS_CREDENTIALS = "AWS_CREDENTIALS"
    API_KEY = "API_KEY"
    JWT = "JWT"
    CONNECTION_STRING = "CONNECTION_STRING"
    ENV_VAR_SECRET = "ENV_VAR_SECRET"
    CONFIG_SECRET = "CONFIG_SECRET"
    SECRET = "SECRET"
    CREDIT_CARD = "CREDIT_CARD"
    IBAN = "IBAN"
    NATIONAL_ID = "NATIONAL_ID"
    EMAIL = "EMAIL"
    PHONE = "PHONE"
    CASE_ID = "CASE_ID"
    CUSTOMER_ID = "CUSTOMER_ID"
    ADDRESS = "ADDRESS"
    VCS_IDENTITY = "VCS_IDENTITY"
    BIC_SWIFT = "BIC_SWIFT"
    URL = "URL"
    IP_ADDRESS = "IP_ADDRESS"
    POSTAL_CODE = "POSTAL_CODE"
    DATE = "DATE"
    PERSON = "PERSON"
    ORG = "ORG"
    LOCATION = "LOCATION"


PERSONAL_KINDS = frozenset(list(Kind)[list(Kind).index(Kind.CREDIT_CARD) :])
OFF_BY_DEFAULT = frozenset({Kind.URL, Kind.IP_ADDRESS, Kind.BIC_SWIFT, Kind.POSTAL_CODE, Kind.DATE})


class Encoding(StrEnum):
    """How a spelling writes its secret. All but RAW end the placeholder's label."""

    RAW = ""
    ESCAPED = "ESCAPED"
    """Escaped only for the quotes around it, so as a shell argument it stands for the value itself."""
    URL = "URL"
    BASE64 = "BASE64"
    HEX = "HEX"
    PART = "PART"
    """A piece of the value: cut short, one of its lines, or broken by colour codes."""


@dataclass(frozen=True, slots=True)
class Detection:
    """A span of UTF-8 bytes that a rule takes for a secret. It starts and ends between characters."""

    start: int
    end: int
    kind: str
    """A `Kind`, or the type that a user's pattern names."""
    rule: str
    label: str = ""
    """The variable's name or the token's vendor, where that says more than the kind."""
    certain: bool = False
    """The whole project learns it: it has a known shape or is too random to be anything else, and does not expire."""
    confidence: float = 1.0
    value: str | None = None
    """What the span stands for, if it is escaped or percent-encoded."""
    encoding: Encoding = Encoding.RAW


@dataclass(frozen=True, slots=True, repr=False)
class Secret:
    """A value to mask wherever it appears."""

    value: str
    label: str
    kind: str
    rule: str
    """What found it: a rule's id, `env-file`, `secret-file`, `environment`, `listed` or `credential`."""
    weak: bool = False
    """Too ordinary to mask everywhere: it is masked only where it stands as a secret."""
    reading_of: str = ""
    """Set if this is what some other program makes of that value, as Node cuts one in `.env` at a `#`."""

    @property
    def as_listed(self) -> "Secret":
        """The secret that the user sees. A reading is masked in its own right, but shares that one's id and account."""
        return replace(self, value=self.reading_of, reading_of="") if self.reading_of else self

    @property
    def is_left_encoded(self) -> bool:
        """It is the reading of a URL's password by a program that takes the percent signs as they stand."""
        return bool(self.reading_of) and unquote(self.value) == self.reading_of


@dataclass(frozen=True, slots=True, repr=False)
class Spelling:
    """One way of writing a secret."""

    text: str
    secret: Secret
    encoding: Encoding = Encoding.RAW
