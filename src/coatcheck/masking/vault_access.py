"""What masking needs of the vault, for one project."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

from coatcheck.masking.placeholders import Placeholder
from coatcheck.model.exchange import ToolCall
from coatcheck.model.findings import Spelling

PROJECT = ""
"""The scope of what the whole project knows."""
BY_MODEL = "/written by the model"
"""The scope of the secrets that the model made up."""


def stored_scope(scope: str) -> str:
    """The scope of what was guessed only while a session's text was masked for the store."""
    return f"{scope}/stored"


@dataclass(frozen=True, slots=True, repr=False)
class ChangedCall:
    """A tool call that the agent got in another form than the model wrote."""

    match: str
    """What the agent's copy is known by: the digest of its restored arguments, or the name that blocked it."""
    original: ToolCall
    reason: str = ""
    """Why it was blocked; empty if it was restored."""
    placeholder_ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, repr=False)
class ScopeRows:
    """What the vault holds of one scope past a cursor, and the cursor to go on from."""

    known: list[Spelling]
    issued: list[Placeholder]
    cursor: int


class VaultAccess(Protocol):
    """What masking needs of one project's vault. Every write is committed when it returns."""

    def digest(self, purpose: str, text: str) -> str:
        """A keyed hash of the project and the text, in lower-case base32."""

    def version(self) -> int:
        """Changes when another process has written, or the revision has."""

    def revision(self) -> int:
        """Changes when something was allowed or forgotten, so that what was read before no longer holds."""

    def read_scope(self, scope: str, after: int) -> ScopeRows: ...

    def allowed(self) -> set[str]: ...

    def learn(self, scope: str, spellings: Iterable[Spelling]) -> None: ...

    def placeholders(self, ids: Collection[str]) -> list[Placeholder]: ...

    def issue(self, scope: str | None, placeholders: Collection[Placeholder]) -> list[Placeholder]:
        """Store them, for a session to restore if a scope is given. Returns each with the label it got first."""

    def sessions_issued(self, placeholder_id: str) -> set[str]:
        """The scopes that may restore it."""

    def remember_calls(self, calls: Iterable[ChangedCall]) -> None: ...

    def remembered(self, keys: Collection[str]) -> set[str]:
        """Those that have calls. A restored call's key is its id, and a blocked one's the name that blocked it."""

    def recall_calls(self, keys: Iterable[tuple[str, str]]) -> list[ChangedCall]:
        """By key and match, since a key may be used again and again."""

    def link(self, link_id: str, target: str) -> None:
        """Note which session a sub-agent or a conversation belongs to."""

    def links(self, ids: Collection[str]) -> dict[str, str]: ...
