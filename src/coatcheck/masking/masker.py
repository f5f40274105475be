"""Masking the texts of one request: learn from all of them first, then replace."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from coatcheck.detect.ner import NerError
from coatcheck.masking.knowledge import Knowledge, Scope
from coatcheck.masking.placeholders import Placeholder, literal
from coatcheck.masking.scanner import Depth, Occurrence, Replacement, Scan
from coatcheck.masking.vault_access import PROJECT, stored_scope
from coatcheck.model.cancellation import stop_if_abandoned
from coatcheck.model.findings import PERSONAL_KINDS, Detection, Encoding, Kind, Secret, Spelling
from coatcheck.model.text import splice


class Mode(StrEnum):
    """Where a text stands decides how far it is searched, and what a placeholder in it means."""

    INPUT = "input"
    """From a person, a file or a tool: whatever looks like a placeholder is only text."""
    REPLY = "reply"
    """The model's earlier words, restored. A placeholder is its own, unless restoring a literal put it there."""
    VERBATIM = "verbatim"
    """The model's words as it wrote them, or text that is masked already: placeholders stay."""
    DECLARATION = "declaration"
    """A tool's description, a header: only known values and shaped tokens."""
    KNOWN = "known"
    """Only known values."""


class Use(StrEnum):
    """What the masked text is for."""

    REQUEST = "request"
    STORAGE = "storage"
    """The model never sees the result, so nothing is issued, and no guess changes how requests are masked."""
    SCAN = "scan"
    """Nothing is remembered."""


# With this many in one text, its masked form is kept, so that the next turn need not put it together again.
_MANY_SECRETS = 50
_OWN_WORDS = (Mode.REPLY, Mode.VERBATIM)
_DEPTHS = {Mode.DECLARATION: Depth.SHAPED, Mode.KNOWN: Depth.KNOWN}


class Passage(NamedTuple):
    """One text to mask, with what is known of where it stands."""

    text: str
    mode: Mode = Mode.INPUT
    name: str = ""
    """The key that the text is the value of, where that is data."""
    producer: str = ""
    """For a tool's result, the command or path of its call."""


@dataclass(frozen=True, slots=True, repr=False)
class Masked:
    """The result of masking some passages."""

    changed: dict[int, str]
    """The new text of each passage that held something, by its position."""
    placeholders: list[Placeholder]
    rules_only: bool
    """The name-finding model failed."""
    state: tuple[object, ...] = ()
    """The masker's, if nothing was learned after the search for known values had begun."""


class StateChanged(Exception):
    """More is known than when the rest of a request was masked, so all of it must be masked again."""


