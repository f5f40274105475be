"""What a session already holds, as a tree of messages: a rewind or a retry starts a branch.

It lives in memory only and is rebuilt from the entries, so no hash of a text outlasts that text.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from coatcheck.history.writer import without_made_up_id
from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, Part, ReasoningPart, Role, TextPart, ToolCallPart

KEPT_CHARACTERS = 16_000


def key_of(role: Role, part: Part) -> int:
    if not isinstance(part, ToolCallPart):
        return hash((role, type(part), part.text.strip()))
    if role == "tool":
        return hash((role, part.result or part.error or ""))
    return hash((part.id, part.name, jsonio.dumps(part.arguments)))


def is_context(role: Role, part: Part) -> bool:
    """Agents repeat and move such text at will, so it has no place in the tree and is stored once a session."""
    return role == "system" or (isinstance(part, TextPart) and part.injected)


def calls_in(entry: Entry) -> list[ToolCallPart]:
    return [part for part in entry.parts if isinstance(part, ToolCallPart)]


def words_of(parts: list[Part]) -> str:
    """The start of the text, or failing that of the reasoning."""
    texts = [part.text[:KEPT_CHARACTERS] for part in parts if isinstance(part, TextPart)]
    texts = texts or [part.text[:KEPT_CHARACTERS] for part in parts if isinstance(part, ReasoningPart)]
    return "\n".join(texts)[:KEPT_CHARACTERS]


@dataclass(slots=True, eq=False)
class Message:
    seq: int
    role: Role
    keys: list[int] = field(default_factory=list)
    words: str = ""
    calls: list[tuple[str, str]] = field(default_factory=list)
    """The id and name of each call, or of the call that is answered."""
    compaction: bool = False
    abandoned: bool = False
    children: list["Message"] = field(default_factory=list)

    def branch(self) -> Iterator["Message"]:
        waiting = [self]
        while waiting:
            message = waiting.pop()
            waiting += message.children
            yield message


class ConversationTree:
    def __init__(self) -> None:
        self.root = self.latest = Message(0, "system")
        self.revision = 0
        """Of the session, when this was last in step with it."""
        self.context: set[int] = set()
        self.by_key: dict[int, list[Message]] = defaultdict(list)
        self.by_native_id: dict[str, Message] = {}
        self._by_seq: dict[int, Message] = {}

    def at(self, seq: int | None) -> Message:
        return self._by_seq.get(seq or 0, self.root)

    def add(self, entry: Entry, seq: int, parent: Message) -> Message:
        """Returns the message that the next one follows."""
        self.context.update(key_of(entry.role, part) for part in entry.parts if is_context(entry.role, part))
        parts = (without_made_up_id(part, seq, position) for position, part in enumerate(entry.parts))
        own = [part for part in parts if not is_context(entry.role, part)]
        if not own and not entry.compaction:
            self._by_seq[seq] = parent
            return parent
        keys, calls = [key_of(entry.role, part) for part in own], [(call.id, call.name) for call in calls_in(entry)]
        message = Message(seq, entry.role, keys, words_of(own), calls, entry.compaction, entry.abandoned)
        parent.children.append(message)
        for key in keys:
            self.by_key[key].append(message)
        if entry.native_id:
            self.by_native_id[entry.native_id] = message
        self._by_seq[seq] = self.latest = message
        return message
