"""What one exchange adds to the audit: the secrets that its request holds in clear, and the uses in its reply."""

import threading
import time
from collections.abc import Iterable, Sequence

from coatcheck.masking.masker import Masked, Masker, Mode, Passage
from coatcheck.masking.placeholders import Placeholder
from coatcheck.model.audit import Exposure
from coatcheck.model.exchange import CallOutcome
from coatcheck.model.findings import Secret
from coatcheck.model.sessions import SessionRef
from coatcheck.project.audit import Audit, Contact
from coatcheck.project.media.attachments import MaskedFile
from coatcheck.project.media.sent import remember_sent
from coatcheck.project.protection import Protection
from coatcheck.wire.head import Head

_MOST_SESSIONS = 64
_MOST_TEXTS = 20_000
_CONTACT_SECONDS = 10
_sent_lock = threading.Lock()


class RequestAudit:
    """Gathers while a request is masked, and writes only once the request has reached the provider."""

    def __init__(self, protection: Protection, session: SessionRef, head: Head) -> None:
        self._protection, self._session, self._upstream, self._host = protection, session, head.upstream, head.host
        self._key = (session.id, head.host)
        self._started_at = time.time()
        self._texts: list[int] = []
        self._has_all_texts = True
        self._in_clear: list[tuple[Secret, float]] = []
        self._contact_at = 0.0
        self._audited_calls = 0
        self.files: list[MaskedFile] = []

    def masked(
        self, passages: Sequence[Passage], masked: Masked, newly_issued: Iterable[Placeholder], *, is_whole: bool
    ) -> None:
        """A secret that is masked for the first time, in a text that went out before, went out in clear then."""
        self._texts, self._has_all_texts = [hash(passage.text) for passage in passages], is_whole
        sent, grammar = self._protection.sent_texts.get(self._key, {}), self._protection.knowledge.grammar
        if new := {each.id: each.spelling.secret for each in newly_issued if not each.is_literal}:
            for at, text in masked.changed.items():
                if sent_at := sent.get(self._texts[at]):
                    ids = {match["id"] for match in grammar.exact.finditer(text)}
                    self._in_clear += [(new[each], sent_at) for each in ids & new.keys()]
        if self._in_clear:
            # A session's own guess schedules no scrub by itself, and the store holds that text as it was sent.
            self._protection.on_learned()

    def passes_unmasked(self, masker: Masker, reasoning: Iterable[str], kept: Iterable[str]) -> None:
        """The texts that masking may not change: signed reasoning, and the parts that it is bound to."""
        # Shaped tokens too, so that one which the model made up while it thought is known to be its own.
        passages = [Passage(text, Mode.DECLARATION) for text in (*reasoning, *kept) if text]
        knowledge = self._protection.knowledge
        found = [each.spelling for occurrences in masker.locate(passages).values() for each in occurrences]
        if found:
            knowledge.remember_authors((each.secret, True) for each in found)
            # The vault gets a secret of the environment only with a placeholder, and the audit needs it there.
            knowledge.placeholders(found, None)
            self._in_clear += [(each.secret, self._started_at) for each in found]

    def arrived(self) -> None:
        """The provider has the request, or may have it."""
        now, audit, session = time.time(), Audit(self._protection), self._session
        if not self._contact_at:
            self._remember_texts()
            exposures = (
                (secret, Exposure(at, session.id, self._upstream, self._host)) for secret, at in self._in_clear
            )
            audit.add_exposures(exposures)
            contact = Exposure(self._started_at, session.id, self._upstream, self._host)
            audit.add_exposures(remember_sent(self._protection.media, self.files, session.scope, contact))
        if now - self._contact_at > _CONTACT_SECONDS:
            self._contact_at = now
            is_identified = bool(session.native_id)
            audit.add_contact(Contact(session.id, self._started_at, now, self._upstream, self._host, is_identified))

    def called(self, outcomes: Sequence[CallOutcome]) -> None:
        """Given all of the reply's calls so far."""
        new, self._audited_calls = outcomes[self._audited_calls :], len(outcomes)
        Audit(self._protection).add_uses(self._session, new)

    def _remember_texts(self) -> None:
        sent_texts = self._protection.sent_texts
        with _sent_lock:
            earlier = sent_texts.pop(self._key, {})
            current = {each: earlier.get(each, self._started_at) for each in self._texts}
            # A side call, such as for a title, holds few of the conversation's texts.
            is_renewed = self._has_all_texts and len(earlier) >= _MOST_TEXTS
            sent_texts[self._key] = current if is_renewed else earlier | current
            if len(sent_texts) > _MOST_SESSIONS:
                del sent_texts[next(iter(sent_texts))]