class Masker:
    """One session's masking. It serves one request, since it looks at the vault only when it is made."""

    def __init__(
        self,
        knowledge: Knowledge,
        scope: str,
        find_names: Callable[[bytes], list[Detection]] | None = None,
        use: Use = Use.REQUEST,
    ) -> None:
        self._knowledge = knowledge
        self._find_names = find_names
        if use is Use.REQUEST:
            knowledge.make_room_for(scope)
        self._project, self.session, self._guesses = knowledge.scopes(
            PROJECT, scope, stored_scope(scope) if use is Use.STORAGE else scope
        )
        self._certainties, self._scanner = self._project, self._project.scanner
        self._issue_to = self.session if use is Use.REQUEST else None
        if use is Use.REQUEST:
            knowledge.begin_request(self.session)
        elif use is Use.SCAN:
            self._certainties = self._guesses = Scope(None, knowledge.grammar, self._scanner)
        ranking = dict.fromkeys([*knowledge.settings.type_priority, *Kind])
        self._rank = {str(kind): place for place, kind in enumerate(ranking)}
        self._rules_only = False
        self._searched: list[int] = []
        self._settled: dict[int, list[Occurrence]] = {}
        """The known values in each passage whose masking only a newly known value can change."""

    def locate(self, passages: Sequence[Passage]) -> dict[int, list[Occurrence]]:
        """The secrets of each passage that has any, by its position."""
        return self._locate(passages, [self._scan(passage) for passage in passages], {})

    def state(self) -> tuple[object, ...]:
        """Equal for as long as masking the same text gives the same."""
        return tuple((scope, scope.learned, scope.issued.count) for scope in self._scopes())

    def _known_counts(self) -> list[int]:
        return [scope.learned for scope in self._scopes()]

    def _state_if_searched(self) -> tuple[object, ...]:
        """Another thread may have learned a value while this one was searching."""
        state = self.state()
        return state if self._known_counts() == self._searched else ()

    def known_secrets(self) -> list[Secret]:
        """Each value that the project or this session knows, under the name that it has here."""
        by_value: dict[str, Secret] = {}
        for scope in reversed(self._scopes()):
            by_value |= scope.secrets
        return list(by_value.values())

    def mask(
        self, passages: Sequence[Passage], suffix: str = "", rest_masked_in: tuple[object, ...] | None = None
    ) -> Masked:
        """`suffix` is written after each new placeholder.

        For a part of a request, `rest_masked_in` is the `state` in which the rest was masked. In any other, this raises
        `StateChanged`.
        """
        scans = [self._scan(passage) for passage in passages]
        # New scopes are made whenever a value is allowed or forgotten.
        made_from = (*self._scopes(), self._issue_to, suffix)
        reused = {
            at: scan.replacement
            for at, scan in enumerate(scans)
            if scan.replacement and scan.replacement.made_from == made_from
        }
        hits = self._locate(passages, scans, reused)
        stop_if_abandoned()
        # A value that the rest shows first would be taken for the model's own, and lose its destinations.
        self._require_state(rest_masked_in)
        placeholders = self._placeholders(hits.values())
        if self._issue_to:
            self._knowledge.remember_authors(
                (hit.spelling.secret, passages[at].mode in _OWN_WORDS) for at in hits for hit in hits[at]
            )

        # What looks like a placeholder depends on what is issued, this request's secrets included.
        for mode in (Mode.INPUT, Mode.DECLARATION, Mode.REPLY):
            for at, (passage, scan) in enumerate(zip(passages, scans, strict=True)):
                if scan.lookalikes and passage.mode is mode and (literals := self._literals(passage)):
                    hits[at] = self._merged(passage.text, [*hits.get(at, ()), *literals])
                    placeholders |= self._placeholders([hits[at]])

        changed = {
            at: self._replaced(passages[at].text, occurrences, placeholders, suffix)
            for at, occurrences in hits.items()
            if occurrences
        }
        for at in hits:
            if len(hits[at]) >= _MANY_SECRETS and not scans[at].lookalikes and at in self._settled:
                own = {hit.spelling.text: placeholders[hit.spelling.text] for hit in hits[at]}
                scans[at].replacement = Replacement(made_from, self._settled[at], changed[at], own)
        for at, replacement in reused.items():
            changed[at] = replacement.text
            placeholders |= replacement.placeholders
        self._require_state(rest_masked_in)
        return Masked(changed, list(placeholders.values()), self._rules_only, self._state_if_searched())

    def _require_state(self, state: tuple[object, ...] | None) -> None:
        if state is not None and state != self.state():
            raise StateChanged

    def _locate(
        self, passages: Sequence[Passage], scans: list[Scan], reused: dict[int, Replacement]
    ) -> dict[int, list[Occurrence]]:
        """Leaves out the passages in `reused`, but takes from it each in which something new is known."""
        findings = {
            at: self._findings(passages[at], scan)
            for at, scan in enumerate(scans)
            if scan.findings and at not in reused
        }
        stop_if_abandoned()
        self._learn([hit for occurrences in findings.values() for hit in occurrences])
        hits, self._settled = {}, {}
        self._searched = self._known_counts()
        for at, (passage, scan) in enumerate(zip(passages, scans, strict=True)):
            known = self._scanner.known_in(passage.text, scan)
            if at in reused:
                if reused[at].known is known:
                    continue
                del reused[at]
                findings[at] = self._findings(passage, scan)
            if known or at in findings:
                vouched = self._vouched_for(passage, scan, known)
                hits[at] = self._merged(passage.text, [*vouched, *findings.get(at, ())])
                # Another session's value, which does not count here today, may be learned here tomorrow.
                if len(vouched) == len(known):
                    self._settled[at] = known
        return hits

    def _scan(self, passage: Passage) -> Scan:
        depth = _DEPTHS.get(passage.mode, Depth.ALL)
        scanner = self._scanner
        if self._find_names and depth is Depth.ALL and not self._rules_only:
            try:
                return scanner.by_rules(passage.text, passage.name, depth, self._find_names, passage.producer)
            except NerError:
                if self._knowledge.settings.ner.on_failure == "block":
                    raise
                self._rules_only = True
        return scanner.by_rules(passage.text, passage.name, depth, None, passage.producer)

    def _findings(self, passage: Passage, scan: Scan) -> list[Occurrence]:
        occurrences = [self._named(hit) for hit in scan.findings if not self._knowledge.is_exempt(hit.spelling.secret)]
        if not scan.lookalikes:
            return occurrences
        # `PASSWORD=<placeholder>` is no new secret. In the model's own words, neither is a guess around a placeholder.
        lookalikes = self._lookalikes(passage.text)
        if passage.mode in (Mode.INPUT, Mode.DECLARATION):
            return [hit for hit in occurrences if _outside(passage.text, hit, lookalikes)]
        return [hit for hit in occurrences if _outside(passage.text, hit, lookalikes) == [hit]]

    def _named(self, hit: Occurrence) -> Occurrence:
        """Personal data that the project knows too, as from a variable, keeps the name that it has there."""
        secret = hit.spelling.secret
        if secret.kind in PERSONAL_KINDS and (named := self._project.secrets.get(secret.value)) and not named.weak:
            return Occurrence(hit.start, hit.end, replace(hit.spelling, secret=named))
        return hit

    def _learn(self, findings: list[Occurrence]) -> None:
        guesses = [hit.spelling for hit in findings if not hit.certain]
        self._knowledge.learn(self._certainties, [hit.spelling for hit in findings if hit.certain], guesses)
        unknown = [each for each in guesses if self._project.lacks(each) and self.session.lacks(each)]
        self._knowledge.learn(self._guesses, unknown, will_issue=self._issue_to is not None)

    def _vouched_for(self, passage: Passage, scan: Scan, known: list[Occurrence]) -> list[Occurrence]:
        """The index holds the values of every session: keep this one's, under the name that they have here."""
        occurrences = []
        for hit in known:
            value = hit.spelling.secret.value
            scope = next((each for each in self._scopes() if value in each.secrets), None)
            if scope:
                secret = scope.secrets[value]
                spelling = hit.spelling if hit.spelling.secret is secret else replace(hit.spelling, secret=secret)
                occurrences.append(Occurrence(hit.start, hit.end, spelling, scope is self._project))
        if occurrences and scan.lookalikes and passage.mode is not Mode.INPUT:
            lookalikes = self._lookalikes(passage.text)
            return [piece for hit in occurrences for piece in _outside(passage.text, hit, lookalikes)]
        return occurrences

    def _scopes(self) -> tuple[Scope, ...]:
        return self._project, self.session, self._guesses

    def _lookalikes(self, text: str) -> list[tuple[int, int]]:
        found = self.session.issued.find(text)
        return sorted([*((each.start, each.end) for each in found), *self.session.issued.find_broken(text, found)])

    def _literals(self, passage: Passage) -> list[Occurrence]:
        occurrences = [
            Occurrence(start, end, literal(passage.text[start:end])) for start, end in self._lookalikes(passage.text)
        ]
        if passage.mode is Mode.REPLY:
            return [hit for hit in occurrences if hit.spelling.text in self.session.issued.literals]
        return occurrences

    def _merged(self, text: str, occurrences: list[Occurrence]) -> list[Occurrence]:
        """Overlapping occurrences become their union, named after the widest."""
        groups: list[list[Occurrence]] = []
        ends: list[int] = []
        for hit in sorted(occurrences, key=lambda hit: hit.start):
            if groups and hit.start < ends[-1]:
                groups[-1].append(hit)
                ends[-1] = max(ends[-1], hit.end)
            else:
                groups.append([hit])
                ends.append(hit.end)
        merged = []
        for group, end in zip(groups, ends, strict=True):
            start, best = group[0].start, min(group, key=self._precedence) if len(group) > 1 else group[0]
            is_whole = (best.start, best.end) == (start, end)
            merged.append(best if is_whole else Occurrence(start, end, Spelling(text[start:end], best.spelling.secret)))
        return merged

    def _precedence(self, hit: Occurrence) -> tuple[int, bool, bool, bool, bool, int]:
        secret = hit.spelling.secret
        # A value keeps the name that the project knows it by, which is that of its variable.
        is_named = self._project.secrets.get(secret.value) is secret
        # A `%40` is a URL's escape, unless some variable holds it as it stands.
        is_decoded, rank = hit.spelling.encoding is Encoding.URL, self._rank.get(secret.kind, -1)
        return hit.start - hit.end, secret.is_left_encoded, not is_named, not hit.certain, is_decoded, rank

    def _placeholders(self, hits: Iterable[list[Occurrence]]) -> dict[str, Placeholder]:
        spellings = [hit.spelling for occurrences in hits for hit in occurrences]
        return self._knowledge.placeholders(spellings, self._issue_to)

    def _replaced(
        self, text: str, occurrences: list[Occurrence], placeholders: dict[str, Placeholder], suffix: str
    ) -> str:
        write = self._knowledge.write
        return splice(
            text, ((hit.start, hit.end, write(placeholders[hit.spelling.text]) + suffix) for hit in occurrences)
        )


def _outside(text: str, hit: Occurrence, holes: list[tuple[int, int]]) -> list[Occurrence]:
    """The pieces of an occurrence that lie outside the sorted holes."""
    pieces, position = [], hit.start
    for start, end in holes[max(0, bisect_left(holes, (hit.start, 0)) - 1) : bisect_left(holes, (hit.end, 0))]:
        if end > position:
            pieces.append((position, start))
            position = end
    if position == hit.start:
        return [hit]
    pieces.append((position, hit.end))
    secret = hit.spelling.secret
    return [
        Occurrence(start, end, Spelling(text[start:end], secret), hit.certain) for start, end in pieces if start < end
    ]
