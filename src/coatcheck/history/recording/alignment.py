"""Finding what is new in a conversation that is sent again.

The walk follows the request down the session's tree. A message is old if it follows the last one there, even in
another shape: merged, split, masked since, or without its reasoning. After a compaction, or in a sliding window,
the walk may jump to an identical message elsewhere. The last message never jumps: a second "yes" is a new message.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from coatcheck.history.recording.conversation import (
    KEPT_CHARACTERS,
    ConversationTree,
    Message,
    calls_in,
    is_context,
    key_of,
    words_of,
)
from coatcheck.history.writer import SessionWriter
from coatcheck.model.entries import Entry, Part, TextPart, ToolCallPart
from coatcheck.project.storage import StorageMasker

_SHORTEST_QUOTED_LINE = 8


class Alignment:
    def __init__(self, known: ConversationTree, writer: SessionWriter, masker: StorageMasker, start: Message) -> None:
        self._known, self._writer, self._masker = known, writer, masker
        self.at = self._asker = start
        self._used: set[int] = set()
        self._unseen_keys: list[int] = []
        """Of the parts of the current message that the request has not shown yet."""
        self._unanswered = [(call_id, name, call_id) for call_id, name in start.calls if start.role == "assistant"]
        """The last calls: the id and name that the request gives each, and its stored id."""
        self._jumped = self._diverged = False

    def add_request(self, entries: list[Entry], *, compacting: bool = False) -> None:
        """Of a request for a summary only new tool results are kept: its prompts are the agent's, not a turn."""
        spoken = [n for n, entry in enumerate(entries) if not all(is_context(entry.role, p) for p in entry.parts)]
        last_reply = max((n for n in spoken if entries[n].role == "assistant"), default=-1)
        for number, entry in enumerate(entries):
            is_recent = number > last_reply
            if not is_recent:
                entry.native_turn_id = None
            if entry.role == "assistant":
                self._follow_reply(entry)
            elif entry.role == "tool":
                self._follow_result(entry, is_recent)
            else:
                may_jump = not is_recent or not (self._diverged or number in spoken[-1:])
                new = self._new_parts(entry, may_jump)
                if compacting and any(not is_context(entry.role, part) for part in new):
                    return
                if new and not compacting:
                    self._diverged |= any(not is_context(entry.role, part) for part in new)
                    self._append_prompt(entry, new)

    def add_reply(self, entry: Entry) -> None:
        """A reply that the same request already had is not stored again."""
        cleaned = self._masker.entry(entry)
        keys = [key_of("assistant", part) for part in cleaned.parts]
        if same := _preferred(child for child in self.at.children if child.keys == keys):
            self._enter(same)
        else:
            self._append(cleaned, known_only=True)

    def add_summary(self, entry: Entry) -> None:
        if not (self.at.compaction and entry.parts and self.at.words == words_of(entry.parts)):
            self._append(replace(entry, compaction=True), known_only=False)

    def _append_prompt(self, entry: Entry, new: list[Part]) -> None:
        """After a compaction the agent sends the summary as a user's text, in words of its own."""
        typed = (number for number, part in enumerate(new, 1) if not is_context(entry.role, part))
        if (end := next(typed, 0)) and self._repeats_summary(words_of([new[end - 1]])):
            self._append(replace(entry, parts=new[:end], compaction=True))
            new = new[end:]
        if new:
            self._append(replace(entry, parts=new))

    def _follow_reply(self, entry: Entry) -> None:
        calls = calls_in(entry)
        telling: list[Part] = [*calls] or [part for part in entry.parts if isinstance(part, TextPart)] or entry.parts
        keys = {key_of("assistant", part) for part in telling}
        replies = [child for child in self.at.children if child.role == "assistant"]
        if same := _preferred(reply for reply in replies if not keys.isdisjoint(reply.keys)):
            self._enter(same)
        elif elsewhere := self._elsewhere(keys):
            self._enter(elsewhere, jumped=True)
        elif alike := _preferred(reply for reply in replies if self._is_reshaped(entry, reply)):
            self._enter(alike)
        else:
            # The gateway leaves signed reasoning as it is, so it has not been scanned.
            self._append(entry, known_only=False)
        stored = list(self.at.calls)
        self._asker, self._unanswered = self.at, []
        for call in calls:
            if match := max(stored, key=lambda old: (old[0] == call.id, old[1] == call.name), default=None):
                stored.remove(match)
                self._unanswered.append((call.id, call.name, match[0]))

    def _is_reshaped(self, entry: Entry, reply: Message) -> bool:
        if calls := calls_in(entry):
            names = {self._masker.name(call.name, known_only=True) for call in calls}
            ids = {call.id for call in calls}
            return names <= {name for _, name in reply.calls} or any(call_id in ids for call_id, _ in reply.calls)
        new, old = self._plain(words_of(entry.parts)), self._plain(reply.words)
        return bool(new and old) and (new in old or new.endswith(old) or _same_start(new, old, reply))

    def _follow_result(self, entry: Entry, is_recent: bool) -> None:
        [result] = calls_in(entry)
        call = next((c for c in self._unanswered if c[0] == result.id and (result.id or c[1] == result.name)), None)
        call = call or next((c for c in self._unanswered if c[1] == result.name), None)
        if call:
            self._unanswered.remove(call)
            result = ToolCallPart(call[2], call[1], result.status, None, result.result, result.error)
        key = key_of("tool", result)
        answers = [
            answer
            for answer in _results_after(self._asker)
            if answer.seq not in self._used and (answer.calls[0][0] == result.id or not result.id)
        ]
        old = _preferred(answer for answer in answers if key in answer.keys)
        if not old and answers and is_recent:
            key = key_of("tool", self._masker.part(result, known_only=True))
            old = _preferred(answer for answer in answers if key in answer.keys)
        elif not old:
            # Agents empty or shorten old results to save room.
            old = _preferred(answers)
        if old is None:
            self._append(replace(entry, parts=[result]))
        elif old.seq > self.at.seq:
            self._enter(old)
        else:
            self._used.add(old.seq)

    def _new_parts(self, entry: Entry, may_jump: bool) -> list[Part]:
        typed = [part for part in entry.parts if not is_context(entry.role, part)]
        if len(typed) > 1 and (whole := self._reworded(words_of(typed))):
            self._enter(whole)
            self._unseen_keys.clear()
            typed = []
        new: list[Part] = []
        for part in entry.parts:
            if is_context(entry.role, part):
                if self._is_new_context(entry, part):
                    new.append(part)
            elif typed and isinstance(part, TextPart):
                follows_new = any(not is_context(entry.role, other) for other in new)
                if text := part.text if follows_new else self._follow_prompt(part.text, may_jump):
                    new.append(TextPart(text))
        return new

    def _is_new_context(self, entry: Entry, part: Part) -> bool:
        context, key = self._known.context, key_of(entry.role, part)
        is_new = key not in context and key_of(entry.role, self._masker.part(part, known_only=True)) not in context
        context.add(key)
        return is_new

    def _follow_prompt(self, text: str, may_jump: bool) -> str:
        """Returns as much of the text as is new."""
        key = key_of("user", TextPart(text))
        if key not in self._unseen_keys:
            if same := _preferred(child for child in self.at.children if key in child.keys):
                self._enter(same)
            elif self._unseen_keys and self._plain(text[:KEPT_CHARACTERS]) in self._plain(self.at.words):
                self._unseen_keys.pop(0)
            elif whole := self._reworded(text):
                self._enter(whole)
                self._unseen_keys.clear()
            elif first := _preferred(child for child in self.at.children if self._is_start(child, text)):
                self._enter(first)
                rest = text[len(first.words) :].strip() if text.startswith(first.words + "\n") else ""
                self._unseen_keys = [] if rest else self._unseen_keys[1:]
                return rest and self._follow_prompt(rest, may_jump)
            elif may_jump and (elsewhere := self._elsewhere([key])):
                self._enter(elsewhere, jumped=True)
            else:
                return text
        if key in self._unseen_keys:
            self._unseen_keys.remove(key)
        return ""

    def _reworded(self, text: str) -> Message | None:
        """The next prompt, if it differs only in its spacing, its blocks, or what has been masked since."""
        prompts = [child for child in self.at.children if child.role == "user"]
        new = self._plain(text[:KEPT_CHARACTERS], labels=True) if prompts else ""
        for prompt in reversed(prompts):
            old = self._plain(prompt.words, labels=True)
            if len(prompt.words) < KEPT_CHARACTERS and new == old:
                return prompt
            if _same_start(new, old, prompt) and self._is_remasked(prompt, text):
                prompt.keys.append(key_of("user", TextPart(text)))
                return prompt
        return None

    def _is_remasked(self, prompt: Message, text: str) -> bool:
        """Of a long prompt only the start is at hand, so the rest is read from the store."""
        return self._plain(self._writer.stored_prompt(prompt.seq), labels=True) == self._plain(text, labels=True)

    def _is_start(self, prompt: Message, text: str) -> bool:
        """The text opens with a prompt that got no answer, or it is the first block of a prompt, masked since."""
        if prompt.role != "user":
            return False
        if text.startswith(prompt.words + "\n"):
            return all(child.role == "user" or child.abandoned for child in prompt.children)
        return len(prompt.keys) > 1 and self._plain(prompt.words).startswith(self._plain(text))

    def _plain(self, text: str, *, labels: bool = False) -> str:
        """Without spacing. Without `labels`, also without placeholders, which a restored reply may come back with."""
        text = self._masker.text(text, known_only=True)
        if not labels:
            for placeholder in {hit.placeholder for hit in self._masker.hits(text)}:
                text = text.replace(placeholder, "\0")
        return "".join(text.split())

    def _repeats_summary(self, text: str) -> bool:
        summary = self._known.latest
        lines = (line.strip() for line in summary.words.splitlines())
        return (
            summary.compaction
            and summary.role == "assistant"
            and any(len(line) >= _SHORTEST_QUOTED_LINE and line in text for line in lines)
        )

    def _elsewhere(self, keys: Iterable[int]) -> Message | None:
        found = [
            message for key in keys for message in self._known.by_key.get(key, ()) if message.seq not in self._used
        ]
        # A request that does not begin at the session's beginning most likely begins near its end.
        ahead = (message for message in found if 0 < self.at.seq < message.seq)
        return next(ahead, found[-1] if found else None)

    def _enter(self, message: Message, *, jumped: bool = False) -> None:
        if message.abandoned:
            if not jumped:
                self._leave_branches()
            message.abandoned = False
            self._writer.set_abandoned([message.seq], False)
        self.at, self._jumped, self._unseen_keys = message, jumped, list(message.keys)
        self._used.add(message.seq)

    def _append(self, entry: Entry, *, known_only: bool = True) -> None:
        if not entry.compaction and not all(is_context(entry.role, part) for part in entry.parts):
            self._leave_branches()
        stored = self._writer.append(entry, self.at.seq or None, known_only=known_only)
        message = self._known.add(stored, self._writer.last_seq, self.at)
        if message is not self.at:
            self._enter(message)
            self._unseen_keys.clear()

    def _leave_branches(self) -> None:
        """What used to follow here was rewound, unless it was summed up, or belongs to another conversation."""
        if self._jumped or self.at is self._known.root:
            return
        left = [message for child in self.at.children for message in child.branch() if not message.abandoned]
        if not any(message.compaction for message in left):
            self._writer.set_abandoned([message.seq for message in left], True)
            for message in left:
                message.abandoned = True


def _preferred(messages: Iterable[Message]) -> Message | None:
    return max(messages, key=lambda message: (not message.abandoned, message.seq), default=None)


def _same_start(new: str, old: str, message: Message) -> bool:
    half = len(old) // 2
    return len(message.words) >= KEPT_CHARACTERS and new[:half] == old[:half]


def _results_after(reply: Message) -> list[Message]:
    found = [child for child in reply.children if child.role == "tool"]
    for result in found:
        found += [child for child in result.children if child.role == "tool"]
    return [result for result in found if result.calls]
