"""Restoring a whole tool call completely, or blocking it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from coatcheck.masking.blocking import Refusal
from coatcheck.masking.destinations.judge import DestinationJudge, may_concern_us
from coatcheck.masking.knowledge import Knowledge, Scope
from coatcheck.masking.numbers import Numbers
from coatcheck.masking.placeholders import LITERAL
from coatcheck.masking.policy import allows_literals, policy_for
from coatcheck.masking.replay import fingerprint, result_key
from coatcheck.masking.syntax import Insertion, Reading, UncertainQuoting, read_call
from coatcheck.masking.text_restorer import TextRestorer
from coatcheck.masking.vault_access import ChangedCall
from coatcheck.model import jsonio
from coatcheck.model.destinations import BlockCause, CallBlock, SecretUse
from coatcheck.model.exchange import CallOutcome, ToolCall
from coatcheck.model.findings import Spelling
from coatcheck.model.jsonio import Json
from coatcheck.model.text import to_bytes, to_text

_READ_IT_INSTEAD = "Have the tool read the value from its file or environment variable instead."
_WITHOUT_ID = "a placeholder without its id. Write the whole placeholder, or if this is a name of your own, rename it."
_WRONG_ID = "which is cut or was not issued in this session. Copy a whole placeholder exactly as you were shown it."
_MAX_PATH = 120


class _Placeholders(NamedTuple):
    """What a call's arguments hold."""

    ids: list[str]
    """Of the placeholders that the session was issued."""
    first_path: str
    """The first argument that holds any, whole or broken."""
    unrestorable: list[Refusal]


