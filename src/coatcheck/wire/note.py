"""Adding the note that tells the model what placeholders are."""

from collections.abc import Callable

from coatcheck.model.jsonio import Json, JsonObject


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
