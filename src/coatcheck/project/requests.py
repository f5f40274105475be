"""The door between the gateway and a project's secrets: a request goes in, and what to send comes out."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from coatcheck.masking import replay
from coatcheck.masking.call_restorer import CallRestorer
from coatcheck.masking.destinations.conversation import Conversation
from coatcheck.masking.destinations.judge import DestinationJudge
from coatcheck.masking.knowledge import Knowledge
from coatcheck.masking.note import note
from coatcheck.masking.numbers import Numbers
from coatcheck.masking.placeholders import Placeholder
from coatcheck.model import jsonio
from coatcheck.model.errors import VaultError
from coatcheck.model.findings import PERSONAL_KINDS
from coatcheck.model.grammar import ID_LENGTH, WITH_ANY_PREFIX
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.model.media import FileOutcome
from coatcheck.model.sessions import Purpose, SessionRef
from coatcheck.project.kept_prefix import KeptPrefix
from coatcheck.project.media.attachments import RequestMedia
from coatcheck.project.protection import Protection
from coatcheck.project.request_audit import RequestAudit
from coatcheck.wire.api import Restorer
from coatcheck.wire.head import Head, as_credentials
from coatcheck.wire.request import ApiRequest

_CALLS_LOOKED_AT = 4
_REASONING_DROPPED = (
    "the provider refused the model's earlier reasoning, because the conversation before it has changed. "
    "coatcheck sent the request again without that reasoning; nothing else was lost."
)


@dataclass(slots=True, repr=False)
class MaskedRequest:
    """What to send, and how to restore the reply to it. The gateway tells it how the exchange goes on."""

    request: ApiRequest
    placeholders: list[Placeholder]
    secrets: dict[str, str]
    """The type of each secret that they stand for, by its id."""
    rules_only: bool
    """The name-finding model failed."""
    restorer: Restorer
    _prefix: KeptPrefix | None
    _audit: RequestAudit
    _notify: Callable[[str], None]
    _has_tried_again: bool = False
    has_ended: bool = False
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
        with self._noting():
            self._audit.arrived()
            self._save_prefix()

    def replied(self, reply: list[Json]) -> None:
        """The reply is complete, and its end is about to go to the agent."""
        self.ended()
        if self._prefix and (api := self.request.api):
            with self._noting():
                self._prefix.note_reply(reply, lambda message: api.restore_whole(message, self.restorer))
                self._save_prefix()

    def ended(self) -> None:
        """The request has left, and nothing more of its reply will come."""
        self.has_ended = True
        with self._noting():
            self._audit.arrived()
            self._audit.called(self.restorer.calls.outcomes)

    def _save_prefix(self) -> None:
        # A count of tokens is followed by no reasoning, and may hold a part without the reasoning that binds it.
        if self._prefix and self.request.route.purpose is not Purpose.COUNT:
            self._prefix.save()

    @contextmanager
    def _noting(self) -> Iterator[None]:
        """Like recording, this fails open. If the prefix is lost, a second try mends what follows from that."""
        try:
            with self._lock:
                yield
        except VaultError as error:
            self._notify(f"warning: the audit may be incomplete: {error}")


def mask_request(
    protection: Protection, session: SessionRef, purpose: Purpose, head: Head, request: ApiRequest
) -> MaskedRequest:
    """Edits `head` and `request` in place. It reads files and the vault, so it is not for the event loop."""
    knowledge, settings = protection.knowledge, protection.knowledge.settings
    knowledge.pin(head.credentials())
    # A call counts when it is made, too, since a provider that keeps the conversation is sent only its result.
    for call in request.latest_calls(_CALLS_LOOKED_AT):
        protection.sources.files.expect(call)
    masker = protection.masker(session.scope)
    scope, document = masker.session, request.document

    signed = request.api and request.api.signed_prefix
    prefix = KeptPrefix(protection.vault, signed, session, head.host, request.body) if signed and request.body else None

    conversation = _conversation(protection, session, purpose, request)

    head.collect(document)
    request.collect(partial(replay.originals, knowledge, scope), partial(replay.blocked_by_id, knowledge.vault, scope))
    knowledge.pin(as_credentials(document.credentials))
    audit, passages, issued_before = (
        RequestAudit(protection, session, head),
        document.passages,
        len(scope.issued.placeholders),
    )
    media = RequestMedia(document.attachments, protection.media, knowledge, masker, protection.notify)
    masked = masker.mask(passages)
    audit.masked(passages, masked, scope.issued.placeholders[issued_before:])
    document.replace(masked.changed)
    media.mask()
    audit.files = media.masked_files
    request.prepare(scope.issued)
    kept = prefix.keep() if prefix else []
    audit.passes_unmasked(masker, prefix.reasoning if prefix else [], map(jsonio.dumps_text, kept))
    request.add_note(
        note(settings.placeholder_prefix, settings.one_way), lambda text: bool(knowledge.grammar.exact.search(text))
    )

    judge = DestinationJudge(knowledge, scope, protection.surroundings, conversation)
    calls = CallRestorer(knowledge, scope, judge, protection.notify, Numbers(request.body, document.numbers))
    restorer = request.restorer(scope.issued, calls, one_way=settings.one_way)
    restorer = replace(restorer, on_call=protection.sources.files.expect)
    placeholders = [*masked.placeholders, *media.placeholders]
    placeholders = _still_in(request.body, placeholders) if kept else placeholders
    secrets = {_secret_id(knowledge, each): each.spelling.secret for each in placeholders if not each.is_literal}
    protection.surroundings.expect(secret.value for secret in secrets.values() if secret.kind not in PERSONAL_KINDS)
    types = {secret_id: str(secret.kind) for secret_id, secret in secrets.items()}
    return MaskedRequest(request, placeholders, types, masked.rules_only, restorer, prefix, audit, protection.notify)


def _conversation(protection: Protection, session: SessionRef, purpose: Purpose, request: ApiRequest) -> Conversation:
    """Takes note of the hosts that the user has typed, so it must see the request before it is masked."""
    # A sub-agent's first message is its parent's prompt, and a summary's request quotes tool results as the user.
    is_sub_agent = session.parent_id is not None
    name = session.scope if is_sub_agent else session.id
    conversation = Conversation(name, protection.surroundings.mentions, request.earlier_calls)
    if purpose is Purpose.TURN and not is_sub_agent:
        conversation.note_typed(protection.surroundings.unseen(name, request.typed_texts()))
    return conversation


def _secret_id(knowledge: Knowledge, placeholder: Placeholder) -> str:
    spelling = placeholder.spelling
    return placeholder.id if spelling.text == spelling.secret.value else knowledge.secret_id(spelling.secret)


def _still_in(body: Json, placeholders: list[Placeholder]) -> list[Placeholder]:
    """A value that stands only in a part that goes out as before was not masked."""
    ids = {each[-ID_LENGTH:] for each in WITH_ANY_PREFIX.findall(jsonio.dumps_text(body))}
    return [each for each in placeholders if each.id in ids]