class CallRestorer:
    """The calls of one reply. Deciding may read files and the vault. `commit` before the agent gets them."""

    def __init__(
        self,
        knowledge: Knowledge,
        session: Scope,
        judge: DestinationJudge,
        notify: Callable[[str], None],
        numbers: Numbers | None = None,
    ) -> None:
        self._numbers = numbers or Numbers()
        self._knowledge = knowledge
        self._session = session
        self._judge = judge
        self._notify = notify
        self._text = TextRestorer(session.issued, knowledge.settings.one_way)
        self._decided: dict[tuple[str, str, str], ToolCall] = {}
        self._unsaved: list[tuple[ChangedCall, CallOutcome, list[Spelling]]] = []
        self.outcomes: list[CallOutcome] = []

    @property
    def needs_commit(self) -> bool:
        return bool(self._unsaved)

    def restore(self, call: ToolCall, *, whole: bool = True) -> ToolCall:
        """The call that the agent gets: the same object if nothing changes. Each copy of a call gets the same."""
        written = jsonio.dumps_text(call.arguments)
        if not (self._knowledge.grammar.may_occur_in(data := to_bytes(written)) or may_concern_us(data)):
            return call
        key = (call.id, call.name, written)
        if key not in self._decided:
            self._decided[key] = self._decide(call, whole)
        return call if self._decided[key] == call else self._decided[key]

    def commit(self) -> None:
        """Learn what was written, so that it is masked when it comes back, and remember what the model wrote."""
        unsaved, self._unsaved = self._unsaved, []
        written = [spelling for _, _, spellings in unsaved for spelling in spellings]
        self._knowledge.learn(self._session, [each for each in written if each.secret.kind != LITERAL])
        vault, calls = self._knowledge.vault, [changed for changed, _, _ in unsaved]
        calls += [
            replace(each, match=result_key(vault, self._session, each.original.id)) for each in calls if each.reason
        ]
        vault.remember_calls(calls)
        placeholders = self._knowledge.placeholders(written, None)
        names = {text: self._knowledge.write(placeholder) for text, placeholder in placeholders.items()}
        masked = _masker_of(names)
        self.outcomes += [replace(outcome, delivered=masked(outcome.delivered)) for _, outcome, _ in unsaved]

    def _decide(self, call: ToolCall, whole: bool) -> ToolCall:
        keeps = policy_for(call, self._knowledge.settings) == "keep"
        held = self._placeholders_in(call, keeps)
        reading = read_call(call, (lambda _: []) if keeps else self._insertions)
        verdict = self._judge.judge(call, reading)
        if refusal := self._refusal(call, held, whole) or verdict.refusal:
            return self._stand_in(call, refusal, verdict.uses)
        delivered = call
        if held.ids and not keeps:
            try:
                delivered = self._filled(call, reading, held.ids, verdict.uses)
            except UncertainQuoting as uncertain:
                refusal = Refusal(CallBlock(BlockCause.QUOTING, uncertain.path), uncertain.reason)
                return self._stand_in(call, refusal, verdict.uses)
        elif held.first_path:
            self.outcomes.append(CallOutcome(call, "kept", call.arguments))
        self._judge.remember_passed(call, verdict)
        return delivered

    def _placeholders_in(self, call: ToolCall, keeps: bool) -> _Placeholders:
        ids: list[str] = []
        first_path, unrestorable = "", []
        for path, text in _strings(call.arguments, ""):
            found = self._session.issued.find(text)
            broken = self._session.issued.find_broken(text, found)
            ids += [each.placeholder.id for each in found]
            first_path = first_path or (path if found or broken else "")
            if broken:
                unrestorable.append(self._broken(path, text[slice(*broken[0])]))
            elif not keeps and self._text.restorable(found) != found:
                reason = f"`{path}` holds a placeholder, and in one-way mode none is restored. {_READ_IT_INSTEAD}"
                unrestorable.append(Refusal(CallBlock(BlockCause.ONE_WAY, path), reason))
        return _Placeholders(ids, first_path, unrestorable)

    def _broken(self, path: str, word: str) -> Refusal:
        exact = self._knowledge.grammar.exact.fullmatch(word)
        if exact and self._knowledge.vault.placeholders([exact["id"]]):
            reason = f"`{path}` holds {word}, which belongs to another session. {_READ_IT_INSTEAD}"
            return Refusal(CallBlock(BlockCause.OTHER_SESSION, path), reason)
        problem = _WITHOUT_ID if word.isupper() else _WRONG_ID
        return Refusal(CallBlock(BlockCause.BROKEN_PLACEHOLDER, path), f"`{path}` holds {word}, {problem}")

    def _refusal(self, call: ToolCall, held: _Placeholders, whole: bool) -> Refusal | None:
        """What stops a call wherever it would take its values."""
        settings, path = self._knowledge.settings, held.first_path
        if path and not whole:
            reason = "its arguments hold a placeholder but are cut off or not valid. Send the whole call again."
            return Refusal(CallBlock(BlockCause.CUT_OFF, path), reason)
        if path and policy_for(call, settings) == "block":
            reason = f"`{path}` holds a placeholder, and this tool may not receive secrets. Leave it out."
            return Refusal(CallBlock(BlockCause.TOOL_POLICY, path), reason)
        for refusal in held.unrestorable:
            if not allows_literals(call, settings):
                return refusal
            tool = call.name[:_MAX_PATH]
            self._notify(f"kept an unresolvable placeholder in `{refusal.block.argument}` of a {tool} call")
        return None

    def _filled(self, call: ToolCall, reading: Reading, ids: list[str], uses: tuple[SecretUse, ...]) -> ToolCall:
        filled = reading.fill(self._judge.originals(call))
        restored = ToolCall(call.id, call.name, self._numbers.typed(call, filled.arguments))
        changed = ChangedCall(fingerprint(self._knowledge.vault, restored), call, "", tuple(ids))
        self._unsaved.append((changed, CallOutcome(call, "restored", filled.arguments, uses=uses), filled.written))
        return restored

    def _insertions(self, text: str) -> list[Insertion]:
        found = self._text.restorable(self._session.issued.find(text))
        return [Insertion(start, end, placeholder.spelling) for start, end, placeholder in found]

    def _stand_in(self, call: ToolCall, refusal: Refusal, uses: tuple[SecretUse, ...]) -> ToolCall:
        """A call to a tool that does not exist: nothing runs, and the agent's loop goes on."""
        digest = self._knowledge.vault.digest("blocked", jsonio.dumps_text([call.id, call.name, call.arguments]))
        name, reason = refusal.tool_name(digest), f"coatcheck blocked this call: {refusal.reason}"
        outcome = CallOutcome(call, "blocked", reason=reason, uses=uses, block=refusal.block)
        self._unsaved.append((ChangedCall(name, call, reason), outcome, []))
        return ToolCall(call.id, name, {"reason": reason})


def _strings(value: Json, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path[:_MAX_PATH] or "input", value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, f"{path}[{index}]")
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{key}" if path else key
            yield inner[:_MAX_PATH], key
            yield from _strings(item, inner)


def _masker_of(names: dict[str, str]) -> Callable[[Json], Json]:
    """Replaces each of the texts by its name. A call that writes a table may hold thousands."""
    texts = list(filter(None, names))
    search = BytesAhoCorasick(list(map(to_bytes, texts)), MatchKind.LeftmostLongest, Implementation.NoncontiguousNFA)

    def masked(value: Json) -> Json:
        if isinstance(value, list):
            return list(map(masked, value))
        if isinstance(value, dict):
            return {masked(key): masked(item) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        data, pieces, position = to_bytes(value), [], 0
        for which, start, end in search.find_matches_as_indexes(data):
            pieces += [to_text(data[position:start]), names[texts[which]]]
            position = end
        return "".join([*pieces, to_text(data[position:])])

    return masked
