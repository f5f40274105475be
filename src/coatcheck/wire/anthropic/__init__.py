"""Anthropic's Messages API, also as Vertex AI and Amazon Bedrock serve it."""

from http import HTTPStatus

from coatcheck.model.jsonio import JsonObject, member
from coatcheck.model.sessions import Purpose
from coatcheck.wire import messages
from coatcheck.wire.anthropic import bedrock, request
from coatcheck.wire.anthropic.citations import shift_citations_back
from coatcheck.wire.anthropic.history import read_reply, read_request
from coatcheck.wire.anthropic.reply import AnthropicStream, restore_whole
from coatcheck.wire.anthropic.thinking import SIGNED_PREFIX
from coatcheck.wire.api import Api, Batch, Endpoint, HistoryFormat

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 413: "request_too_large"}


def _error_body(status: int, message: str) -> JsonObject:
    otherwise = "api_error" if status >= HTTPStatus.INTERNAL_SERVER_ERROR else "invalid_request_error"
    return {"type": "error", "error": {"type": _ERROR_TYPES.get(status, otherwise), "message": message}}


ANTHROPIC = Api(
    name="anthropic",
    endpoints={
        r"/messages/count_tokens|/count-tokens:rawPredict": Endpoint(Purpose.COUNT),
        r"/messages/batches": Endpoint(Purpose.OTHER, batch=Batch(request.BATCH, request.batched_requests)),
        r"/model/.+/count-tokens": Endpoint(Purpose.COUNT, unpack=bedrock.unpack_count, pack=bedrock.pack_count),
        r"/model/.+/invoke(-with-response-stream)?": Endpoint(),
        # `/threads/ID/messages` belongs to OpenAI's Assistants API.
        r"^(?!.*/threads/[^/]+/messages$).*/messages|/publishers/anthropic/.*:(streamR|r)awPredict": Endpoint(),
    },
    upstream="anthropic",
    error_body=_error_body,
    request=request.REQUEST,
    conversation=messages.conversation,
    tool_sites=request.tool_sites,
    user_texts=messages.user_texts,
    wants_json=lambda body: bool(member(body, "output_config", "format") or member(body, "output_format")),
    prepare=shift_citations_back,
    add_note_to_system=request.add_note_to_system,
    add_note_to_message=messages.add_note_to_message,
    is_kept=lambda body: bool(member(body, "thread")),
    continued_from=request.continued_from,
    restore_whole=restore_whole,
    stream=AnthropicStream,
    signed_prefix=SIGNED_PREFIX,
    history=HistoryFormat(read_request, read_reply, ("system", "messages"), telemetry_provider="anthropic"),
)
