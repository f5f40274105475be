"""The door between the gateway and a project's secrets: a request goes in, and what to send comes out."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from coatcheck.masking import replay
from coatcheck.masking.call_restorer import CallRestorer
from coatcheck.masking.destinations.conversation import Conversation
from coatcheck.masking.destinations.judge import DestinationJudge
from coatcheck.masking.knowledge import Knowledge
from coatcheck.masking.masker import Masked, Masker, Passage, StateChanged
from coatcheck.masking.note import note
from coatcheck.masking.numbers import Numbers
from coatcheck.masking.placeholders import Placeholder
from coatcheck.model import jsonio
from coatcheck.model.findings import PERSONAL_KINDS
from coatcheck.model.grammar import ID_LENGTH, WITH_ANY_PREFIX
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Purpose, SessionRef
from coatcheck.project.kept_prefix import KeptPrefix
from coatcheck.project.masked_request import MaskedRequest
from coatcheck.project.media.attachments import RequestMedia
from coatcheck.project.protection import Protection
from coatcheck.project.request_audit import RequestAudit
from coatcheck.project.settled import LARGEST_BODY, SMALLEST_BODY, Settled
from coatcheck.wire.head import Head, as_credentials
from coatcheck.wire.request import ApiRequest
from coatcheck.wire.resent import RequestBody

_CALLS_LOOKED_AT = 4


def mask_request(
    protection: Protection,
    session: SessionRef,
    purpose: Purpose,
    head: Head,
    body: RequestBody,
    settled: Settled | None = None,
) -> MaskedRequest:
    """Edits `head` and the request in place. It reads files and the vault, so it is not for the event loop.

    `settled` has the run of messages that `body` was read without, if it was.
    """
    knowledge, settings = protection.knowledge, protection.knowledge.settings
    knowledge.pin(head.credentials())
    # A call counts when it is made, too, since a provider that keeps the conversation is sent only its result.
    for call in body.request.latest_calls(_CALLS_LOOKED_AT):
        protection.sources.files.expect(call)
    masker = protection.masker(session.scope)
    scope, issued_before = masker.session, masker.session.issued.count

    masked_for, found = (session.id, head.host, body.request.route.api_name), None
    if body.run and settled and settled.masked_for == masked_for:
        # What has been learned, also from this very request, may stand in the messages that were left out.
        with suppress(StateChanged):
            found = _search(protection, session, purpose, head, body, settled, masker)
    if not found:
        settled = None
        if body.run:
            body.read_whole()
        found = _search(protection, session, purpose, head, body, None, masker)
    request, prefix, masked, media = body.request, found.prefix, found.masked, found.media

    audit = RequestAudit(protection, session, head)
    audit.masked(found.passages, masked, scope.issued.placeholders[issued_before:], is_whole=not settled)
    request.document.replace(masked.changed)
    media.mask()
    audit.files = media.masked_files
    request.prepare(scope.issued)
    kept = prefix.keep() if prefix else []
    audit.passes_unmasked(masker, prefix.reasoning if prefix else [], map(jsonio.dumps_text, kept))
    request.add_note(
        note(settings.placeholder_prefix, settings.one_way), lambda text: bool(knowledge.grammar.exact.search(text))
    )
    data = body.finish()

    placeholders = [*(settled.placeholders if settled else ()), *masked.placeholders, *media.placeholders]
    placeholders = list({each.id: each for each in placeholders}.values())
    placeholders = _still_in(request.body, placeholders) if kept else placeholders
    numbers = request.document.numbers | (settled.numbers if settled else set())
    secrets = {_secret_id(knowledge, each): each.spelling.secret for each in placeholders if not each.is_literal}
    protection.surroundings.expect(secret.value for secret in secrets.values() if secret.kind not in PERSONAL_KINDS)
    types = {secret_id: str(secret.kind) for secret_id, secret in secrets.items()}

    judge = DestinationJudge(knowledge, scope, protection.surroundings.of_session(session.scope), found.conversation)
    calls = CallRestorer(knowledge, scope, judge, protection.notify, Numbers(request.body, numbers))
    restorer = request.restorer(scope.issued, calls, one_way=settings.one_way)
    restorer = replace(restorer, on_call=protection.sources.files.expect)

    settle = None
    is_complete = not masked.rules_only and all(each.outcome.status != "withheld" for each in media.masked_files)
    # Only a turn takes note of the hosts typed in its messages, and a count of tokens saves no prefix.
    is_turn = purpose is Purpose.TURN
    if is_complete and is_turn and request.has_note_in_system and SMALLEST_BODY <= body.size <= LARGEST_BODY:
        settle = partial(_settle, body, prefix, settled, masked_for, masked.state, placeholders, numbers)
    else:
        body.release()
    return MaskedRequest(
        request, data, placeholders, types, masked.rules_only, restorer, settle, prefix, audit, protection.notify
    )


class _Found(NamedTuple):
    """A request that has been searched, and whose texts are not yet replaced."""

    prefix: KeptPrefix | None
    conversation: Conversation
    passages: list[Passage]
    masked: Masked
    media: RequestMedia


def _search(
    protection: Protection,
    session: SessionRef,
    purpose: Purpose,
    head: Head,
    body: RequestBody,
    settled: Settled | None,
    masker: Masker,
) -> _Found:
    knowledge, request, scope, prefix = protection.knowledge, body.request, masker.session, None
    if request.api and request.api.signed_prefix and request.body:
        left_out = (body.marker, settled.parts) if settled else None
        prefix = KeptPrefix(protection.vault, request.api.signed_prefix, session, head.host, request.body, left_out)
    conversation = _conversation(protection, session, purpose, request)
    head.collect(request.document)
    request.collect(partial(replay.originals, knowledge, scope), partial(replay.blocked_by_id, knowledge.vault, scope))
    knowledge.pin(as_credentials(request.document.credentials))
    media = RequestMedia(request.document.attachments, protection.media, knowledge, masker, protection.notify)
    passages = request.document.passages
    masked = masker.mask(passages, rest_masked_in=settled.state if settled else None)
    return _Found(prefix, conversation, passages, masked, media)


def _settle(
    body: RequestBody,
    prefix: KeptPrefix | None,
    earlier: Settled | None,
    masked_for: tuple[object, ...],
    state: tuple[object, ...],
    placeholders: list[Placeholder],
    numbers: set[tuple[str, str]],
) -> Settled | None:
    # What goes out as it did before is right only while reasoning follows it.
    found = body.next_run() if not prefix or prefix.is_plain else None
    body.release()
    if not found:
        return None
    run, added = found
    parts = prefix.count_parts(list(map(jsonio.loads, added))) if prefix else Counter[str]()
    return Settled(run, masked_for, state, placeholders, numbers, parts + earlier.parts if earlier else parts)


def _conversation(protection: Protection, session: SessionRef, purpose: Purpose, request: ApiRequest) -> Conversation:
    """Takes note of the hosts that the user has typed, so it must see the request before it is masked."""
    # A sub-agent's first message is its parent's prompt, and a summary's request quotes tool results as the user.
    is_sub_agent = session.parent_id is not None
    name = session.scope if is_sub_agent else session.id
    conversation = Conversation(
        name, protection.surroundings.mentions, request.earlier_calls, is_sub_agent=is_sub_agent
    )
    if purpose is Purpose.TURN and not is_sub_agent:
        conversation.remember_typed(protection.surroundings.unseen(name, request.typed_texts()))
    return conversation


def _secret_id(knowledge: Knowledge, placeholder: Placeholder) -> str:
    spelling = placeholder.spelling
    return placeholder.id if spelling.text == spelling.secret.as_listed.value else knowledge.secret_id(spelling.secret)


def _still_in(body: Json, placeholders: list[Placeholder]) -> list[Placeholder]:
    """A value that stands only in a part that goes out as before was not masked."""
    ids = {each[-ID_LENGTH:] for each in WITH_ANY_PREFIX.findall(jsonio.dumps_text(body))}
    return [each for each in placeholders if each.id in ids]
