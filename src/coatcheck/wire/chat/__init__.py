"""OpenAI's Chat Completions API, and the many providers that copy it."""

from http import HTTPStatus

from coatcheck.model.jsonio import JsonObject, member
from coatcheck.wire import messages
from coatcheck.wire.api import Api, Endpoint, HistoryFormat
from coatcheck.wire.chat import request
from coatcheck.wire.chat.history import read_reply, read_request
from coatcheck.wire.chat.reply import ChatStream, restore_whole


def _error_body(status: int, message: str) -> JsonObject:
    kind = "api_error" if status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


CHAT = Api(
    name="chat",
    endpoints={r"/chat/completions": Endpoint()},
    error_body=_error_body,
    request=request.REQUEST,
    conversation=messages.conversation,
    tool_sites=request.tool_sites,
    user_texts=messages.user_texts,
    wants_json=lambda body: member(body, "response_format").get("type") in ("json_object", "json_schema"),
    add_note_to_system=request.add_note_to_system,
    add_note_to_message=messages.add_note_to_message,
    restore_whole=restore_whole,
    stream=ChatStream,
    history=HistoryFormat(read_request, read_reply, ("messages",), telemetry_provider="openai"),
)
