"""A request once it is masked, and what its exchange leaves in the vault."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from coatcheck.masking.placeholders import Placeholder
from coatcheck.model.errors import VaultError
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.media import FileOutcome
from coatcheck.model.sessions import Purpose
from coatcheck.project.kept_prefix import KeptPrefix
from coatcheck.project.request_audit import RequestAudit
from coatcheck.project.settled import Settled
from coatcheck.wire.api import Restorer
from coatcheck.wire.request import ApiRequest

_REASONING_DROPPED = (
    "the provider refused the model's earlier reasoning, because the conversation before it has changed. "
    "coatcheck sent the request again without that reasoning; nothing else was lost."
)


@dataclass(slots=True, repr=False)
class MaskedRequest:
    """What to send, and how to restore the reply to it. The gateway tells it how the exchange goes on."""

    request: ApiRequest
    data: bytes
    """The body to send."""
    placeholders: list[Placeholder]
    secrets: dict[str, str]
    """The type of each secret that they stand for, by its id."""
    rules_only: bool
    """The name-finding model failed."""
    restorer: Restorer
    settle: Callable[[], Settled | None] | None
    """Once the reply is complete, gives what the next request need not mask again."""
    _prefix: KeptPrefix | None
    _audit: RequestAudit
    _notify: Callable[[str], None]
    _has_tried_again: bool = False
    has_ended: bool = False
    on_delivered: Callable[[], None] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def files(self) -> list[FileOutcome]:
        """What became of its images and PDFs."""
        return [each.outcome for each in self._audit.files]

    def second_try(self, error: Json) -> JsonObject | None:
        """A body that the provider may accept after this error. There is at most one."""
        if not self._prefix or self._has_tried_again or not (body := self._prefix.without_refused(error)):
            return None
        self._has_tried_again = True
        self._notify(_REASONING_DROPPED)
        return body

    def accepted(self) -> None:
        """The provider has begun its reply, which may take minutes or be cut off."""
        with self._failing_open():
            self._audit.arrived()
            self._save_prefix()

    def replied(self, reply: list[Json]) -> None:
        """The reply is complete, and its end is about to go to the agent."""
        self.ended()
        if self._prefix and (api := self.request.api):
            with self._failing_open():
                self._prefix.remember_reply(reply, lambda message: api.restore_whole(message, self.restorer))
                self._save_prefix()

    def ended(self) -> None:
        """The request has left, and nothing more of its reply will come."""
        self.has_ended = True
        with self._failing_open():
            self._audit.arrived()
            self._audit.called(self.restorer.calls.outcomes)

    def _save_prefix(self) -> None:
        # A count of tokens is followed by no reasoning, and may hold a part without the reasoning that binds it.
        if self._prefix and self.request.route.purpose is not Purpose.COUNT:
            self._prefix.save()

    @contextmanager
    def _failing_open(self) -> Iterator[None]:
        """Like recording, this fails open. If the prefix is lost, a second try mends what follows from that."""
        try:
            with self._lock:
                yield
        except VaultError as error:
            self._notify(f"warning: the audit may be incomplete: {error}")
