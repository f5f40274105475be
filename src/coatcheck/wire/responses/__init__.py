"""OpenAI's Responses API."""

from coatcheck.model.jsonio import member, objects
from coatcheck.model.sessions import Purpose
from coatcheck.wire.api import Api, Endpoint, HistoryFormat
from coatcheck.wire.chat import CHAT
from coatcheck.wire.responses import request
from coatcheck.wire.responses.calls import tool_sites
from coatcheck.wire.responses.history import read_reply, read_request
from coatcheck.wire.responses.reply import ResponsesStream, restore_whole

RESPONSES = Api(
    name="responses",
    endpoints={
        r"/responses/input_tokens": Endpoint(Purpose.COUNT),
        r"/responses/compact": Endpoint(Purpose.COMPACTION),
        r"/responses": Endpoint(),
        r"/responses/resp[^/]*": Endpoint(Purpose.OTHER, takes_note=False),
    },
    error_body=CHAT.error_body,
    request=request.REQUEST,
    conversation=lambda body: objects(body.get("input")),
    tool_sites=tool_sites,
    user_texts=request.user_texts,
    wants_json=lambda body: member(body, "text", "format").get("type") in ("json_object", "json_schema"),
    prepare=request.prepare,
    add_note_to_system=request.add_note_to_system,
    add_note_to_message=request.add_note_to_message,
    is_kept=lambda body: body.get("store") is not False or bool(request.conversation_id(body)),
    continued_from=request.continued_from,
    may_begin_thread=lambda body: bool(request.conversation_id(body)),
    restore_whole=restore_whole,
    stream=ResponsesStream,
    history=HistoryFormat(read_request, read_reply, ("instructions", "input", "prompt"), telemetry_provider="openai"),
)
