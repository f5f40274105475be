"""What the Anthropic and Chat APIs have in common: `messages`, each with a `role` and a `content` of text or parts."""

from coatcheck.model.jsonio import JsonObject, objects
from coatcheck.wire.note import HoldsPlaceholder, message_for_note, with_note
from coatcheck.wire.typed import texts_in


def conversation(request: JsonObject) -> list[JsonObject]:
    return objects(request.get("messages"))


def text_part(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def user_texts(request: JsonObject) -> list[list[str]]:
    return [texts_in(each.get("content")) for each in conversation(request) if each.get("role") == "user"]


def add_note_to_message(request: JsonObject, note: str, holds_placeholder: HoldsPlaceholder) -> bool:
    messages = conversation(request)
    if message := message_for_note(messages, holds_placeholder, lambda message: message.get("role") != "assistant"):
        message["content"] = with_note(message.get("content"), note, "text")
    return message is not None
