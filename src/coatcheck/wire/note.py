"""What the APIs share in adding the note that tells the model what placeholders are."""

from collections.abc import Callable
from enum import Enum, auto
from itertools import dropwhile

from coatcheck.model.jsonio import Json, JsonObject

HoldsPlaceholder = Callable[[Json], bool]


class NotePlace(Enum):
    """Where the note was put."""

    NOWHERE = auto()
    THIS_REQUEST = auto()
    """In a field that a thread does not keep."""
    CONVERSATION = auto()


def with_note(content: Json, note: str, part_type: str | None) -> Json:
    """Text, or a list of parts, with the note at its end."""
    if isinstance(content, list):
        return [*content, {"type": part_type, "text": note} if part_type else {"text": note}]
    if content and not isinstance(content, str):
        return content
    return f"{content}\n\n{note}" if content else note


def count_leading(items: Json, is_system: Callable[[JsonObject], bool]) -> int:
    if not isinstance(items, list):
        return 0
    return next((at for at, item in enumerate(items) if not (isinstance(item, dict) and is_system(item))), len(items))


def message_for_note(
    messages: list[JsonObject], holds_placeholder: HoldsPlaceholder, is_input: Callable[[JsonObject], bool]
) -> JsonObject | None:
    """The first message that holds a placeholder. If the model wrote that one, the next that it did not."""
    return next(filter(is_input, dropwhile(lambda message: not holds_placeholder(message), messages)), None)
