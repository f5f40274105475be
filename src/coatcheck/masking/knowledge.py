"""What one project knows to be secret, and what each of its sessions was issued: the vault's contents, in memory.

How it works:

- A *scope* is the project, or one session. It holds secrets, their spellings, and the placeholders issued to it.
- Every change is committed to the vault first and held in memory second, so no placeholder is sent that a crash could
  lose. Only *pinned* values, such as the environment's, are held without being stored.
- Other processes write to the same vault. Its *version* changes whenever they do, and a scope then reads the rows past
  its *cursor*. Its *revision* changes when a value is allowed or forgotten, and all scopes are then read afresh.
- One index finds the values of all scopes in a text, and it only grows. A match counts only if the project or the
  request's own session holds that value.
- To be rid of sessions that have ended, everything is let go: the scopes, the index and the scans. What is still
  needed is read again. A request in flight goes on with the old ones, which is why a scope refers to its index.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

from coatcheck.detect.detector import Detector
from coatcheck.detect.known import KnownValues
from coatcheck.detect.known.weak import WeakValues
from coatcheck.detect.labels import with_safe_labels
from coatcheck.masking.added_quotes import without_added_quotes
from coatcheck.masking.authorship import Authorship
from coatcheck.masking.placeholders import LITERAL, Issued, Placeholder, label_for
from coatcheck.masking.scanner import Scanner
from coatcheck.masking.vault_access import BY_MODEL, PROJECT, VaultAccess
from coatcheck.model.findings import PERSONAL_KINDS, Kind, Secret, Spelling
from coatcheck.model.grammar import ID_LENGTH, Grammar
from coatcheck.model.settings import Settings

CONFIGURED = "redact-values"
"""The rule of a value in the user's configuration, which is a secret for as long as it stands there."""
LATEST_KEPT_SECONDS = 600
"""How long the latest session stays in memory without a request: its user may only be thinking."""
_MOST_QUIET_VALUES = 2000


class Scope:
    """The project as a whole, or one session with its sub-agents."""

    def __init__(self, name: str | None, grammar: Grammar, scanner: Scanner) -> None:
        self.scanner = scanner
        """Its index finds this scope's values."""
        self.name = name
        """None for one that the vault does not keep."""
        self.secrets: dict[str, Secret] = {}
        self.spellings: set[str] = set()
        self.issued = Issued(grammar)
        self.cursor = 0
        self.version = -1
        self.learned = 0
        """Grows with each new spelling, once the index finds it."""
        self.requested_at = 0.0

    def lacks(self, spelling: Spelling) -> bool:
        known = self.secrets.get(spelling.secret.value)
        return not known or (known.weak and not spelling.secret.weak) or spelling.text not in self.spellings


