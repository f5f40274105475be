"""The door between the gateway and a project's secrets: a request goes in, and what to send comes out."""

from dataclasses import dataclass
from functools import partial

from coatcheck.masking import replay
from coatcheck.masking.call_restorer import CallRestorer
from coatcheck.masking.note import note
from coatcheck.masking.numbers import Numbers
from coatcheck.masking.placeholders import Placeholder
from coatcheck.masking.text_restorer import TextRestorer
from coatcheck.model.sessions import SessionRef
from coatcheck.project.protection import Protection
from coatcheck.wire.api import Restorer
from coatcheck.wire.head import Head
from coatcheck.wire.request import ApiRequest


@dataclass(frozen=True, slots=True, repr=False)
class MaskedRequest:
    """What to send, and how to restore the reply to it."""

    head: Head
    request: ApiRequest
    placeholders: list[Placeholder]
    rules_only: bool
    """The name-finding model failed."""
    restorer: Restorer


def mask_request(protection: Protection, session: SessionRef, head: Head, request: ApiRequest) -> MaskedRequest:
    """Edits `head` and `request` in place. It reads files and the vault, so it is not for the event loop."""
    knowledge, settings = protection.knowledge, protection.knowledge.settings
    knowledge.pin(head.credentials())
    knowledge.scanner.begin_request()
    masker = protection.masker(session.scope)
    scope, document = masker.session, request.document

    head.collect(document)
    request.collect(partial(replay.originals, knowledge, scope), partial(replay.blocked_by_id, knowledge.vault, scope))
    masked = masker.mask(document.passages)
    document.replace(masked.changed)
    request.prepare(note(settings.placeholder_prefix, settings.one_way), lambda text: bool(scope.issued.find(text)))

    restorer = Restorer(
        TextRestorer(scope.issued, settings.one_way, in_json=request.wants_json),
        CallRestorer(knowledge, scope, protection.notify, Numbers(request.body, document.numbers)),
    )
    return MaskedRequest(head, request, masked.placeholders, masked.rules_only, restorer)
