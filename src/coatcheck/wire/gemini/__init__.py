"""Gemini's generateContent API, bare or in the envelope that a Google login puts around requests and replies."""

from http import HTTPStatus

from coatcheck.model.jsonio import JsonObject, objects
from coatcheck.model.sessions import Purpose
from coatcheck.wire.api import Api, Batch, Endpoint, HistoryFormat
from coatcheck.wire.gemini import request
from coatcheck.wire.gemini.history import read_reply, read_request
from coatcheck.wire.gemini.reply import GeminiStream, restore_whole

_STATUSES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 502: "UNAVAILABLE"}


def _error_body(status: int, message: str) -> JsonObject:
    otherwise = "INTERNAL" if status >= HTTPStatus.INTERNAL_SERVER_ERROR else "INVALID_ARGUMENT"
    return {"error": {"code": status, "message": message, "status": _STATUSES.get(status, otherwise)}}


GEMINI = Api(
    name="gemini",
    endpoints={
        r":countTokens": Endpoint(Purpose.COUNT, takes_note=False),
        r"/cachedContents": Endpoint(Purpose.OTHER),
        r":batchGenerateContent": Endpoint(Purpose.OTHER, batch=Batch(request.BATCH, request.batched_requests)),
        r":(streamG|g)enerateContent": Endpoint(),
    },
    upstream="gemini",
    error_body=_error_body,
    takes_key_parameter=True,
    request=request.REQUEST,
    unwrap=request.unwrapped,
    conversation=lambda body: objects(body.get("contents")),
    tool_sites=request.tool_sites,
    user_texts=request.user_texts,
    wants_json=request.wants_json,
    prepare=request.prepare,
    add_note_to_system=request.add_note_to_system,
    add_note_to_message=request.add_note_to_message,
    # Only the reply tells that a request made a cache, by giving its name.
    is_kept=lambda _: True,
    continued_from=request.continued_from,
    restore_whole=restore_whole,
    stream=GeminiStream,
    history=HistoryFormat(
        read_request,
        read_reply,
        ("systemInstruction", "system_instruction", "contents"),
        telemetry_provider="gcp.gemini",
        telemetry_operation="generate_content",
    ),
)