class Knowledge:
    """One project's secrets and placeholders. Its lock guards changes only, and is never held during a scan."""

    def __init__(
        self,
        vault: VaultAccess,
        settings: Settings,
        detector: Detector,
        weak_values: WeakValues,
        on_learned: Callable[[], None],
    ) -> None:
        self.vault = vault
        self.settings = settings
        self.grammar = Grammar(settings.placeholder_prefix)
        self._new_scanner: Callable[[], Scanner] = lambda: Scanner(detector, self.grammar, KnownValues(), weak_values)
        self._scanner = self._new_scanner()
        self.authorship = Authorship()
        self._on_learned = on_learned
        self._own_patterns = {"deny-pattern", *(pattern.name for pattern in settings.custom_patterns)}
        self._allowed_terms = {term.casefold() for term in settings.allow_terms}
        self._configured = set(settings.redact_values)
        # What the user lists, and our own tokens, are of this kind.
        self._disabled = set(settings.disable_types) - {Kind.SECRET}
        self._lock = threading.RLock()
        self._pinned: dict[Spelling, None] = {}
        self._version = self._revision = -1
        self._allowed: set[str] = set()
        self._scopes: dict[str, Scope] = {}
        self._released, self._spared = set[str](), set[str]()
        self._placeholders: dict[str, Placeholder] = {}
        self._by_id: dict[str, Placeholder] = {}

    def scope(self, name: str) -> Scope:
        """Up to date with what other processes have written."""
        with self._lock:
            version = self.vault.version()
            if version != self._version:
                self._start_over_if_revised()
                self._version = version
            scope = self._scopes.get(name) or self._new_scope(name)
            if scope.version != version:
                rows = self.vault.read_scope(name, scope.cursor)
                self._hold(scope, rows.known)
                self._hold_issued(scope, rows.issued)
                scope.cursor, scope.version = rows.cursor, version
            return scope

    def scopes(self, *names: str) -> list[Scope]:
        """Several that share one index."""
        with self._lock:
            return [self.scope(name) for name in names]

    def begin_request(self, session: Scope) -> None:
        self.authorship.is_watching = True
        session.requested_at = time.monotonic()
        session.scanner.begin_request()

    def make_room_for(self, name: str) -> None:
        """Before a session's request. A new one takes the memory of those before it, if they hold many values.

        Python can seldom give back memory that it once needed, so this cannot wait until they have surely ended.
        One that then goes on after all is spared from there on, or sessions side by side would be read again and again.
        """
        with self._lock:
            if name in self._released:
                self._spared.add(name)
            elif name not in self._scopes:
                self._release_if_large([scope for scope in self._sessions() if scope.name not in self._spared])

    def release_quiet_sessions(self, seconds: float) -> None:
        """Frees memory if the sessions without a request in that time hold many values. The latest gets longer."""
        with self._lock:
            sessions, now = sorted(self._sessions(), key=lambda scope: scope.requested_at), time.monotonic()
            if sessions and sessions[-1].requested_at > now - LATEST_KEPT_SECONDS:
                sessions.pop()
            self._release_if_large([scope for scope in sessions if scope.requested_at <= now - seconds])

    def _sessions(self) -> list[Scope]:
        return [scope for name, scope in self._scopes.items() if name not in (PROJECT, BY_MODEL)]

    def _release_if_large(self, sessions: list[Scope]) -> None:
        if len(sessions) + sum(len(scope.secrets) for scope in sessions) > _MOST_QUIET_VALUES:
            self._released = set(self._scopes)
            self._let_go()

    def release_sessions(self) -> None:
        """Between imported sessions. Each one's guesses would slow the search of all that follow."""
        with self._lock:
            held = {name: len(scope.secrets) for name, scope in self._scopes.items()}
            # The project's values have to be read and indexed again, which must be worth it.
            if sum(held.values()) > 2 * held.get(PROJECT, 0):
                self._let_go()

    def _let_go(self) -> None:
        self._scanner.clear()
        self._scanner, self._scopes, self._placeholders, self._by_id = self._new_scanner(), {}, {}, {}

    def write(self, placeholder: Placeholder) -> str:
        """The text that the provider sees."""
        return placeholder.written(self.grammar)

    def is_credential(self, secret: Secret) -> bool:
        """Whether it has destinations and exposures."""
        is_other = secret.kind in PERSONAL_KINDS or secret.kind == LITERAL or secret.rule in self._own_patterns
        return not is_other and secret.value not in self.scope(BY_MODEL).secrets

    def remember_authors(self, occurrences: Iterable[tuple[Secret, bool]]) -> None:
        """Given a request's secrets in order, each with whether it stands in the model's words."""
        with self._lock:
            if written := self.authorship.written_by_model(occurrences):
                self.learn(self.scope(BY_MODEL), [Spelling(secret.value, secret) for secret in written])

    def secret_id(self, secret: Secret) -> str:
        """The id that `vault list` shows, which is that of the placeholder for its plain spelling."""
        return self.vault.digest("placeholder", secret.as_listed.value)[:ID_LENGTH]

    def is_exempt(self, secret: Secret) -> bool:
        """Whether the user has said not to mask it."""
        if secret.value in self._configured:
            return False
        return (
            secret.rule == CONFIGURED
            or secret.kind in self._disabled
            or secret.value in self._allowed
            or (secret.reading_of in self._allowed and secret.reading_of not in self._configured)
            or secret.value.casefold() in self._allowed_terms
        )

    def learn(
        self,
        scope: Scope,
        spellings: Iterable[Spelling],
        found_with: Iterable[Spelling] = (),
        *,
        will_issue: bool = False,
    ) -> None:
        """`found_with` are secrets that are about to be learned elsewhere, which no label may hold either.

        With `will_issue`, personal data is stored only once, with its placeholder: a table may hold thousands.
        """
        with self._lock:
            new = {each.text: each for each in spellings if scope.lacks(each) and not self.is_exempt(each.secret)}
            if not new:
                return
            others = chain(self._secrets(), (each.secret for each in found_with))
            new = {each.text: each for each in with_safe_labels(list(new.values()), others)}
            is_news = scope.name == PROJECT and any(each.secret.value not in scope.secrets for each in new.values())
            if scope.name is not None:
                stored = [each for each in new.values() if not (will_issue and each.secret.kind in PERSONAL_KINDS)]
                self.vault.learn(scope.name, stored)
                self._pass_on(scope)
            self.authorship.learned(each.secret for each in new.values())
            self._hold(scope, new.values())
        if is_news:
            self._on_learned()

    def pin(self, spellings: Collection[Spelling]) -> None:
        """Mask these while this process lives, whatever the vault holds. It gets only those that are issued."""
        with self._lock:
            project = self.scope(PROJECT)
            self._pinned.update(dict.fromkeys(spellings))
            self._hold(project, filter(project.lacks, spellings))

    def placeholders(self, spellings: Iterable[Spelling], issue_to: Scope | None) -> dict[str, Placeholder]:
        """A placeholder for each spelling's text, committed to the vault."""
        with self._lock:
            first: dict[str, Spelling] = {}
            for spelling in spellings:
                first.setdefault(spelling.text, spelling)
            chosen = {text: self._placeholders[text] for text in first if text in self._placeholders}
            unsaved = [each for each in chosen.values() if issue_to and each.id not in issue_to.issued]
            new = [spelling for text, spelling in first.items() if text not in chosen]
            unsaved += map(self._draft, with_safe_labels(new, self._secrets()))
            return chosen | {each.spelling.text: each for each in self.issue(unsaved, issue_to)}

    def with_ids(self, ids: Collection[str]) -> dict[str, Placeholder]:
        """The placeholders that the vault has under these ids, whichever session they belong to."""
        with self._lock:
            self.scope(PROJECT)
            held = {each: self._by_id[each] for each in ids if each in self._by_id}
        return held | {each.id: each for each in self.vault.placeholders([each for each in ids if each not in held])}

    def issue(self, placeholders: Collection[Placeholder], scope: Scope | None) -> list[Placeholder]:
        if not placeholders:
            return []
        with self._lock:
            saved = self.vault.issue(scope.name if scope else None, placeholders)
            self._placeholders.update({each.spelling.text: each for each in saved})
            self._by_id.update({each.id: each for each in saved})
            if scope:
                self._hold_issued(scope, saved)
                self._pass_on(scope)
            return saved

    def _pass_on(self, written: Scope) -> None:
        """If a scope has been replaced since its request began, its successor must read what it has just written."""
        if (current := self._scopes.get(written.name or PROJECT)) and current is not written:
            current.version = -1

    def _secrets(self) -> Iterator[Secret]:
        return (secret for scope in self._scopes.values() for secret in scope.secrets.values())

    def _draft(self, spelling: Spelling) -> Placeholder:
        return Placeholder(self.vault.digest("placeholder", spelling.text)[:ID_LENGTH], label_for(spelling), spelling)

    def _new_scope(self, name: str) -> Scope:
        scope = self._scopes[name] = Scope(name, self.grammar, self._scanner)
        if name == PROJECT:
            self._hold(scope, self._pinned)
        return scope

    def _start_over_if_revised(self) -> None:
        # The index of known values only grows. A match that no scope vouches for is ignored.
        revision = self.vault.revision()
        if revision != self._revision:
            self._allowed = self.vault.allowed()
            self._scopes, self._placeholders, self._by_id = {}, {}, {}
            self._revision = revision

    def _hold(self, scope: Scope, spellings: Iterable[Spelling]) -> None:
        wanted = [without_added_quotes(each) for each in spellings if not self.is_exempt(each.secret)]
        if not wanted:
            return
        scope.scanner.known.add(wanted)
        self.authorship.now_known(each.secret for each in wanted)
        for spelling in wanted:
            is_new = scope.lacks(spelling)
            scope.spellings.add(spelling.text)
            held = scope.secrets.get(spelling.secret.value)
            if not held or (held.weak and not spelling.secret.weak):
                scope.secrets[spelling.secret.value] = spelling.secret
            scope.learned += is_new

    def _hold_issued(self, scope: Scope, placeholders: list[Placeholder]) -> None:
        for placeholder in placeholders:
            scope.issued.add(placeholder)
        # Whatever a session has had masked stays masked, even once the variable that held it is gone.
        secrets = (each.spelling.secret for each in placeholders if not each.is_literal)
        learned, project = scope.learned, self._scopes.get(PROJECT)
        new = [Spelling(secret.value, secret) for secret in secrets if secret.value not in scope.secrets]
        self._hold(scope, new)
        if project and project is not scope and not any(map(project.lacks, new)):
            # The session has been masking these all along.
            scope.learned = learned
