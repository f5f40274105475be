"""OpenAI Responses."""

from coatcheck.model.jsonio import member, objects
from coatcheck.wire.api import Api
from coatcheck.wire.responses.reply import ResponsesStream, restore_whole
from coatcheck.wire.responses.request import REQUEST, is_continued, prepare, tool_sites

RESPONSES = Api(
    name="responses",
    request=REQUEST,
    conversation=lambda request: objects(request.get("input")),
    tool_sites=tool_sites,
    prepare=prepare,
    wants_json=lambda request: member(request, "text", "format").get("type") in ("json_object", "json_schema"),
    restore_whole=restore_whole,
    stream=ResponsesStream,
    is_continued=is_continued,
)
