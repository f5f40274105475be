"""OpenAI's Responses API."""

from coatcheck.model.jsonio import member, objects
from coatcheck.model.sessions import Purpose
from coatcheck.wire.api import Api, Endpoint, HistoryFormat
from coatcheck.wire.chat import CHAT
from coatcheck.wire.responses.history import read_reply, read_request
from coatcheck.wire.responses.reply import ResponsesStream, restore_whole
from coatcheck.wire.responses.request import REQUEST, continued_from, prepare, tool_sites

RESPONSES = Api(
    name="responses",
    endpoints={
        r"/responses/input_tokens": Endpoint(Purpose.COUNT),
        r"/responses/compact": Endpoint(Purpose.COMPACTION),
        r"/responses": Endpoint(),
        r"/responses/resp[^/]*": Endpoint(Purpose.OTHER, takes_note=False),
    },
    error_body=CHAT.error_body,
    request=REQUEST,
    conversation=lambda request: objects(request.get("input")),
    tool_sites=tool_sites,
    continued_from=continued_from,
    prepare=prepare,
    wants_json=lambda request: member(request, "text", "format").get("type") in ("json_object", "json_schema"),
    restore_whole=restore_whole,
    stream=ResponsesStream,
    history=HistoryFormat(read_request, read_reply, ("instructions", "input", "prompt"), telemetry_provider="openai"),
)
