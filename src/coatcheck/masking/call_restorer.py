"""Restoring a whole tool call completely, or blocking it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from coatcheck.masking.knowledge import Knowledge, Scope
from coatcheck.masking.numbers import Numbers
from coatcheck.masking.placeholders import LITERAL
from coatcheck.masking.policy import allows_literals, policy_for
from coatcheck.masking.replay import BLOCKED_TOOL, fingerprint, result_key
from coatcheck.masking.syntax import Insertion, Originals, UncertainQuoting, read_call
from coatcheck.masking.text_restorer import TextRestorer
from coatcheck.masking.vault_access import ChangedCall
from coatcheck.model import jsonio
from coatcheck.model.exchange import CallOutcome, ToolCall
from coatcheck.model.findings import Spelling
from coatcheck.model.jsonio import Json
from coatcheck.model.text import to_bytes, to_text

_READ_IT_INSTEAD = "Have the tool read the value from its file or environment variable instead."
_MAX_PATH = 120


class _Blocked(Exception):
    pass


class CallRestorer:
    """The calls of one reply. It does no I/O until `commit`, which must precede handing them to the agent."""

    def __init__(
        self, knowledge: Knowledge, session: Scope, notify: Callable[[str], None], numbers: Numbers | None = None
    ) -> None:
        self._numbers = numbers or Numbers()
        self._knowledge = knowledge
        self._session = session
        self._notify = notify
        self._text = TextRestorer(session.issued, knowledge.settings.one_way)
        self._decided: dict[tuple[str, str, str], ToolCall] = {}
        self._unsaved: list[tuple[ChangedCall, CallOutcome, list[Spelling]]] = []
        self.outcomes: list[CallOutcome] = []

    @property
    def needs_commit(self) -> bool:
        return bool(self._unsaved)

    def needs_decision(self, call: ToolCall) -> bool:
        """A quick look, without I/O. If it is false, `restore` returns the call at once."""
        return self._knowledge.grammar.may_occur_in(to_bytes(jsonio.dumps_text(call.arguments)))

    def restore(self, call: ToolCall, *, whole: bool = True) -> ToolCall:
        """The call that the agent gets: the same object if nothing changes. Each copy of a call gets the same."""
        if not self.needs_decision(call):
            return call
        key = (call.id, call.name, jsonio.dumps_text(call.arguments))
        if key not in self._decided:
            try:
                self._decided[key] = self._restored(call, whole)
            except _Blocked as blocked:
                self._decided[key] = self._stand_in(call, f"coatcheck blocked this call: {blocked}")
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
        hidden = _hider(names)
        self.outcomes += [replace(outcome, delivered=hidden(outcome.delivered)) for _, outcome, _ in unsaved]

    def _restored(self, call: ToolCall, whole: bool) -> ToolCall:
        settings = self._knowledge.settings
        policy = policy_for(call, settings)
        issued, unrestorable, ids = [], [], []
        for path, text in self._strings(call.arguments, ""):
            found = self._session.issued.find(text)
            ids += [each.placeholder.id for each in found]
            if found:
                issued.append(path)
            if self._session.issued.find_broken(text, found):
                unrestorable.append((path, "a placeholder that was not issued in this session, or one that is cut"))
            elif policy != "keep" and self._text.restorable(found) != found:
                unrestorable.append((path, "a placeholder, and in one-way mode none is restored"))
        if not issued and not unrestorable:
            return call
        if not whole:
            raise _Blocked("its arguments hold a placeholder but are cut off or not valid. Send the whole call again.")
        if policy == "block":
            path = issued[0] if issued else unrestorable[0][0]
            raise _Blocked(f"`{path}` holds a placeholder, and this tool may not receive secrets. Leave it out.")
        for path, problem in unrestorable:
            if not allows_literals(call, settings):
                raise _Blocked(
                    f"`{path}` holds {problem}. Use only whole placeholders that you were shown. {_READ_IT_INSTEAD}"
                )
            self._notify(f"kept an unresolvable placeholder in `{path}` of a {call.name[:_MAX_PATH]} call")
        if policy == "keep" or not issued:
            self.outcomes.append(CallOutcome(call, "kept", call.arguments))
            return call
        return self._filled(call, ids)

    def _filled(self, call: ToolCall, placeholder_ids: list[str]) -> ToolCall:
        try:
            filled = read_call(call, self._insertions).fill(Originals())
        except UncertainQuoting as uncertain:
            raise _Blocked(uncertain.reason) from None
        restored = ToolCall(call.id, call.name, self._numbers.typed(call, filled.arguments))
        changed = ChangedCall(fingerprint(self._knowledge.vault, restored), call, "", tuple(placeholder_ids))
        self._unsaved.append((changed, CallOutcome(call, "restored", filled.arguments), filled.written))
        return restored

    def _insertions(self, text: str) -> list[Insertion]:
        found = self._text.restorable(self._session.issued.find(text))
        return [Insertion(start, end, placeholder.spelling) for start, end, placeholder in found]

    def _stand_in(self, call: ToolCall, reason: str) -> ToolCall:
        """A call to a tool that does not exist: nothing runs, and the agent's loop goes on."""
        digest = self._knowledge.vault.digest("blocked", jsonio.dumps_text([call.id, call.name, call.arguments]))
        name = BLOCKED_TOOL + digest[:10]
        self._unsaved.append((ChangedCall(name, call, reason), CallOutcome(call, "blocked", reason=reason), []))
        return ToolCall(call.id, name, {"reason": reason})

    def _strings(self, value: Json, path: str) -> Iterator[tuple[str, str]]:
        if isinstance(value, str):
            yield path[:_MAX_PATH] or "input", value
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from self._strings(item, f"{path}[{index}]")
        elif isinstance(value, dict):
            for key, item in value.items():
                inner = f"{path}.{key}" if path else key
                yield inner[:_MAX_PATH], key
                yield from self._strings(item, inner)


def _hider(names: dict[str, str]) -> Callable[[Json], Json]:
    """Replaces each of the texts by its name. A call that writes a table may hold thousands."""
    texts = list(filter(None, names))
    search = BytesAhoCorasick(list(map(to_bytes, texts)), MatchKind.LeftmostLongest, Implementation.NoncontiguousNFA)

    def hidden(value: Json) -> Json:
        if isinstance(value, list):
            return list(map(hidden, value))
        if isinstance(value, dict):
            return {hidden(key): hidden(item) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        data, pieces, position = to_bytes(value), [], 0
        for which, start, end in search.find_matches_as_indexes(data):
            pieces += [to_text(data[position:start]), names[texts[which]]]
            position = end
        return "".join([*pieces, to_text(data[position:])])

    return hidden
